/* A priority queue of things that are due at some time. Zero is empty. */
#pragma once

#include "base/memory.h"
#include "warpdevs.h"

/* The first three members decide the order. */
struct appointment {
    wd_time time;
    uint32_t place;
    uint64_t serial;
    void *item;
};

/* A binary heap, with the first at its root. */
typedef VECTOR(struct appointment) agenda;

void agenda_add(agenda *queue, struct appointment appointment);
struct appointment agenda_take_first(agenda *queue);

static inline wd_time agenda_first_time(const agenda *queue) {
    return queue->count > 0 ? queue->items[0].time : WD_NEVER;
}
