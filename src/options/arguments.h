/* Reads a command's arguments: the model, the options that all commands have, and the command's own. */
#pragma once

#include "run/job.h"

typedef VECTOR(const char *) text_list;

/* Lists end with {0}. */
struct command_option {
    const char *name;
    const char *argument; /* NULL for a flag, whose value is "" if it is given */
    const char *help;
    const char **value;
    text_list *values; /* in place of that, for an option that may be repeated; the caller frees it */
};

struct arguments {
    const char *command, *help;
    const char *const *words; /* those after the command's name, and then NULL; values point into them */
};

/* False if the command should not go on: after a mistake, or after --help has been answered. */
bool arguments_read(struct job *job, struct arguments arguments, const struct command_option *options,
                    struct model_config *model);
