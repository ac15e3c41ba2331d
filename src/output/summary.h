/* What `run` prints. */
#pragma once

#include "output/explanation.h"
#include "output/results.h"
#include "runtime/ending.h"

/* Of a run that is an HLA federate. The bytes are those of the model's own messages. */
struct federation_figures {
    const char *name;
    wd_time lookahead;   /* WD_NEVER if nothing bounds it */
    wd_time added_delay; /* on each output */
    uint64_t grants, sent, received, sent_bytes, received_bytes;
    double seconds, waiting_seconds; /* from the start until its own end */
};

struct summary {
    /* The same at any rank count. */
    const struct model *model;
    struct ending ending;
    wd_time end_time;
    uint64_t transitions_hash;
    uint64_t digest; /* of the transitions and the results */
    wd_results *results;

    uint32_t ranks;
    uint32_t active_ranks; /* how many worked, for longest; the others slept */
    uint32_t rebalances;
    double setup_seconds, simulate_seconds;
    uint64_t resumed_transitions; /* those before the checkpoint */
    uint64_t rolled_back, remote_messages, anti_messages, gvt_rounds;
    uint64_t peak_rss_bytes, total_rss_bytes;
    struct explanation explanation;
    const struct federation_figures *federation; /* or NULL */
};

void summary_print(const struct summary *summary, bytes *text);
void summary_print_json(const struct summary *summary, bytes *text);

/* In these seconds the run has got from `start` to `gvt`. */
void progress_print(const struct model *model, wd_time start, wd_time gvt, uint64_t transitions, uint64_t undone,
                    double seconds, bytes *text);
