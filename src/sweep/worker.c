#include "sweep/worker.h"

#include "base/clock.h"
#include "base/last_words.h"
#include "check/fixed_memory.h"
#include "sweep/deaths.h"
#include "sweep/descriptors.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* How a worker ends a batch. */
enum farewell { STAYS = 's', RETIRES = 'r' };

/* A worker may be killed from outside, perhaps only a moment before its rank is. */
enum { MOST_DEATHS = 3 };

static bool send_whole(int socket, const void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t piece = send(socket, (const char *)data + done, size - done, MSG_NOSIGNAL);
        if (piece < 0 && errno != EINTR)
            return false;
        done += (size_t)MAX(piece, 0);
    }
    return true;
}

static bool receive_whole(int socket, void *data, size_t size) {
    for (size_t done = 0; done < size;) {
        const ssize_t piece = recv(socket, (char *)data + done, size - done, 0);
        if (piece == 0 || (piece < 0 && errno != EINTR))
            return false;
        done += (size_t)MAX(piece, 0);
    }
    return true;
}

/* ---- In the worker ---- */

/* The alarm ends the process, even inside an endless loop. 0 turns it off. */
static void set_alarm(double seconds) {
    const double whole = floor(MIN(seconds, INT32_MAX));
    const struct timeval span = {(time_t)whole, (suseconds_t)MIN(ceil(1e6 * (seconds - whole)), 999999)};
    (void)setitimer(ITIMER_REAL, &(struct itimerval){.it_value = span}, NULL);
}

static bool has_changed(struct fixed_memory *variables) {
    bytes what = {0};
    const bool found = fixed_memory_find_change(variables, &what);
    bytes_free(&what);
    return found;
}

static enum farewell do_batch(const struct worker *worker, struct fixed_memory *variables, bytes *outcome) {
    const double start = clock_seconds();
    const double time_limit = worker->runner->config->time_limit;
    FOR_EACH_SLIP(order, &worker->orders) {
        outcome->count = 0;
        if (time_limit > 0)
            set_alarm(time_limit);
        const enum slip_kind kind = runner_do(worker->runner, order, outcome);
        if (time_limit > 0)
            set_alarm(0);
        if (!write_whole(worker->outcomes, outcome->items, outcome->count)) {
            (void)dprintf(worker->last_words, "its outcome cannot be kept: %s", strerror(errno));
            _exit(EXIT_FAILURE);
        }
        if (kind == SLIP_FAILED || has_changed(variables))
            return RETIRES;
        if (clock_seconds() - start >= BATCH_SECONDS)
            break;
    }
    return STAYS;
}

static void take_over_process(const struct worker *worker, pid_t rank) {
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != rank)
        _exit(EXIT_FAILURE);
    sigset_t alarm;
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    (void)signal(SIGALRM, SIG_DFL);
    (void)sigprocmask(SIG_UNBLOCK, &alarm, NULL);
    last_words_direct(worker->last_words, LAST_WORDS_INSTEAD);
    death_watch_arm(true);
}

static NORETURN void serve(struct worker *worker, const wd_model *definition) {
    struct fixed_memory variables = {0};
    for (enum storage storage = STORAGE_ZEROED; storage <= STORAGE_THREAD_LOCAL; storage++)
        fixed_memory_add_variables(&variables, &(struct model){.definition = definition}, storage);
    bytes outcome = {0};
    for (char farewell = STAYS; farewell == STAYS;) {
        size_t size = 0;
        worker->orders.count = 0;
        if (!receive_whole(worker->socket, &size, sizeof size) ||
            !receive_whole(worker->socket, bytes_extend(&worker->orders, size), size))
            break;
        farewell = (char)do_batch(worker, &variables, &outcome);
        (void)fflush(stdout);
        send_whole(worker->socket, &farewell, 1);
    }
    _exit(EXIT_SUCCESS);
}

/* ---- In the rank ---- */

static bool fail(struct job *job) {
    return job_fail(job, STATUS_FAILED, "cannot start a process for the runs: %s", strerror(errno));
}

bool worker_open(struct worker *worker, struct runner *runner, struct job *job) {
    *worker = (struct worker){runner, .socket = -1, .outcomes = memfd_create("outcomes", MFD_CLOEXEC),
                              .last_words = memfd_create("last words", MFD_CLOEXEC)};
    const bool is_open = (worker->outcomes >= 0 && worker->last_words >= 0) || fail(job);
    /* If the signal were ignored, a dead worker's status would be lost. */
    (void)sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &worker->former_child_action);
    return is_open;
}

