#include "gvt/reduction.h"

#include <assert.h>

static void send_stage(const struct reduction *reduction) {
    relay_send_stage(reduction->relay, reduction->stage, &reduction->own, sizeof reduction->own);
}

void reduction_start(struct reduction *reduction, const struct vote *vote) {
    assert(!reduction->is_running);
    reduction->is_running = true;
    reduction->stage = 0;
    reduction->own = (struct ballot){*vote};
    relay_close(reduction->relay);
    send_stage(reduction);
}

void reduction_receive(struct reduction *reduction, const struct envelope *envelope) {
    struct ballot_box *box = &reduction->boxes[envelope->number];
    assert(!box->is_full && "each stage has one ballot");
    *box = (struct ballot_box){true, *(const struct ballot *)(envelope + 1)};
}

/* The other ballot covers the span of ranks just before those that our own covers. */
static void count_ballot(struct ballot *own, const struct ballot *other, const struct stage *stage) {
    if (stage->line_length & stage->span) {
        own->leftover = own->vote.tally;
        tally_add(&own->leftover, &other->leftover);
    }
    vote_combine(&own->vote, &other->vote);
    tally_add(&own->vote.tally, &other->vote.tally);
    if (2 * stage->span < stage->line_length)
        return;
    /* This was the line's last stage. If it went too far, the leftover is the whole line, with each rank once. */
    if (2 * stage->span > stage->line_length)
        own->vote.tally = own->leftover;
    own->leftover = (struct tally){0};
}

bool reduction_advance(struct reduction *reduction) {
    const struct butterfly *butterfly = &reduction->relay->butterfly;
    const uint32_t first = reduction->stage;
    while (reduction->is_running && !reduction_has_total(reduction) && reduction->boxes[reduction->stage].is_full) {
        struct ballot_box *box = &reduction->boxes[reduction->stage];
        box->is_full = false;
        count_ballot(&reduction->own, &box->ballot, &butterfly->stages[reduction->stage]);
        if (++reduction->stage < butterfly->stage_count)
            send_stage(reduction);
    }
    return reduction->stage != first;
}

const struct vote *reduction_finish(struct reduction *reduction) {
    assert(reduction_has_total(reduction));
    reduction->is_running = false;
    return &reduction->own.vote;
}
