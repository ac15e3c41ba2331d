/* Combines all ranks' votes without blocking. Partial totals travel as ballots in the relay's bundles, so a round of
 * GVT costs no sends of its own.
 *
 * After a stage, a rank holds the total of the ranks just before it in its line, as many as the next stage's span. The
 * last stage mostly reaches round the line and meets some ranks again. That does no harm to a minimum, but it would to
 * a sum. So a ballot also has the sum over only as many ranks as will be left over at the end. */
#pragma once

#include "gvt/vote.h"
#include "transport/relay.h"

struct ballot {
    struct vote vote;
    struct tally leftover; /* over the nearest `line_length % span` ranks */
};

struct ballot_box {
    bool is_full;
    struct ballot ballot;
};

struct reduction {
    struct relay *relay;
    bool is_running;
    uint32_t stage; /* whose ballot is awaited; past the last, the total is ready */
    struct ballot own;
    struct ballot_box boxes[MOST_STAGES]; /* by stage */
};

/* Closes the relay's batches, and sends the first stage. */
void reduction_start(struct reduction *reduction, const struct vote *vote);
/* Takes a ballot from the relay. It may come before this rank has voted. */
void reduction_receive(struct reduction *reduction, const struct envelope *envelope);
/* Sends each stage whose turn has come. False if there was none, and the round has not moved on. */
bool reduction_advance(struct reduction *reduction);

static inline bool reduction_has_total(const struct reduction *reduction) {
    return reduction->is_running && reduction->stage == reduction->relay->butterfly.stage_count;
}

/* Ends a round that has its total, and returns that. It lasts until the next round starts. */
const struct vote *reduction_finish(struct reduction *reduction);
