#include "transport/relay.h"

enum { WIDEST_DIGIT = 4, MOST_DIGITS = 32 / WIDEST_DIGIT, MOST_NEIGHBOURS = MOST_DIGITS << WIDEST_DIGIT };

/* Followed by a batch, padded to 8 bytes. */
struct envelope {
    uint32_t from, to;
    uint64_t size;
};

struct bundle {
    uint32_t neighbour;
    bytes envelopes;
};

struct relay {
    struct transport transport;
    struct transport *carrier;
    uint32_t digit_bits;
    struct bundle bundles[MOST_NEIGHBOURS]; /* by the digit that differs, and then by its value */
    const char *unread, *end;               /* of the bundle that came last */
    bytes opened;                           /* a view into it */
};

/* Sets right the lowest digit that leads to a rank that exists. One does: lowering a digit gives a rank below this
 * one, and if all must rise, raising one gives a rank no greater than `to`. */
static struct bundle *bundle_toward(struct relay *relay, uint32_t to) {
    const uint32_t rank = relay->transport.rank;
    const uint32_t mask = (UINT32_C(1) << relay->digit_bits) - 1;
    for (uint32_t digit = 0;; digit++) {
        const uint32_t shift = digit * relay->digit_bits;
        const uint32_t neighbour = rank ^ ((rank ^ to) & mask << shift);
        if (neighbour != rank && neighbour < relay->transport.ranks) {
            struct bundle *bundle = &relay->bundles[digit << WIDEST_DIGIT | (to >> shift & mask)];
            bundle->neighbour = neighbour;
            return bundle;
        }
    }
}

static void send_bundle(struct relay *relay, struct bundle *bundle) {
    relay->carrier->send(relay->carrier, bundle->neighbour, &bundle->envelopes);
}

static void pass_on(struct relay *relay, struct envelope envelope, const char *batch) {
    struct bundle *bundle = bundle_toward(relay, envelope.to);
    const size_t padded = ROUND_UP(envelope.size, 8);
    char *target = bytes_extend(&bundle->envelopes, sizeof envelope + padded);
    memset(target + sizeof envelope + padded - 8, 0, 8);
    memcpy(target, &envelope, sizeof envelope);
    copy_bytes(target + sizeof envelope, batch, envelope.size);
    if (bundle->envelopes.count >= relay->transport.batch_size)
        send_bundle(relay, bundle);
}

static void send(struct transport *transport, uint32_t to, bytes *batch) {
    pass_on((struct relay *)transport, (struct envelope){transport->rank, to, batch->count}, batch->items);
    batch->count = 0;
    if (batch->capacity > transport->batch_size)
        bytes_free(batch);
}

static const bytes *receive(struct transport *transport, uint32_t *from) {
    struct relay *relay = (struct relay *)transport;
    for (;;) {
        if (relay->unread == relay->end) {
            const bytes *bundle = relay->carrier->receive(relay->carrier, from);
            if (!bundle)
                return NULL;
            relay->unread = bundle->items;
            relay->end = bundle->items + bundle->count;
        }
        const struct envelope envelope = *(const struct envelope *)relay->unread;
        const char *batch = relay->unread + sizeof envelope;
        relay->unread = batch + ROUND_UP(envelope.size, 8);
        if (envelope.to == transport->rank) {
            *from = envelope.from;
            relay->opened = (bytes){(char *)batch, envelope.size};
            return &relay->opened;
        }
        pass_on(relay, envelope, batch);
    }
}

void relay_dispatch(struct transport *transport) {
    struct relay *relay = (struct relay *)transport;
    for (struct bundle *bundle = relay->bundles; bundle < relay->bundles + MOST_NEIGHBOURS; bundle++)
        if (bundle->envelopes.count > 0)
            send_bundle(relay, bundle);
}

struct transport *relay_new(struct transport *carrier) {
    if (carrier->ranks <= 1 << WIDEST_DIGIT)
        return NULL;
    const uint32_t bits = 32 - (uint32_t)__builtin_clz(carrier->ranks - 1);
    const uint32_t digits = (bits + WIDEST_DIGIT - 1) / WIDEST_DIGIT;
    struct relay *relay = allocate(sizeof *relay);
    *relay = (struct relay){{carrier->rank, carrier->ranks, carrier->batch_size, 0, 0, send, receive},
                            carrier,
                            (bits + digits - 1) / digits};
    return &relay->transport;
}

void relay_free(struct transport *transport) {
    struct relay *relay = (struct relay *)transport;
    for (size_t i = 0; relay && i < MOST_NEIGHBOURS; i++)
        bytes_free(&relay->bundles[i].envelopes);
    free(relay);
}
