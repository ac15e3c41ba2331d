/* What waits in a queue: a firing, or a message. */
#pragma once

#include "kernel/message.h"
#include "time/stamp.h"

struct event {
    wd_time tick;
    uint64_t order;
    char *subject; /* a message, or one byte past the start of the unit that fires */
};

ALWAYS_INLINE bool event_is_firing(const struct event *event) {
    return (uintptr_t)event->subject & 1;
}

ALWAYS_INLINE struct atomic *event_unit(const struct event *event) {
    return (struct atomic *)(event->subject - 1);
}

ALWAYS_INLINE struct message *event_message(const struct event *event) {
    return (struct message *)event->subject;
}

ALWAYS_INLINE struct stamp event_stamp(const struct event *event) {
    return (struct stamp){event->tick, event->order, event_is_firing(event) ? 0 : event_message(event)->serial};
}

bool event_wins_tie(const struct chains *chains, const struct event *a, const struct event *b);

ALWAYS_INLINE bool event_before(const struct chains *chains, const struct event *a, const struct event *b) {
    if (LIKELY(a->tick != b->tick))
        return a->tick < b->tick;
    return LIKELY((a->order ^ b->order) >> 32) ? a->order < b->order : event_wins_tie(chains, a, b);
}

bool events_are_sorted(const struct chains *chains, const struct event *events, size_t count);
/* Leaves the events in `sorted`, and nothing of use in `unsorted`. */
void events_sort(const struct chains *chains, struct event *sorted, struct event *unsorted, size_t count);
