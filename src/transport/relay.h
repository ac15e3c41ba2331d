/* Delivers batches of messages between any two ranks, in order, in rounds.
 *
 * A send costs a microsecond or more whatever it holds, so a rank cannot afford one for each rank that it has a message
 * for. Instead it collects a batch for each, and a round carries all ranks' batches through the stages of a butterfly,
 * bundled with all others that go the same way. Each bundle ends with a ballot, which GVT fills in. A batch that fills
 * up does not wait for the round, but goes straight to its receiver.
 *
 * A batch's colour is the number of the round that closes it. Batches between two ranks are numbered, and the last of
 * each colour always travels with the round. So when a round's last stage is in, a rank knows exactly which batches of
 * that colour it must still wait for. */
#pragma once

#include "base/table.h"
#include "transport/butterfly.h"
#include "transport/transport.h"

/* Followed by a batch or a ballot, whose size is a multiple of 8. A parcel is a series of these. */
struct envelope {
    uint32_t from, to, size;
    uint32_t colour;
    uint32_t number; /* of a batch among those from `from` to `to`; of a ballot's stage */
    uint32_t is_ballot;
};

struct peer {
    bytes batch; /* starts with room for its envelope; empty if nothing of this colour was sent */
    uint32_t sent, opened;
};

/* A rank can be one round ahead of another, and already be filling the batches of the round after that. */
enum { COLOURS = 4 };

struct relay {
    struct transport *transport;
    struct butterfly butterfly;
    uint32_t round; /* the one that is running, or else the next */
    bool is_closed; /* the round's batches have left, so new ones are of the next colour */

    struct peer *peers; /* by rank; only those that hold something have memory */
    VECTOR(uint32_t) addressed;
    VECTOR(bytes) spare;
    bytes bundles[MOST_STAGES];
    double round_seconds; /* the part of the transport's time that did not go to full batches */

    const char *unread, *end; /* of the parcel that is being read */
    bytes early, reread;      /* envelopes of the next round, which wait for this one to end; and those of the last */
    struct table overtakers;  /* batches that came before an earlier one, by sender and number */
    size_t overtakers_bytes;
    uint32_t overtakers_of[COLOURS];
    struct envelope *opened_overtaker;
    uint32_t last_sender;
};

void relay_init(struct relay *relay, struct transport *transport);
void relay_free(struct relay *relay);
size_t relay_bytes(const struct relay *relay);

void relay_make_room(struct relay *relay, uint32_t to);

/* Room for an item at the end of the batch for a rank. Its size must be a multiple of 8. */
ALWAYS_INLINE void *relay_extend(struct relay *relay, uint32_t to, size_t size) {
    bytes *batch = &relay->peers[to].batch;
    if (UNLIKELY(batch->count == 0 || batch->count + size > relay->transport->batch_size))
        relay_make_room(relay, to);
    return bytes_extend(batch, size);
}

/* Begins the round, by putting all batches into the bundles. */
void relay_close(struct relay *relay);
/* Sends a stage's bundle. The ballots of all earlier stages must have come. */
void relay_send_stage(struct relay *relay, uint32_t stage, const void *ballot, size_t size);
/* Once the last stage's ballot has come: whether a batch of this round's colour is still on its way here. */
static inline bool relay_awaits_batch(const struct relay *relay) {
    return relay->overtakers_of[relay->round % COLOURS] > 0;
}
void relay_next_round(struct relay *relay);

/* Asks the transport for one parcel, once the last has been read. False if none has come. */
bool relay_poll(struct relay *relay);
/* The next batch for this rank, or ballot of this round, of those that have come; or else NULL. It lasts until the next
 * call. */
const struct envelope *relay_read(struct relay *relay);
