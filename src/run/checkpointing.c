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

void checkpoint_signals_catch(struct checkpoint_signals *signals) {
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    asked = ASKED_FOR_NOTHING;
    (void)sigaction(SIGUSR1, &action, &signals->former[0]);
    (void)sigaction(SIGUSR2, &action, &signals->former[1]);
}

void checkpoint_signals_release(const struct checkpoint_signals *signals) {
    /* A signal that comes as the run ends must not kill it. */
    for (int i = 0; i < 2; i++)
        if (signals->former[i].sa_handler != SIG_DFL)
            (void)sigaction(i == 0 ? SIGUSR1 : SIGUSR2, &signals->former[i], NULL);
}

void checkpointing_init(struct checkpointing *checkpointing, struct job *job, struct checkpoint_config config,
                        struct output *output) {
    *checkpointing = (struct checkpointing){.config = config, .job = job, .output = output, .lock = -1};
    if (config.interval == 0)
        checkpointing->config.interval = DEFAULT_INTERVAL_SECONDS;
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
    struct job *job = checkpointing->job;
    const char *folder = checkpointing->config.folder;
    if (!make_folders(folder, &job->problem))
        return;
    checkpointing->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (checkpointing->lock < 0 || access(folder, W_OK) != 0)
        job_fail(job, STATUS_FAILED, "cannot write in %s: %s", folder, strerror(errno));
    else if (!take_lock(checkpointing->lock))
        job_fail(job, STATUS_BAD_INPUT, "--checkpoint: a run that is still going uses %s", folder);
    else if (access(file_in(folder, path), F_OK) == 0 &&
             !(checkpointing->config.resume && is_same_file(checkpointing->config.resume, folder)))
        job_fail(job, STATUS_BAD_INPUT,
                 "--checkpoint: %s holds another run's checkpoint; add --resume %s, or choose another folder", folder,
                 folder);
}

bool checkpointing_begin(struct checkpointing *checkpointing) {
    struct job *job = checkpointing->job;
    if (job->world.rank == 0 && (checkpointing->config.folder || checkpointing->config.resume)) {
        bytes path = {0};
        if (checkpointing->config.resume && access(file_in(checkpointing->config.resume, &path), R_OK) != 0)
            job_fail(job, STATUS_BAD_INPUT, "--resume: there is no checkpoint to read in %s: %s",
                     checkpointing->config.resume, strerror(errno));
        else if (checkpointing->config.folder)
            claim_folder(checkpointing, &path);
        bytes_free(&path);
        fingerprint_take(job->model, job->model_path, &checkpointing->fingerprint);
    }
    return job_agree(job);
}

bool checkpointing_resume(struct checkpointing *checkpointing, struct lp *lp) {
    struct job *job = checkpointing->job;
    bytes path = {0};
    const bool resumed = checkpoint_read(&job->world, file_in(checkpointing->config.resume, &path),
                                         &checkpointing->fingerprint, lp, &checkpointing->resumed, &job->problem);
    bytes_free(&path);
    job->status = resumed ? STATUS_DONE : STATUS_BAD_INPUT;
    return resumed;
}

bool checkpointing_is_due(struct checkpointing *checkpointing, double now) {
    if (!checkpointing->config.heeds_signals && !checkpointing->config.folder)
        return false;
    if (checkpointing->due == 0)
        checkpointing->due = now + checkpointing->config.interval;
    if (asked != ASKED_FOR_NOTHING && !checkpointing->config.folder) {
        bytes line = {0};
        bytes_append_text(&line, "a signal asks for a checkpoint, but the run has no --checkpoint DIR");
        job_notify(checkpointing->job, &line);
        bytes_free(&line);
        asked = ASKED_FOR_NOTHING;
    }
    return checkpointing->config.folder && (asked != ASKED_FOR_NOTHING || now >= checkpointing->due);
}

bool checkpointing_write(struct checkpointing *checkpointing, struct lp *lp) {
    struct output *output = checkpointing->output;
    struct job *job = checkpointing->job;
    int64_t request = __atomic_exchange_n(&asked, ASKED_FOR_NOTHING, __ATOMIC_SEQ_CST);
    world_max(&job->world, &request, 1);
    struct manifest manifest = {0};
    bytes path = {0};
    bytes_append_all(&manifest.fingerprint, &checkpointing->fingerprint);
    if (!output_mark(output, &manifest.files))
        bytes_append_text(&job->problem, bytes_text(&output->problem));
    if (job_agree(job))
        checkpoint_write(&job->world, file_in(checkpointing->config.folder, &path), lp, &manifest, &job->problem);
    manifest_free(&manifest);
    bytes_free(&path);
    checkpointing->due = clock_seconds() + checkpointing->config.interval;
    return job_agree(job) && request != ASKED_TO_END;
}

void checkpointing_free(struct checkpointing *checkpointing) {
    if (checkpointing->lock >= 0)
        (void)close(checkpointing->lock);
    bytes_free(&checkpointing->fingerprint);
    manifest_free(&checkpointing->resumed);
}
