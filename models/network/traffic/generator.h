/* What the patterns of traffic share. */
#pragma once

#include "network/traffic/draft.h"

/* Streams of wd_build_random, apart so that a change of sizes leaves the pairs as they are. */
enum stream { STREAM_PAIRS = 1, STREAM_SIZES, STREAM_STARTS, STREAM_END };

struct generator {
    wd_builder *builder;
    const struct settings *settings;
    const struct topology *topology;
    const char *variant;      /* what follows the pattern's name, from its colon on */
    struct workload workload; /* no points if all flows have settings->bytes */
    uint32_t *hosts;
    uint32_t host_count;
    uint64_t draws[STREAM_END];
    struct draft draft;
};

uint32_t draw_below(struct generator *generator, uint32_t bound);
/* From the workload, if there is one. */
int64_t draw_size(struct generator *generator);
/* Within the settings' spread. */
wd_time draw_start(struct generator *generator);

void generate_all_reduce(struct generator *generator);
void generate_all_to_all(struct generator *generator);
