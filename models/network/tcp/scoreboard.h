/* What a sender knows of the segments that it has sent (RFC 6675). Each segment costs O(1), whatever the window. */
#pragma once

#include "network/packet.h"

enum { DUPLICATE_THRESHOLD = 3 };

struct scoreboard {
    wd_fifo segments;                      /* from `acked` on */
    uint32_t acked;                        /* all before it have arrived */
    uint32_t lost_end;                     /* those before it that are not SACKed count as lost */
    uint32_t resent_end;                   /* those before it that are not SACKed have been sent again */
    uint32_t in_flight;                    /* the RFC's pipe */
    uint32_t highest[DUPLICATE_THRESHOLD]; /* SACKed segments, highest first */
};

struct delivery {
    uint32_t count;
    wd_time sent_at; /* of the last to be sent */
    bool ambiguous;  /* that one was sent more than once, so it cannot be timed */
};

static inline uint32_t scoreboard_next(const struct scoreboard *board) {
    return board->acked + board->segments.count;
}

static inline bool scoreboard_has_loss(const struct scoreboard *board) {
    return board->lost_end > board->acked;
}

/* Returns the new segment's number. */
uint32_t scoreboard_send_new(wd_context *ctx, struct scoreboard *board);
/* Takes the first segment before `end` that is not SACKed and has not been sent again. False if there is none. */
bool scoreboard_resend(wd_context *ctx, struct scoreboard *board, uint32_t end, uint32_t *number);
/* Returns what the acknowledgement is the first to cover. */
struct delivery scoreboard_acknowledge(wd_context *ctx, struct scoreboard *board, const struct packet *ack);
/* After a timeout. */
void scoreboard_lose_all(struct scoreboard *board);
