#include "transport/relay.h"

#include <assert.h>

static size_t envelope_bytes(const struct envelope *envelope) {
    return sizeof *envelope + envelope->size;
}

void relay_init(struct relay *relay, struct transport *transport) {
    *relay = (struct relay){.transport = transport,
                            .butterfly = butterfly_plan(transport->rank, transport->ranks, transport->row_length),
                            .peers = allocate_zeroed(transport->ranks, sizeof *relay->peers)};
}

static struct envelope *envelope_in(uint64_t value) {
    return (struct envelope *)(uintptr_t)value; // NOLINT(performance-no-int-to-ptr)
}

static bool free_overtaker(const void *unused, const struct table_slot *slot) {
    free(envelope_in(slot->value));
    return false;
}

void relay_free(struct relay *relay) {
    for (size_t i = 0; i < relay->addressed.count; i++)
        bytes_free(&relay->peers[relay->addressed.items[i]].batch);
    for (size_t i = 0; i < relay->spare.count; i++)
        bytes_free(&relay->spare.items[i]);
    for (uint32_t stage = 0; stage < relay->butterfly.stage_count; stage++)
        bytes_free(&relay->bundles[stage]);
    table_filter(&relay->overtakers, free_overtaker, NULL);
    table_free(&relay->overtakers);
    free(relay->opened_overtaker);
    free(relay->peers);
    free(relay->addressed.items);
    free(relay->spare.items);
    bytes_free(&relay->early);
    bytes_free(&relay->reread);
}

size_t relay_bytes(const struct relay *relay) {
    size_t total = relay->transport->held_bytes + relay->overtakers_bytes + relay->early.count;
    for (size_t i = 0; i < relay->addressed.count; i++)
        total += relay->peers[relay->addressed.items[i]].batch.count;
    for (uint32_t stage = 0; stage < relay->butterfly.stage_count; stage++)
        total += relay->bundles[stage].count;
    return total;
}

/* ---- Sending ---- */

static const struct envelope *seal(struct relay *relay, uint32_t to) {
    struct peer *peer = &relay->peers[to];
    struct envelope *envelope = (struct envelope *)peer->batch.items;
    *envelope = (struct envelope){.from = relay->transport->rank,
                                  .to = to,
                                  .size = (uint32_t)(peer->batch.count - sizeof *envelope),
                                  .colour = relay->round + relay->is_closed,
                                  .number = peer->sent++};
    return envelope;
}

/* Leaves an empty batch behind, which will tell the receiver that this one is to be waited for. */
static void send_directly(struct relay *relay, uint32_t to) {
    bytes *batch = &relay->peers[to].batch;
    if (batch->count == sizeof(struct envelope))
        return;
    seal(relay, to);
    relay->transport->send(relay->transport, to, batch);
    bytes_extend(batch, sizeof(struct envelope));
}

void relay_make_room(struct relay *relay, uint32_t to) {
    bytes *batch = &relay->peers[to].batch;
    if (batch->count > 0) {
        send_directly(relay, to);
        return;
    }
    VECTOR_PUSH(relay->addressed) = to;
    if (relay->spare.count > 0)
        *batch = relay->spare.items[--relay->spare.count];
    bytes_extend(batch, sizeof(struct envelope));
}

static void pass_on(struct relay *relay, const struct envelope *envelope) {
    bytes *bundle = &relay->bundles[butterfly_stage_toward(&relay->butterfly, envelope->to)];
    bytes_append(bundle, envelope, envelope_bytes(envelope));
}

void relay_close(struct relay *relay) {
    assert(!relay->is_closed);
    for (size_t i = 0; i < relay->addressed.count; i++) {
        const uint32_t to = relay->addressed.items[i];
        bytes *batch = &relay->peers[to].batch;
        if (batch->count > relay->transport->batch_size)
            send_directly(relay, to);
        pass_on(relay, seal(relay, to));
        batch->count = 0;
        VECTOR_PUSH(relay->spare) = *batch;
        *batch = (bytes){0};
    }
    relay->addressed.count = 0;
    relay->is_closed = true;
}

