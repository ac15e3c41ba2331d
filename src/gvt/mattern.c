#include "gvt/mattern.h"

void mattern_init(struct mattern *mattern, struct chains *chains, struct reduction reduction) {
    *mattern = (struct mattern){.chains = chains,
                                .should_change_colour = true,
                                .least_sent = {STAMP_NEVER, STAMP_NEVER},
                                .reduction = reduction};
}

static void change_colour(struct mattern *mattern) {
    mattern->colour = (uint8_t)((mattern->colour + 1) % COLOURS);
    mattern->least_sent[1] = mattern->least_sent[0];
    mattern->least_sent[0] = STAMP_NEVER;
    mattern->sent[1] = mattern->sent[0];
    mattern->sent[0] = mattern->should_change_colour = false;
}

void mattern_vote(struct mattern *mattern, struct stamp pending, struct vote vote) {
    if (mattern->should_change_colour)
        change_colour(mattern);
    for (size_t age = 0; age < 2; age++) {
        if (stamp_before(mattern->chains, &mattern->least_sent[age], &pending)) {
            pending = mattern->least_sent[age];
            vote.obstacle = OBSTACLE_EVENT;
        }
        vote.horizon = MIN(vote.horizon, mattern->least_sent[age].tick);
        vote.flags |= mattern->sent[age] ? VOTE_ACTIVE : 0;
    }
    vote.in_flight = mattern->in_flight[(mattern->colour + COLOURS - 2) % COLOURS];
    vote_set_stamp(&vote, mattern->chains, &mattern->gvt, pending);
    reduction_start(&mattern->reduction, &vote);
}

const struct vote *mattern_poll(struct mattern *mattern) {
    const struct vote *total = &mattern->reduction.total;
    if (!reduction_advance(&mattern->reduction) || total->in_flight != 0)
        return NULL;
    mattern->should_change_colour = true;
    mattern->gvt = vote_stamp(total, mattern->chains, &mattern->gvt);
    return total;
}
