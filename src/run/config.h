/* How to run a model. Zero is the default of every field, and texts must outlast the run. */
#pragma once

#include "run/job.h"
#include "runtime/observer.h"

struct trace_config {
    const char *file;         /* NULL for no trace */
    const char *paths;        /* patterns between commas; NULL for all atomics */
    const char *kinds;        /* of rows, between commas; NULL for the format's usual ones */
    const char *from, *until; /* decimals, as in struct model_config */
    enum trace_format { TRACE_AS_NAMED, TRACE_CSV, TRACE_VCD } format;
};

struct sample_config {
    const char *interval; /* a decimal; NULL for no samples */
    const char *from;     /* likewise; NULL for the start */
    const char *each;     /* the atomics whose own values are written, as patterns between commas; or NULL */
};

struct placement_config {
    enum placement_method { PLACE_AUTO, PLACE_AFTER_PROFILING, PLACE_BLOCK, PLACE_SCATTER, PLACE_BY_FILE } method;
    const char *file;         /* for PLACE_BY_FILE */
    const char *profile_path; /* guides PLACE_AUTO */
};

struct checkpoint_config {
    const char *folder; /* to write to */
    const char *resume; /* the folder to go on from */
    double interval;    /* in seconds of wall time */
    double wall_time;   /* the seconds from the job's start after which the run ends with a checkpoint; 0 for never */
    bool drops_outputs; /* a resumed run writes only the outputs that it is given */
    bool heeds_signals; /* the caller has called checkpoint_signals_catch */
    bool on_request;    /* the caller may call checkpointing_save */
};

static inline bool checkpoints_are_possible(const struct checkpoint_config *config) {
    return config->folder || config->on_request;
}

struct run;

enum { MOST_RUN_OBSERVERS = 4 };

struct run_config {
    struct trace_config trace;
    const char *out; /* the folder for the model's own files */
    struct sample_config sample;
    struct checkpoint_config checkpoint;
    size_t memory; /* each rank's budget, in bytes */
    struct placement_config placement;

    /* For a caller that looks into the run, or steers it. */
    struct observer *observers[MOST_RUN_OBSERVERS + 1]; /* the outermost first, and then NULL */
    struct sink *root_outputs;                          /* on the first rank; an observer must emit them */
    bool is_stepped;                                    /* the caller advances it in steps, and may inject inputs */
    bool drops_log;
    /* Asked on every rank after each step, so it must be quick. If it says yes on any rank, the run pauses soon. */
    bool (*wants_pause)(void *argument, const struct run *run);
    void *pause_argument;
};
