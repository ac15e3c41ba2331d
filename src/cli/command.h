/* What all commands share: their arguments, the model that they name, and how they end. */
#pragma once

#include "model/model.h"
#include "modelfile/model_file.h"
#include "transport/world.h"

enum status { STATUS_DONE, STATUS_FAILED, STATUS_BAD_INPUT };

/* Lists end with {0}. */
struct command_option {
    const char *name;
    const char *argument; /* NULL for a flag, whose value is "" if it is given */
    const char *help;
    const char **value;
};

struct invocation {
    struct world world;
    const char *program;
    const wd_model *const *models;
    const struct command *command;
    int argc; /* from the command's name on */
    char **argv;
    double started;         /* by clock_seconds */
    bool is_hosted;         /* the signals, the CPU binding and the terminal belong to a host program */
    bool is_oversubscribed; /* this rank shares its cores with too many others; set by place_atomics */

    /* Set by invocation_load. */
    struct model *model;
    struct model_request request;
    uint64_t max_chain;
    const char *model_path; /* NULL for a built-in */
    struct model_file file;
    wd_model file_definition;
    VECTOR(struct setting) settings;

    /* Printed by the first rank when the command returns. */
    enum status status;
    bytes problem, printout;
};

struct command {
    const char *name, *help;
    void (*run)(struct invocation *invocation);
    bool is_parallel; /* otherwise only the first rank runs it */
};

/* It owns the world from now on. `models` may be NULL. */
struct invocation invocation_new(struct world world, const char *program, const wd_model *const *models, int argc,
                                 char **argv);
void invocation_free(struct invocation *invocation);

/* Reads the command's own options and the common ones, and builds the model. False if the command should return. */
bool invocation_load(struct invocation *invocation, const struct command_option *options);
/* Sets the status and the problem. Returns false. */
bool invocation_fail(struct invocation *invocation, enum status status, const char *format, ...) PRINTF(3, 4);
/* Collective. If any rank has a `problem`, gives all the first such and the worst status, and returns false. */
bool invocation_agree(struct invocation *invocation);
/* Prints lines to stderr, on the first rank. */
void invocation_notify(const struct invocation *invocation, bytes *lines);

/* These leave `value` alone if the text is NULL. */
bool invocation_read_count(struct invocation *invocation, const char *option, const char *text, uint64_t least,
                           uint64_t *value);
bool invocation_read_size(struct invocation *invocation, const char *option, const char *text, size_t *value);
/* Refuses an output path that is the model's own file. */
bool invocation_spares_model(struct invocation *invocation, const char *option, const char *path);

void run_command(struct invocation *invocation);
void check_command(struct invocation *invocation);
void partition_command(struct invocation *invocation);
void profile_command(struct invocation *invocation);
void critical_path_command(struct invocation *invocation);
void describe_command(struct invocation *invocation);
void verify_command(struct invocation *invocation);
