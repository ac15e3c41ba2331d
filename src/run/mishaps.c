#include "run/mishaps.h"

#include "base/memory.h"
#include "base/simulated.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

void fill_standard_descriptors(void) {
    /* Each opening takes the lowest free number. */
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            (void)open("/", O_PATH); // NOLINT(android-cloexec-open): a child needs the gap filled too
}

struct write_signals write_signals_hold(bool also_for_pipes) {
    struct write_signals signals;
    sigset_t former;
    sigemptyset(&signals.held);
    sigaddset(&signals.held, SIGXFSZ);
    if (also_for_pipes)
        sigaddset(&signals.held, SIGPIPE);
    (void)pthread_sigmask(SIG_BLOCK, &signals.held, &former);
    if (sigismember(&former, SIGXFSZ))
        sigdelset(&signals.held, SIGXFSZ);
    if (sigismember(&former, SIGPIPE))
        sigdelset(&signals.held, SIGPIPE);
    return signals;
}

void write_signals_release(const struct write_signals *signals) {
    while (sigtimedwait(&signals->held, NULL, &(struct timespec){0}) > 0)
        continue;
    (void)pthread_sigmask(SIG_UNBLOCK, &signals->held, NULL);
}

struct exit_watch {
    const char *program;
    pid_t process; /* 0 once it is disarmed. A child that a model has forked may exit as it likes. */
};

static void check_exit(int status, void *argument) {
    const struct exit_watch watch = *(struct exit_watch *)argument;
    free(argument);
    if (watch.process != getpid() || status % 256 != 0)
        return;
    (void)fprintf(stderr, "%s: the model called exit before the work was done; use wd_stop or wd_fail\n",
                  watch.program);
    (void)fflush(NULL);
    _exit(EXIT_FAILURE);
}

struct exit_watch *exit_watch_arm(const char *program) {
    /* Under SimGrid all ranks share a process, and their code is unloaded before it exits. */
    if (IS_SIMULATED)
        return NULL;
    struct exit_watch *watch = allocate(sizeof *watch);
    *watch = (struct exit_watch){program, getpid()};
    (void)on_exit(check_exit, watch);
    return watch;
}

void exit_watch_disarm(struct exit_watch *watch) {
    if (watch)
        watch->process = 0;
}
