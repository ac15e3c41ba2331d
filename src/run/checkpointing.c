#include "run/checkpointing.h"

#include "base/clock.h"
#include "checkpoint/checkpoint.h"
#include "checkpoint/fingerprint.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

enum { DEFAULT_INTERVAL_SECONDS = 600, LOCK_TRIES = 100, LOCK_WAIT_MICROSECONDS = 50000 };
enum { ASKED_FOR_NOTHING, ASKED_TO_CHECKPOINT, ASKED_TO_END };

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a signal flag
static volatile sig_atomic_t asked;

static void note_signal(int number) {
    asked = number == SIGUSR2 || asked == ASKED_TO_END ? ASKED_TO_END : ASKED_TO_CHECKPOINT;
}

void checkpointing_init(struct checkpointing *checkpointing, struct invocation *invocation, struct output *output) {
    *checkpointing = (struct checkpointing){
        .invocation = invocation, .output = output, .interval = DEFAULT_INTERVAL_SECONDS, .lock = -1};
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    asked = ASKED_FOR_NOTHING;
    (void)sigaction(SIGUSR1, &action, &checkpointing->former[0]);
    (void)sigaction(SIGUSR2, &action, &checkpointing->former[1]);
}

/* As 90, 90s, 15m or 1:30:00. Not positive if it is none of those. */
static double parse_wall_time(const char *text) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}, {"d", 86400}};
    char *rest = NULL;
    double value = strtod(text, &rest);
    for (int colons = 0; *rest == ':' && colons < 2; colons++)
        value = 60 * value + strtod(rest + 1, &rest);
    for (size_t i = 0; i < LENGTH(units); i++)
        if (strcmp(rest + strspn(rest, " "), units[i].name) == 0 && (i == 0 || !strchr(text, ':')))
            return value * units[i].seconds;
    return 0;
}

static const char *file_in(const char *folder, bytes *path) {
    path->count = 0;
    bytes_printf(path, "%s/checkpoint", folder);
    return bytes_text(path);
}

/* The ranks of a job that has just been killed may take a moment to go. A file system without locks gets none. */
static bool take_lock(int folder) {
    for (int tries = 0; flock(folder, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; tries++) {
        if (tries == LOCK_TRIES)
            return false;
        usleep(LOCK_WAIT_MICROSECONDS);
    }
    return true;
}

static void claim_folder(struct checkpointing *checkpointing, bytes *path) {
    struct invocation *invocation = checkpointing->invocation;
    const char *folder = checkpointing->folder;
    if (!make_folders(folder, &invocation->problem))
        return;
    checkpointing->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (checkpointing->lock < 0 || access(folder, W_OK) != 0)
        invocation_fail(invocation, STATUS_FAILED, "cannot write in %s: %s", folder, strerror(errno));
    else if (!take_lock(checkpointing->lock))
        invocation_fail(invocation, STATUS_BAD_INPUT, "--checkpoint: a run that is still going uses %s", folder);
    else if (access(file_in(folder, path), F_OK) == 0 &&
             !(checkpointing->resume && is_same_file(checkpointing->resume, folder)))
        invocation_fail(invocation, STATUS_BAD_INPUT,
                        "--checkpoint: %s holds another run's checkpoint; add --resume %s, or choose another folder",
                        folder, folder);
}

bool checkpointing_begin(struct checkpointing *checkpointing) {
    struct invocation *invocation = checkpointing->invocation;
    if (checkpointing->every && !checkpointing->folder)
        return invocation_fail(invocation, STATUS_BAD_INPUT, "--checkpoint-every needs --checkpoint DIR");
    if (checkpointing->every)
        checkpointing->interval = parse_wall_time(checkpointing->every);
    if (!(checkpointing->interval > 0))
        return invocation_fail(invocation, STATUS_BAD_INPUT,
                               "--checkpoint-every: \"%s\" is not a wall time such as 90s, 15m or 1:30:00",
                               checkpointing->every);
    if (invocation->world.rank == 0 && (checkpointing->folder || checkpointing->resume)) {
        bytes path = {0};
        if (checkpointing->resume && access(file_in(checkpointing->resume, &path), R_OK) != 0)
            invocation_fail(invocation, STATUS_BAD_INPUT, "--resume: there is no checkpoint to read in %s: %s",
                            checkpointing->resume, strerror(errno));
        else if (checkpointing->folder)
            claim_folder(checkpointing, &path);
        bytes_free(&path);
        fingerprint_take(invocation->model, invocation->model_path, &checkpointing->fingerprint);
    }
    return invocation_agree(invocation);
}

bool checkpointing_resume(struct checkpointing *checkpointing, struct lp *lp) {
    struct invocation *invocation = checkpointing->invocation;
    bytes path = {0};
    const bool resumed =
        checkpoint_read(&invocation->world, file_in(checkpointing->resume, &path), &checkpointing->fingerprint, lp,
                        &checkpointing->resumed, &invocation->problem);
    bytes_free(&path);
    invocation->status = resumed ? STATUS_DONE : STATUS_BAD_INPUT;
    return resumed;
}

void checkpointing_poll(struct checkpointing *checkpointing, struct lp *lp, double now) {
    if (checkpointing->due == 0)
        checkpointing->due = now + checkpointing->interval;
    if (asked != ASKED_FOR_NOTHING && !checkpointing->folder) {
        bytes line = {0};
        bytes_append_text(&line, "a signal asks for a checkpoint, but the run has no --checkpoint DIR");
        invocation_notify(checkpointing->invocation, &line);
        bytes_free(&line);
        asked = ASKED_FOR_NOTHING;
    }
    if (checkpointing->folder && (asked != ASKED_FOR_NOTHING || now >= checkpointing->due))
        lp_request_pause(lp);
}

bool checkpointing_write(struct checkpointing *checkpointing, struct lp *lp) {
    struct output *output = checkpointing->output;
    struct invocation *invocation = checkpointing->invocation;
    int64_t request = __atomic_exchange_n(&asked, ASKED_FOR_NOTHING, __ATOMIC_SEQ_CST);
    world_max(&invocation->world, &request, 1);
    struct manifest manifest = {0};
    bytes path = {0};
    bytes_append_all(&manifest.fingerprint, &checkpointing->fingerprint);
    if (!output_mark(output, &manifest.files))
        bytes_append_text(&invocation->problem, bytes_text(&output->problem));
    if (invocation_agree(invocation))
        checkpoint_write(&invocation->world, file_in(checkpointing->folder, &path), lp, &manifest,
                         &invocation->problem);
    manifest_free(&manifest);
    bytes_free(&path);
    checkpointing->due = clock_seconds() + checkpointing->interval;
    return invocation_agree(invocation) && request != ASKED_TO_END;
}

void checkpointing_free(struct checkpointing *checkpointing) {
    /* A signal that comes as the run ends must not kill it. */
    for (int i = 0; i < 2; i++)
        if (checkpointing->former[i].sa_handler != SIG_DFL)
            (void)sigaction(i == 0 ? SIGUSR1 : SIGUSR2, &checkpointing->former[i], NULL);
    if (checkpointing->lock >= 0)
        (void)close(checkpointing->lock);
    bytes_free(&checkpointing->fingerprint);
    manifest_free(&checkpointing->resumed);
}
