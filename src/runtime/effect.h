/* Effects are what a run shows to the outside. A sink sees them once each, in the order of the sequential run. */
#pragma once

#include "runtime/trace_plan.h"

enum effect_kind {
    EFFECT_TRACE,       /* a row of the trace */
    EFFECT_FILE,        /* a file's number as a uint32_t, then bytes for it */
    EFFECT_LOG,         /* a line */
    EFFECT_ERROR,       /* a line; the run ends here */
    EFFECT_DEEP_FIRING, /* no data: the atomic fires at the end of a chain that is nearly too long */
    EFFECT_CHAIN_LIMIT, /* no data: the chain is too long; the run ends here */
    EFFECT_STATE,       /* a struct state_snapshot */
    EFFECT_MESSAGE,     /* the data of an output, for a sink that asks for states */
    EFFECT_RESULT,      /* an enum result_kind as a byte, a name with its zero, then that kind's data */
    EFFECT_ROOT_OUTPUT, /* for a host program, which has a sink of its own */
};

/* Firings from this length on are noted, so that the loop can be named if the chain gets too long. */
static inline uint64_t chain_deep_length(uint64_t max_chain) {
    return max_chain - (max_chain < 8192 ? max_chain / 2 : 4096);
}

struct effect {
    enum effect_kind kind;
    uint32_t place;
    wd_time tick;
    const char *data; /* not aligned */
    size_t size;
};

struct sink {
    void (*commit)(struct sink *sink, const struct effect *effect);
    bool broken; /* it can take no more, so the run should end */
};

/* What a sink asks for, beyond what models emit by themselves. */
struct wanted_effects {
    bool trace, files, states;
    struct trace_plan plan;
};

/* Followed by the model's state. */
struct state_snapshot {
    wd_time next;
    uint64_t digest;
};

enum result_kind {
    RESULT_COUNT,     /* int64_t */
    RESULT_SUM,       /* double */
    RESULT_MAX,       /* double */
    RESULT_TALLY,     /* wd_tally */
    RESULT_HISTOGRAM, /* weighted samples */
    RESULT_SAMPLE,    /* one weighted sample */
};

struct weighted_sample {
    double value;
    uint64_t weight;
};

void samples_sort(struct weighted_sample *samples, size_t count);
/* The least value that at least this fraction of the weight does not exceed. */
double samples_quantile(const struct weighted_sample *sorted, size_t count, double fraction);
