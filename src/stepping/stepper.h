/* A run that takes inputs at the root's ports and gives the root's outputs, in steps that its caller chooses. The calls
 * of <warpdevs/stepping.h> stand on this, and so does a federate.
 *
 * At first every rank makes every call. After stepper_lead only the first rank does, and the others follow its orders.
 */
#pragma once

#include "model/flatten.h"
#include "run/run.h"
#include "stepping/outbox.h"

/* Others may read it. It starts as zeros, and must not move. */
struct stepper {
    struct job *job;
    struct run_config config;
    struct run *run;

    enum { STEPPER_BROKEN, STEPPER_GOING, STEPPER_ENDED, STEPPER_FINISHED } course;
    bool has_stopped; /* ENDED by the model, in the instant `now` */
    wd_time now;      /* all that is due before it has happened */
    wd_time next_event;
    /* The least delays from an input of the root to an atomic, and from an atomic to an output; or WD_NEVER. */
    wd_time input_delay, output_delay;
    uint64_t injected;
    bytes refusal; /* why the last call gave WD_REFUSED */

    bool is_led;  /* by the first rank */
    bytes orders; /* that it has yet to give the others */

    struct flattener flattener;
    struct taps *taps;
    struct outbox outbox; /* after stepper_lead, only the first rank's is filled */
    struct claims inputs; /* the job's files before the run claimed its outputs */
    bytes own_folders;    /* those that it has saved to or restored from, each with its zero */
};

/* For a job whose model is loaded. It resumes if the config says so. False after a problem of the job's. */
bool stepper_open(struct stepper *stepper, struct job *job, const struct run_config *config);
/* True at once on the first rank. On the others it returns false when the run has finished, failed or been closed. */
bool stepper_lead(struct stepper *stepper);
/* Also lets the followers go. Files that are not finished stay partial. */
void stepper_close(struct stepper *stepper);

/* These are for one that is GOING. The message's `port` is a position among the root's inputs, and the message must fit
 * that port's type. It may lie before `now` by up to `input_delay`. */
wd_status stepper_inject(struct stepper *stepper, wd_time time, const wd_message *message);
/* `until` is not before `now`. The outputs wait in the outbox. */
wd_status stepper_advance(struct stepper *stepper, wd_time until);

/* These are for one that is GOING or ENDED. */
wd_status stepper_save(struct stepper *stepper, const char *folder);
wd_status stepper_restore(struct stepper *stepper, const char *folder);
/* Collects the results, completes the run's summary, and gives the files their names. */
wd_status stepper_finish(struct stepper *stepper);

/* Sets the refusal, and returns WD_REFUSED. */
wd_status stepper_refuse(struct stepper *stepper, const char *format, ...) PRINTF(2, 3);

static inline bool stepper_is_open(const struct stepper *stepper) {
    return stepper->course == STEPPER_GOING || stepper->course == STEPPER_ENDED;
}
