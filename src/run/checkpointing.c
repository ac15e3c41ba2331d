#include "run/checkpointing.h"

#include "base/clock.h"
#include "checkpoint/checkpoint.h"
#include "checkpoint/fingerprint.h"
#include "checkpoint/folder.h"
#include "checkpoint/opening.h"
#include "files/file_lock.h"
#include "run/resumption.h"

#include <errno.h>
#include <unistd.h>

enum { DEFAULT_INTERVAL_SECONDS = 600 };
/* The ranks of a job that has just been killed may take a moment to go. */
enum { LOCK_PATIENCE_SECONDS = 5 };
enum { ASKED_FOR_NOTHING, ASKED_TO_CHECKPOINT, ASKED_TO_END };

// NOLINTNEXTLINE(cppcoreguidelines-avoid-non-const-global-variables): a signal flag
static volatile sig_atomic_t asked;

static void note_signal(int number) {
    if (number != SIGUSR1)
        asked = ASKED_TO_END;
    else if (asked == ASKED_FOR_NOTHING)
        asked = ASKED_TO_CHECKPOINT;
}

static void catch_signal(int number, struct sigaction *former) {
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    (void)sigfillset(&action.sa_mask);
    (void)sigaction(number, &action, former);
}

void checkpoint_signals_catch(struct checkpoint_signals *signals) {
    asked = ASKED_FOR_NOTHING;
    catch_signal(SIGUSR1, &signals->former_usr1);
    catch_signal(SIGUSR2, &signals->former_usr2);
    (void)sigaction(SIGTERM, NULL, &signals->former_term);
}

void checkpoint_signals_release(const struct checkpoint_signals *signals) {
    /* A request for a checkpoint that comes as the run ends must not kill it. */
    if (signals->former_usr1.sa_handler != SIG_DFL)
        (void)sigaction(SIGUSR1, &signals->former_usr1, NULL);
    if (signals->former_usr2.sa_handler != SIG_DFL)
        (void)sigaction(SIGUSR2, &signals->former_usr2, NULL);
    (void)sigaction(SIGTERM, &signals->former_term, NULL);
}

void checkpointing_init(struct checkpointing *checkpointing, struct job *job, struct checkpoint_config config,
                        struct output *output, const struct sampling *sampling) {
    *checkpointing =
        (struct checkpointing){.config = config, .job = job, .output = output, .sampling = sampling, .lock = -1};
    if (config.interval == 0)
        checkpointing->config.interval = DEFAULT_INTERVAL_SECONDS;
}

static void claim_folder(struct checkpointing *checkpointing, bytes *path) {
    struct job *job = checkpointing->job;
    const char *folder = checkpointing->config.folder;
    if (!make_folders(folder, &job->problem))
        return;
    bytes_printf(&checkpointing->lock_path, "%s/checkpoint.lock", folder);
    checkpointing->lock = file_lock_open(checkpointing->lock_path.items, LOCK_PATIENCE_SECONDS);
    if (checkpointing->lock < 0 && errno == EWOULDBLOCK)
        job_fail(job, STATUS_BAD_INPUT, "--checkpoint: a run that is still going uses %s", folder);
    else if (checkpointing->lock < 0)
        job_fail(job, STATUS_FAILED, "cannot write in %s: %s", folder, strerror(errno));
    else if (access(checkpoint_path(folder, path), F_OK) == 0 &&
             !(checkpointing->config.resume && is_same_file(checkpointing->config.resume, folder)))
        job_fail(job, STATUS_BAD_INPUT,
                 "--checkpoint: %s holds another run's checkpoint; add --resume %s, or choose another folder", folder,
                 folder);
    else
        partial_checkpoints_remove(folder);
}

/* So that a folder which some node cannot reach fails the run now, and not at its first checkpoint. */
static bool test_folder(struct job *job, const char *folder) {
    struct partial_checkpoint test = partial_checkpoint_begin(&job->world, folder, &job->problem);
    partial_checkpoint_discard(&test);
    if (job->problem.count > 0)
        job->status = STATUS_BAD_INPUT;
    return job->problem.count == 0;
}

bool checkpointing_begin(struct checkpointing *checkpointing, const struct run_config *config) {
    struct job *job = checkpointing->job;
    if (!config->checkpoint.folder)
        return true;
    if (config->checkpoint.heeds_signals)
        catch_signal(SIGTERM, NULL);
    if (job->world.rank == 0) {
        bytes path = {0};
        claim_folder(checkpointing, &path);
        bytes_free(&path);
        fingerprint_take(job->model, job->model_path, &checkpointing->fingerprint);
        recipe_write(job, config, &checkpointing->recipe);
    }
    return job_agree(job) && test_folder(job, config->checkpoint.folder);
}

