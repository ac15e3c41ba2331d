/* A stride is a stretch of time that is no longer than the least delay of any coupling. Nothing that an atomic does in
 * it can reach another within it. So the rank can give each atomic a turn, in which that runs all its events of the
 * stride in a row. Its state is then fetched once, its own firings never enter the queue, and the processor runs the
 * same code many times over.
 *
 * stride.c begins and ends a stride, stride_order.c sorts its events, and turns.h runs them. */
#pragma once

#include "kernel/event_queue.h"
#include "runtime/context.h"
#include "runtime/population.h"

struct lp;

/* So many entries can be read past the last input, and past the last turn. */
enum { STRIDE_SLACK = 8 };

struct stride_input {
    uint32_t offset; /* ticks since the stride's start */
    uint32_t number; /* its receiver's, among the rank's atomics */
    struct message *message;
};

struct stride_turn {
    uint32_t address;
    uint32_t end; /* of its inputs */
};

/* Numbers the rank's atomics in order. No two of them have one `address >> shift`. */
struct roster {
    unsigned shift;
    uint32_t *numbers;   /* by that quotient */
    uint32_t *addresses; /* by number, like the next two */
    uint32_t *inputs;    /* while a stride is being sorted: how many the atomic has, and then where its next one goes */
    bool *has_event;
};

struct stride {
    wd_time longest; /* 0 if the model allows no strides */
    wd_time past;    /* strides have executed nothing at this tick or later */
    uint32_t rest;   /* slices that must pass before the next stride */
    bool was_ample;  /* the last slice was a stride with events to spare */
    /* On one rank: the last stride was cut short, and some atomics have yet to run events that others have passed. */
    bool is_uneven;
    struct row_outlet *idle_outlet; /* the context's, while a rank that is alone holds its rows back */

    /* So many events take as long as a stride may. That was measured when the rank had got this far. */
    size_t most_events;
    uint64_t measured_transitions;
    double measured_seconds;

    /* Of the running stride. `turn` is NULL if there is none. */
    wd_time start, end;
    const struct stride_turn *turn;
    struct stride_input *next_input;
    int64_t firings_left;    /* a fast timer must not keep the rank from its other duties */
    uint64_t last_sent_byte; /* nor a flood of messages from its budget */
    uint64_t effects_before;

    VECTOR(struct stride_turn) turns;
    VECTOR(struct stride_input) inputs, by_time;
    struct roster roster;
};

/* Once the routes are built. */
void stride_init(struct lp *lp);
/* Between strides: gives back all its memory. */
void stride_trim(struct stride *stride);
size_t stride_bytes(const struct lp *lp);

/* Makes a stride of the start of the slice, if that is allowed and would pay. */
bool stride_begin(struct lp *lp);
/* For a stride that has used up its firings or its bytes: whether it can end before its next firing. */
bool stride_may_stop(const struct lp *lp);
/* Queues again whatever the turns have left. Returns about how many events the stride had. */
size_t stride_end(struct lp *lp);
/* After each step of a rank that is alone. Commits the effects that no further event can precede. */
void stride_follow_step(struct lp *lp);

/* Whether effects may be made out of order, so that even a rank that is alone must hold them. */
static inline bool stride_holds_effects(const struct stride *stride) {
    return stride->turn || stride->is_uneven;
}

/* ---- stride_order.c ---- */

/* Makes the turns and their inputs from the stride's events. Inputs that are close in time may still be out of order.
 */
void stride_deal(struct lp *lp, struct event_span events);
void stride_sort_inputs(struct stride_input *inputs, size_t count);
size_t roster_bytes(const struct roster *roster, const struct population *population);
void roster_free(struct roster *roster);

ALWAYS_INLINE bool stride_input_before(const struct stride_input *a, const struct stride_input *b) {
    if (a->offset != b->offset)
        return a->offset < b->offset;
    if (a->message->sender != b->message->sender)
        return a->message->sender < b->message->sender;
    return a->message->serial < b->message->serial;
}