static bool start(struct worker *worker, struct job *job) {
    int ends[2];
    if (!empty_file(worker->last_words) || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return fail(job);
    (void)fflush(NULL);
    const pid_t rank = getpid();
    const pid_t process = fork();
    if (process < 0)
        fail(job);
    worker->socket = ends[process == 0];
    (void)close(ends[process != 0]);
    if (process == 0) {
        take_over_process(worker, rank);
        serve(worker, job->request.definition);
    }
    worker->process = MAX(process, 0);
    worker->is_fresh = true;
    return process > 0;
}

/* Returns its status, as from waitpid. */
static int bury(struct worker *worker) {
    int status = 0;
    (void)close(worker->socket);
    while (worker->process != 0 && waitpid(worker->process, &status, 0) < 0 && errno == EINTR)
        continue;
    worker->socket = -1;
    worker->process = 0;
    return status;
}

static bool hand_over_orders(struct worker *worker, struct job *job) {
    if (!empty_file(worker->outcomes))
        return fail(job);
    if (worker->process == 0 && !start(worker, job))
        return false;
    /* If it has died meanwhile, the wait will show that. */
    if (send_whole(worker->socket, &worker->orders.count, sizeof worker->orders.count))
        send_whole(worker->socket, worker->orders.items, worker->orders.count);
    return true;
}

bool worker_begin_batch(struct worker *worker, const bytes *orders, struct job *job) {
    worker->orders.count = 0;
    bytes_append_all(&worker->orders, orders);
    worker->deaths = 0;
    return hand_over_orders(worker, job);
}

static bool is_killed_by(int status, int signal) {
    return WIFSIGNALED(status) && WTERMSIG(status) == signal;
}

static bool is_overdue(const struct worker *worker, int status) {
    return is_killed_by(status, SIGALRM) && worker->runner->config->time_limit > 0;
}

/* Returns whether the run has brought it on itself, as far as can be told. */
static bool explain_death(const struct worker *worker, int status, bytes *cause) {
    bytes words = {0};
    read_from(worker->last_words, 0, SIZE_MAX, &words);
    const bool has_spoken = words.count > 0;
    if (has_spoken)
        last_words_quote(bytes_text(&words), worker->runner->sweep->program, cause);
    else if (is_overdue(worker, status))
        time_limit_print(worker->runner->config, cause);
    else if (is_killed_by(status, SIGKILL))
        bytes_append_text(cause, "it was killed with SIGKILL, as happens when the machine runs out of memory");
    else if (WIFSIGNALED(status))
        bytes_printf(cause, "it was ended by signal %d: %s", WTERMSIG(status), strsignal(WTERMSIG(status)));
    else
        bytes_printf(cause, "its process ended with status %d", WEXITSTATUS(status));
    bytes_free(&words);
    return has_spoken || !WIFSIGNALED(status);
}

/* Without any that it was writing as it died. */
static void collect_outcomes(const struct worker *worker, bytes *outcomes) {
    read_from(worker->outcomes, 0, SIZE_MAX, outcomes);
    size_t whole = 0;
    FOR_EACH_SLIP(outcome, outcomes) {
        whole += outcome->size;
    }
    outcomes->count = whole;
}

static const struct slip *first_unanswered(const bytes *orders, const bytes *outcomes) {
    const struct slip *order = slip_at(orders, 0);
    FOR_EACH_SLIP(outcome, outcomes) {
        order = slip_after(orders, order);
    }
    return order;
}

/* An earlier run may have done the damage, so a run is blamed only for the death of a fresh worker. If others have
 * ended in this batch, the run goes back to the dealer as one that was not begun. Returns whether the batch has ended.
 */
static bool handle_death(struct worker *worker, bytes *outcomes, struct job *job) {
    const int status = bury(worker);
    const struct slip *order = first_unanswered(&worker->orders, outcomes);
    bytes cause = {0};
    const bool is_own_doing = explain_death(worker, status, &cause);
    const bool is_first = outcomes->count == 0;
    if (order && (is_overdue(worker, status) || (is_first && worker->is_fresh && is_own_doing) ||
                  (is_first && ++worker->deaths == MOST_DEATHS)))
        slip_append_failure(order->run, SLIP_FAILED, bytes_text(&cause), outcomes);
    bytes_free(&cause);
    return outcomes->count > 0 || !hand_over_orders(worker, job);
}

bool worker_wait(struct worker *worker, double seconds, bytes *outcomes, struct job *job) {
    outcomes->count = 0;
    const struct timespec span = {(time_t)seconds, (long)(1e9 * (seconds - floor(seconds)))};
    if (ppoll(&(struct pollfd){worker->socket, POLLIN}, 1, &span, NULL) <= 0)
        return false;
    char farewell = 0;
    const bool is_alive = receive_whole(worker->socket, &farewell, 1);
    collect_outcomes(worker, outcomes);
    if (!is_alive)
        return handle_death(worker, outcomes, job);
    worker->is_fresh = false;
    if (farewell == RETIRES)
        bury(worker);
    return true;
}

void worker_close(struct worker *worker) {
    /* It has nothing left to write, and may be amid a run that is no longer wanted. */
    if (worker->process != 0)
        (void)kill(worker->process, SIGKILL);
    bury(worker);
    (void)close(worker->outcomes);
    (void)close(worker->last_words);
    (void)sigaction(SIGCHLD, &worker->former_child_action, NULL);
    bytes_free(&worker->orders);
}
