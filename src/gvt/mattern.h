/* Mattern's GVT, pipelined. A rank changes colour when it first votes after a round that succeeded. A round succeeds if
 * no message of the colour before last is in flight, and each vote covers what was sent in the two newer colours. So
 * old messages have had a whole round to arrive, and nearly every round succeeds. */
#pragma once

#include "gvt/reduction.h"

/* Those three, and that of a rank that is one round ahead. */
enum { COLOURS = 4 };

struct mattern {
    struct chains *chains;
    uint8_t colour;
    bool should_change_colour;
    int64_t in_flight[COLOURS]; /* sent less received, ever */
    struct stamp least_sent[2]; /* in this colour and the last */
    bool sent[2];
    struct stamp gvt;
    struct reduction reduction;
};

void mattern_init(struct mattern *mattern, struct chains *chains, struct reduction reduction);

/* Returns the message's colour. One that cannot cause a rollback has no stamp. */
ALWAYS_INLINE uint8_t mattern_send(struct mattern *mattern, const struct stamp *stamp) {
    mattern->in_flight[mattern->colour]++;
    mattern->sent[0] = true;
    if (stamp && stamp_before(mattern->chains, stamp, &mattern->least_sent[0]))
        mattern->least_sent[0] = *stamp;
    return mattern->colour;
}

ALWAYS_INLINE void mattern_receive(struct mattern *mattern, uint8_t colour) {
    mattern->in_flight[colour]--;
}

/* Starts a round. The rank's own least stamp is `pending`, and `vote` holds all but the stamp and the count. */
void mattern_vote(struct mattern *mattern, struct stamp pending, struct vote vote);
/* The total of a round that has just succeeded, after which `gvt` is new; or else NULL. */
const struct vote *mattern_poll(struct mattern *mattern);
