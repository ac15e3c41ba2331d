/* What a run of the model did, and the file that keeps it. */
#pragma once

#include "model/model.h"

struct activity {
    uint64_t transitions, nanoseconds;
};

/* With the kernel's own time, which a profile does not see. */
static inline double activity_nanoseconds(struct activity activity) {
    enum { KERNEL_NANOSECONDS = 30 };
    return (double)activity.nanoseconds + (double)activity.transitions * KERNEL_NANOSECONDS;
}

/* The messages from one place to another. */
struct exchange {
    uint32_t from, to;
    uint64_t messages;
    wd_time least_delay;
};

struct profile {
    struct activity *activities; /* by place */
    VECTOR(struct exchange) exchanges;
};

struct profile profile_new(const struct model *model);
void profile_free(struct profile *profile);

void profile_print(const struct profile *profile, const struct model *model, bytes *text);
/* Fills a new profile. False with a `problem` that names the file and the line. */
bool profile_read(struct profile *profile, const struct model *model, const char *path, bytes *problem);
