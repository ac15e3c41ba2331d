/* Brings snapshot records to the ranks that own their atomics, and restores them into a new logical process there. The
 * records may come from a checkpoint or from a logical process with another partition. */
#pragma once

#include "kernel/snapshot.h"
#include "transport/world.h"

struct hand_over {
    const struct world *world;
    struct lp *lp;
    bytes *outgoing, *incoming; /* by rank */
    size_t atomics;             /* restored on this rank */
    bool has_misfit;
    /* If it is set, the owner restores what this makes of each record. A result of NULL is a misfit. */
    const struct snapshot_record *(*update)(void *argument, const struct snapshot_record *record);
    void *update_argument;
};

/* `lp` is new: neither initialised nor resumed. */
struct hand_over hand_over_begin(const struct world *world, struct lp *lp);
/* Restores a record that is this rank's, and keeps any other for the next exchange. Its place must be the model's. */
void hand_over_add(struct hand_over *hand_over, const struct snapshot_record *record);
/* The same for a series of whole records, and faster. */
void hand_over_add_all(struct hand_over *hand_over, const bytes *records);
/* Collective. */
void hand_over_exchange(struct hand_over *hand_over);
/* After the last exchange. NULL if the logical process is ready for lp_resume; or else what is wrong with the records,
 * as the rest of a sentence that starts with their source. */
const char *hand_over_end(struct hand_over *hand_over);
