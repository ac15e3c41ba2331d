/* A rank's child process, which does runs for it. Whatever a run does to that process, the rank lives on to record it
 * and to fork another. The rank itself mostly sleeps, so the first one can deal out runs and still have its core work.
 *
 * A worker does run after run, since a fork would cost more than a short run. It is replaced after a failure, and after
 * a run that has changed a global variable, so that no run sees a trace of another. */
#pragma once

#include "sweep/runner.h"

#include <signal.h>
#include <sys/types.h>

struct worker {
    struct runner *runner;
    pid_t process; /* 0 while there is none */
    int socket;    /* carries orders to it, and one byte back when it has ended a batch */
    /* Files in memory, which outlast it. Unlike the socket, they do not wake the rank. */
    int outcomes, last_words;
    bytes orders;    /* the batch in hand */
    bool is_fresh;   /* it has ended no run yet */
    uint32_t deaths; /* in the batch's first run */
    struct sigaction former_child_action;
};

/* False with a problem in the job, here and below. */
bool worker_open(struct worker *worker, struct runner *runner, struct job *job);
bool worker_begin_batch(struct worker *worker, const bytes *orders, struct job *job);
/* Waits for so many seconds at most. True once the batch has ended, with the outcomes of its first orders. The others
 * were not begun. Also true after a problem. */
bool worker_wait(struct worker *worker, double seconds, bytes *outcomes, struct job *job);
void worker_close(struct worker *worker);
