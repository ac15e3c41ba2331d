/* The sink of a run: writes the trace, the files and the log, folds the results, and keeps the first error. */
#pragma once

#include "files/claims.h"
#include "files/staged_file.h"
#include "output/results.h"
#include "output/row_writing.h"
#include "runtime/sample_plan.h"

enum { MOST_LOOP_NAMES = 10 };

struct output {
    struct sink sink; /* first */
    struct row_writing writing;
    const struct model *model;
    uint64_t max_chain;
    bool drops_log;
    struct sink *root_outputs; /* gets what leaves the root, which only a run with taps emits */
    uint64_t root_output_count;
    struct staged_file *files; /* the model's, the trace, and those of samples; one that nobody wants has no stream */
    size_t file_count;
    const struct sample_plan *sample_plan; /* or NULL */
    bytes notices;                         /* lines */
    struct trace_plan trace_plan;
    bytes trace_mark_name; /* tells one plan from another, and from any file's name */
    wd_time vcd_time;      /* the last that was written, or -1 */
    wd_results results;
    bytes problem;
    bool is_in_use;    /* the problem is that another run writes one of the files */
    bool model_failed; /* then the trace is complete up to the failure */

    /* The last atomics to fire at the end of a long chain, the newest first. */
    uint32_t loop[MOST_LOOP_NAMES + 1];
    size_t loop_count;
    wd_time loop_tick;
};

void output_init(struct output *output, const struct model *model, uint64_t max_chain);

/* The first of the files are those that rows go into: the model's, and the trace. */
static inline size_t output_row_files(const struct output *output) {
    return output->model->files.count + 1;
}

/* Before the files are claimed. The plan must outlast the output. */
void output_add_samples(struct output *output, const struct sample_plan *plan);

typedef VECTOR(struct file_mark) file_marks;

struct output_paths {
    const char *trace, *folder; /* either may be NULL */
    bool will_be_marked;
    const file_marks *resumed; /* NULL for a fresh run */
    struct trace_plan trace_plan;
};

/* Before anything is opened, and once the folder exists. False with a `problem`. */
bool output_claim(const struct output *output, struct output_paths paths, struct claims *claims, bytes *problem);

/* These return false with the output's `problem`. */
bool output_open(struct output *output, struct output_paths paths);
/* Writes and empties the rows for each file of the sample plan. */
bool output_write_samples(struct output *output, bytes *rows);
/* The marks last until the next call. */
bool output_mark(struct output *output, file_marks *marks);
/* Once a checkpoint has those marks. */
void output_reserve(struct output *output);
/* Gives the files their names, if they are complete. */
bool output_close(struct output *output, bool completed);
/* Closes any files that are still open, and leaves them partial. */
void output_abandon(struct output *output);
void output_free(struct output *output);
