/* Keeps the accidents of a process from passing for success, or from ending it without a word. */
#pragma once

#include <signal.h>
#include <stdbool.h>

/* For a program's own main. If stdin, stdout or stderr is closed, the next file to be opened would get its number, and
 * with it the log or the results. This fills each gap with a descriptor on which every transfer fails. */
void fill_standard_descriptors(void);

/* While these signals are held, a write past `ulimit -f` or into a closed pipe fails like any other, in place of
 * ending the process. Only the calling thread is affected, and no handler is changed. */
struct write_signals {
    sigset_t held; /* by this, and not already by the caller */
};

struct write_signals write_signals_hold(bool also_for_pipes);
/* Drops those that have come in the meantime. */
void write_signals_release(const struct write_signals *signals);

/* For a program's own main. Until it is disarmed, a call of exit(0), as from a model or a library that it uses, ends
 * the process with a message and status 1. */
struct exit_watch *exit_watch_arm(const char *program);
void exit_watch_disarm(struct exit_watch *watch);
