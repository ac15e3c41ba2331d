/* A queue discipline decides what a switch does with the data frames that come to one of its queues, and with those
 * that leave it. Each port has a queue for each priority. See docs/extending.md. */
#pragma once

#include "network/algorithm.h"
#include "network/ports/frame.h"

enum { DISCIPLINE_STATE_SIZE = 64 };

/* The frame in question is not among those that wait. */
struct queue_view {
    wd_context *ctx; /* for random numbers and wd_to_ticks */
    const void *parameters;
    void *state;    /* the queue's own DISCIPLINE_STATE_SIZE bytes, which start as zeros and roll back by themselves */
    wd_time now;    /* use this and not wd_now */
    wd_time waited; /* by a frame that leaves */
    double rate;    /* of the link, in bit/s */
    int64_t frames, bytes; /* waiting */
    bool is_full;          /* there is no room for the arrival. Under PFC there always is. */
};

enum verdict {
    VERDICT_PASS,
    VERDICT_MARK, /* pass, with an ECN mark if the frame can take one */
    VERDICT_DROP,
    VERDICT_TRIM, /* cut off the payload, and send the header on as an urgent frame */
};

/* Either function may be left out. An arrival that passes although the queue is full is dropped, or under `trims`
 * takes part in the trimming. */
struct queue_discipline {
    struct algorithm about;
    enum verdict (*arrive)(const struct queue_view *queue, const struct frame *frame);
    enum verdict (*depart)(const struct queue_view *queue, const struct frame *frame);
    /* A full queue trims either the arrival or its last frame, by the toss of a coin, as NDP's switches do. */
    bool trims;
};

/* drop-tail and trim, and then NULL. */
extern const struct algorithm *const builtin_disciplines[];
