/* Messages on their way, in the order of delivery: by time, the sender's place, and the order of sending. */
#pragma once

#include "base/memory.h"
#include "warpdevs.h"

struct parcel {
    wd_time arrival;
    uint32_t sender, receiver;
    uint64_t serial;
    uint32_t port, slot;
    void *data; /* malloc'd */
    size_t size;
};

/* A binary heap. Zero is empty. */
struct delay_line {
    VECTOR(struct parcel) parcels;
    uint64_t sent;
};

/* Gives the parcel its serial and a copy of the data. */
void delay_line_add(struct delay_line *line, struct parcel parcel, const void *data);
/* WD_NEVER if it is empty. */
wd_time delay_line_next(const struct delay_line *line);
/* Frees the first parcel, which is `parcels.items[0]`. */
void delay_line_drop(struct delay_line *line);
void delay_line_free(struct delay_line *line);
