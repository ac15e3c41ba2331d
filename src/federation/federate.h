/* Runs a job's model as one time-managed HLA federate, on all of the job's ranks. Only the first talks to the RTI. */
#pragma once

#include "run/config.h"

struct federate_config {
    const char *module; /* the path of the RTI's module, or NULL */
    const char *address, *federation;
    const char *name;      /* NULL for the model's */
    const char *partners;  /* as in struct membership_config */
    const char *mapping;   /* the path of a mapping file, or NULL */
    const char *lookahead; /* a decimal, or NULL */
    double patience;
};

/* Collective, for a job whose model is loaded. Appends the summary to `printout`, or leaves a problem in the job. */
void federate_run(struct job *job, const struct federate_config *config, const struct run_config *run_config,
                  bool as_json, bytes *printout);
/* Collective. Writes the model's FOM module to the path, which needs no RTI. */
void federate_write_fom(struct job *job, const struct federate_config *config, const char *path);