void relay_send_stage(struct relay *relay, uint32_t stage, const void *ballot, size_t size) {
    assert(relay->is_closed && size % 8 == 0);
    const uint32_t to = relay->butterfly.stages[stage].neighbour;
    const struct envelope envelope = {relay->transport->rank, to, (uint32_t)size, relay->round, stage, true};
    bytes *bundle = &relay->bundles[stage];
    bytes_append(bundle, &envelope, sizeof envelope);
    bytes_append(bundle, ballot, size);
    const double before = relay->transport->seconds;
    relay->transport->send(relay->transport, to, bundle);
    relay->round_seconds += relay->transport->seconds - before;
}

void relay_next_round(struct relay *relay) {
    assert(relay->is_closed && !relay_awaits_batch(relay) && relay->unread == relay->end);
    relay->round++;
    relay->is_closed = false;
    if (relay->early.count == 0)
        return;
    const bytes early = relay->early;
    relay->early = relay->reread;
    relay->early.count = 0;
    relay->reread = early;
    relay->unread = early.items;
    relay->end = early.items + early.count;
}

/* ---- Receiving ---- */

bool relay_poll(struct relay *relay) {
    assert(relay->unread == relay->end);
    const double before = relay->transport->seconds;
    const bytes *parcel = relay->transport->receive(relay->transport);
    const struct envelope *first = parcel ? (const struct envelope *)parcel->items : NULL;
    if (!first || first->is_ballot || envelope_bytes(first) < parcel->count)
        relay->round_seconds += relay->transport->seconds - before;
    if (!parcel)
        return false;
    relay->unread = parcel->items;
    relay->end = parcel->items + parcel->count;
    return true;
}

static void hold_overtaker(struct relay *relay, const struct envelope *envelope) {
    const size_t size = envelope_bytes(envelope);
    table_put(&relay->overtakers, (struct table_key){envelope->from, envelope->number},
              (uintptr_t)memcpy(allocate(size), envelope, size));
    relay->overtakers_bytes += size;
    relay->overtakers_of[envelope->colour % COLOURS]++;
}

/* The held batch that follows the one that was opened last, if there is one. */
static const struct envelope *release_overtaker(struct relay *relay) {
    const struct table_key key = {relay->last_sender, relay->peers[relay->last_sender].opened};
    struct envelope *envelope = envelope_in(table_get(&relay->overtakers, key));
    if (!envelope)
        return NULL;
    table_remove(&relay->overtakers, key);
    relay->overtakers_bytes -= envelope_bytes(envelope);
    relay->overtakers_of[envelope->colour % COLOURS]--;
    relay->peers[envelope->from].opened++;
    return relay->opened_overtaker = envelope;
}

const struct envelope *relay_read(struct relay *relay) {
    if (relay->opened_overtaker) {
        free(relay->opened_overtaker);
        relay->opened_overtaker = NULL;
    }
    if (relay->overtakers.count > 0 && release_overtaker(relay))
        return relay->opened_overtaker;
    while (relay->unread != relay->end) {
        const struct envelope *envelope = (const struct envelope *)relay->unread;
        relay->unread += envelope_bytes(envelope);
        const bool is_our_batch = !envelope->is_ballot && envelope->to == relay->transport->rank;
        if (is_our_batch && envelope->number == relay->peers[envelope->from].opened) {
            relay->last_sender = envelope->from;
            relay->peers[envelope->from].opened++;
            return envelope;
        }
        if (is_our_batch) {
            hold_overtaker(relay, envelope);
        } else if (envelope->colour != relay->round) {
            assert(envelope->colour == relay->round + 1);
            bytes_append(&relay->early, envelope, envelope_bytes(envelope));
        } else if (envelope->is_ballot) {
            return envelope;
        } else {
            pass_on(relay, envelope);
        }
    }
    return NULL;
}
