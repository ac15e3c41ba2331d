/* A job is the ranks that work together on one model, and the first problem that any of them has met. */
#pragma once

#include "files/claims.h"
#include "files/staged_file.h"
#include "model/model.h"
#include "modelfile/model_file.h"
#include "transport/world.h"

/* These are also the program's exit statuses. */
enum status { STATUS_DONE, STATUS_FAILED, STATUS_BAD_INPUT };

enum { DEFAULT_SEED = 1, DEFAULT_MAX_CHAIN = 1000000 };

/* Which model to build, and how. Zero is the default of everything. */
struct model_config {
    const char *name;                /* of a built-in model or a model file; NULL if there is only one built-in */
    VECTOR(struct setting) settings; /* the later of two with one name wins */
    const char *until;               /* a decimal, since only the built model knows its tick; or NULL */
    bool has_seed;
    uint64_t seed;
    uint64_t max_chain;
    const parameter_texts *resumed; /* those of a checkpoint, which replace the defaults; or NULL */
    const uint64_t *build_seed;     /* a checkpoint's; NULL if it is the seed */
    bool is_branch;                 /* of the run whose checkpoint it goes on from */
    struct input_cache *cache;      /* or NULL */
};

/* Adds a setting, with a copy of its name. The value must outlast the job. */
void model_config_set(struct model_config *config, const char *name, size_t name_length, const char *value);
void model_config_free(struct model_config *config);

struct job {
    struct world world;
    bool borrows_world;
    const char *program;           /* starts each notice */
    const char *command;           /* how messages refer to the work */
    const wd_model *const *models; /* the built-in ones */
    double started;                /* by clock_seconds */
    bool is_hosted;                /* the signals, the CPU binding and the terminal belong to a host program */
    bool is_oversubscribed;        /* this rank shares its cores with too many others; set by place_atomics */
    bytes *held_notices;           /* if it is set, the job prints nothing, and its notices go here */

    /* Set by job_load. */
    struct model *model;
    struct model_request request;
    uint64_t max_chain;
    const char *model_path; /* NULL for a built-in */
    struct model_file file;
    wd_model file_definition;

    struct claims files; /* on the first rank, which does all the writing */
    enum status status;
    bytes problem;
};

/* It owns the world from now on. `models` may be NULL. */
struct job job_new(struct world world, const char *program, const wd_model *const *models);
/* A part of a job's work, on some of its ranks. It only borrows the world, and prints nothing. */
struct job job_within(const struct job *outer, struct world world, bytes *notices);
void job_free(struct job *job);

/* Collective. Finds the model, and fills in the job's `request` for it. False after a problem. */
bool job_find_model(struct job *job, const struct model_config *config);
/* Collective. Does that, and builds the model. The config must outlast the job, which must not move. False after a
 * problem. */
bool job_load(struct job *job, const struct model_config *config);

/* Sets the status, and adds to the problem. Returns false. */
bool job_fail(struct job *job, enum status status, const char *format, ...) PRINTF(3, 4);
/* Collective. If any rank has a `problem`, gives all the first such and the worst status, and returns false. */
bool job_agree(struct job *job);
/* Prints lines to stderr, on the first rank, and empties them. */
void job_notify(const struct job *job, bytes *lines);

/* Keeps outputs away from a file that the job reads, beyond those of the model. The path may be NULL. */
void job_protect_input(struct job *job, const char *path);
/* On the first rank, once all inputs are protected. Opens the file that an option names, unless it is an input, another
 * output, or another run's. Does nothing if the path is NULL. False after a problem. */
bool job_open_output(struct job *job, const char *option, const char *path, struct staged_file *file);
/* Writes the contents, if there are any, and publishes the file. Does nothing if it is not open. */
bool job_publish_output(struct job *job, struct staged_file *file, const bytes *contents);