bool checkpointing_resume(struct checkpointing *checkpointing, struct lp *lp, struct crash_guard *guard) {
    struct job *job = checkpointing->job;
    const char *folder = checkpointing->config.resume;
    /* The manifest that completed the options may be stale: a run that was ending could write one more checkpoint
     * while this one waited for the folder. */
    const bool resumed =
        checkpoint_read_manifest(&job->world, folder, &checkpointing->resumed, &job->problem) &&
        checkpoint_restore(&job->world, folder, lp, job->model_path, guard, &checkpointing->resumed, &job->problem);
    job->status = resumed ? STATUS_DONE : STATUS_BAD_INPUT;
    return resumed;
}

void checkpointing_record_opening(struct checkpointing *checkpointing, size_t memory_budget,
                                  struct crash_guard *guard) {
    const struct job *job = checkpointing->job;
    const bytes *resumed = &checkpointing->resumed.opening;
    if (!checkpointing->config.folder || job->world.rank != 0)
        return;
    if (resumed->count > 0 && !opening_was_cut_short(resumed, job->model))
        bytes_append_all(&checkpointing->opening, resumed);
    else
        opening_record(job->model, memory_budget, guard, &checkpointing->opening);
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
    if (checkpointing->config.wall_time > 0 && now - checkpointing->job->started >= checkpointing->config.wall_time)
        asked = ASKED_TO_END;
    return checkpointing->config.folder && (asked != ASKED_FOR_NOTHING || now >= checkpointing->due);
}

/* All that the first rank knows beforehand. */
static void describe_run(const struct checkpointing *checkpointing, struct lp *lp, struct manifest *manifest) {
    const struct model *model = checkpointing->job->model;
    bytes_append_all(&manifest->fingerprint, &checkpointing->fingerprint);
    bytes_append_all(&manifest->recipe, &checkpointing->recipe);
    sampling_save(checkpointing->sampling, &manifest->recipe);
    if (lp_ended(lp) == ENDED_CHECKPOINT)
        recipe_add_until(model, &manifest->recipe);
    for (size_t i = 0; i < model->parameter_texts.count; i++)
        VECTOR_PUSH(manifest->parameters) = model->parameter_texts.items[i];
    bytes_append_all(&manifest->opening, &checkpointing->opening);
}

bool checkpointing_write(struct checkpointing *checkpointing, struct lp *lp, struct crash_guard *guard) {
    struct output *output = checkpointing->output;
    struct job *job = checkpointing->job;
    int64_t request = __atomic_exchange_n(&asked, ASKED_FOR_NOTHING, __ATOMIC_SEQ_CST);
    world_max(&job->world, &request, 1);
    struct manifest manifest = {0};
    describe_run(checkpointing, lp, &manifest);
    if (!output_mark(output, &manifest.files))
        bytes_append_text(&job->problem, bytes_text(&output->problem));
    if (job_agree(job))
        checkpoint_write(&job->world, checkpointing->config.folder, lp, guard, &manifest, &job->problem);
    crash_guard_watch(guard, lp_context(lp));
    manifest_free(&manifest);
    checkpointing->due = clock_seconds() + checkpointing->config.interval;
    if (!job_agree(job))
        return false;
    output_reserve(output);
    return request != ASKED_TO_END;
}

static void release_folder(struct checkpointing *checkpointing) {
    if (checkpointing->lock >= 0) {
        (void)unlink(checkpointing->lock_path.items);
        (void)close(checkpointing->lock);
    }
    checkpointing->lock = -1;
    checkpointing->lock_path.count = checkpointing->fingerprint.count = checkpointing->recipe.count = 0;
}

bool checkpointing_save(struct checkpointing *checkpointing, struct run_config config, const char *folder,
                        bool may_replace, const bytes *notes, struct lp *lp) {
    const struct checkpoint_config own = checkpointing->config;
    config.checkpoint = (struct checkpoint_config){.folder = folder, .resume = may_replace ? folder : NULL};
    checkpointing->config = config.checkpoint;
    if (checkpointing_begin(checkpointing, &config)) {
        bytes_append_all(&checkpointing->recipe, notes);
        if (checkpointing->opening.count == 0)
            checkpointing_record_opening(checkpointing, config.memory, NULL);
        checkpointing_write(checkpointing, lp, NULL);
    }
    release_folder(checkpointing);
    checkpointing->config = own;
    return checkpointing->job->problem.count == 0;
}

void checkpointing_free(struct checkpointing *checkpointing) {
    release_folder(checkpointing);
    bytes_free(&checkpointing->lock_path);
    bytes_free(&checkpointing->fingerprint);
    bytes_free(&checkpointing->recipe);
    bytes_free(&checkpointing->opening);
    manifest_free(&checkpointing->resumed);
}
