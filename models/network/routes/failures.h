/* Links that fail and recover. */
#pragma once

#include "network/fabric.h"

enum { MOST_FAILURES = 1000000 };

/* In place of the time of a failure that the routes avoid from the start. */
#define ALWAYS_KNOWN ((wd_time)-1)

/* The link is down from `down` to before `up`, which may be WD_NEVER. */
struct outage {
    uint32_t link, unused;
    wd_time down, up;
};

struct failures {
    const struct outage *outages; /* by link and then by time; those of one link lie apart */
    size_t count;
    const uint32_t *first; /* by link, and one more */
};

/* Those of the parameter `failures` and of the flows' file. NULL if there are none. */
const struct failures *failures_load(wd_builder *builder, const struct fabric *fabric, const char *setting);
/* The rows of a CSV file, as wd_scratch memory. */
struct outage *failures_read(wd_reader *input, const struct fabric *fabric, size_t *count);

static inline bool failures_touch(const struct failures *failures, uint32_t link) {
    return failures && failures->first[link] < failures->first[link + 1];
}

/* Whether the link is down at any time while a packet is on it: from `start` until its last bit, which leaves at `end`,
 * has arrived. */
bool failures_cut(const struct fabric *fabric, uint32_t port, wd_time start, wd_time end);
