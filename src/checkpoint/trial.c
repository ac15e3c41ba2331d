#include "checkpoint/trial.h"

#include "base/clock.h"
#include "checkpoint/sample.h"
#include "runtime/transition.h"

/* Stored checkpoints depend on these. */
enum { FIRINGS = 8, STAGE_START = 0, STAGE_FIRST_REPORT, STAGE_LAST_REPORT = STAGE_FIRST_REPORT + FIRINGS + 1 };

/* A checkpoint may have only seconds before its job is killed, so trials stop early rather than delay it. */
enum { LARGEST_RECORD = 16 << 20 };
static const double MOST_SECONDS = 0.1;

struct attempt {
    const struct atomic *original;
    struct atomic *copy;
    struct trial trial;
    wd_time now;
};

static void initialise(struct workbench *bench, void *copy) {
    bench->context.now = 0;
    transition_init(&bench->context, copy);
}

static void fire(struct workbench *bench, void *copy) {
    bench->context.now = ((struct atomic *)copy)->progress.next;
    transition_output(&bench->context, copy);
    transition_internal(&bench->context, copy);
}

static bool start(struct workbench *bench, struct attempt *attempt) {
    attempt->copy = workbench_copy(bench, attempt->original, attempt->original->behaviour);
    if (attempt->trial.starts_afresh) {
        attempt->now = 0;
        return workbench_attempt(bench, initialise, attempt->copy);
    }
    bytes record = {0};
    atomic_record_append(attempt->original, &record);
    const bool copied =
        atomic_record_restore(attempt->copy, &bench->context.store, (const struct snapshot_record *)record.items);
    bytes_free(&record);
    return copied;
}

static bool run_stage(struct workbench *bench, struct attempt *attempt) {
    const uint16_t stage = attempt->trial.stages;
    if (stage == STAGE_START)
        return start(bench, attempt);
    if (stage == STAGE_FIRST_REPORT || stage == STAGE_LAST_REPORT)
        return workbench_report(bench, attempt->copy, attempt->now);
    if (attempt->copy->progress.next == WD_NEVER)
        return true;
    attempt->now = attempt->copy->progress.next;
    return workbench_attempt(bench, fire, attempt->copy);
}

/* Of an output it takes all but the data, which may hold padding. */
static bool advance(struct workbench *bench, struct attempt *attempt) {
    bench->effects = 0;
    bench->outputs.count = 0;
    if (!run_stage(bench, attempt))
        return false;
    const struct progress *progress = &attempt->copy->progress;
    uint64_t hash = hash_mix(hash_mix(attempt->trial.hash, bench->effects), (uint64_t)progress->next);
    for (size_t done = 0; done < bench->outputs.count;) {
        const struct message_record *output = (const struct message_record *)(bench->outputs.items + done);
        hash = hash_mix(hash, hash_bytes(output, sizeof *output));
        done += output->record.size;
    }
    attempt->trial.hash = hash_mix(hash, progress->draws);
    attempt->trial.stages++;
    return true;
}

void trials_record(struct workbench *bench, const struct population *population, size_t each, wd_time now,
                   bytes *trials) {
    struct sample sample;
    sample_choose(population, each, &sample);
    const double deadline = clock_processor_seconds() + MOST_SECONDS;
    /* With no inputs, a copy may get into a state that no run reaches. */
    bench->context.is_speculative = true;
    for (size_t i = 0; i < 2 * sample.count && clock_processor_seconds() < deadline; i++) {
        const struct atomic *atomic = sample.atomics[i / 2];
        if (atomic_record_size(atomic) > LARGEST_RECORD)
            continue;
        struct attempt attempt = {atomic, NULL, {atomic->place, i % 2}, now};
        bool goes_on = true;
        while (goes_on && attempt.trial.stages <= STAGE_LAST_REPORT)
            goes_on = advance(bench, &attempt) && clock_processor_seconds() < deadline;
        bytes_append(trials, &attempt.trial, sizeof attempt.trial);
        workbench_clear(bench);
    }
    bench->context.is_speculative = false;
}

bool trial_is_repeated(struct workbench *bench, const struct trial *trial, const struct atomic *atomic, wd_time now) {
    struct attempt attempt = {atomic, NULL, {atomic->place, trial->starts_afresh}, now};
    bool went_well = true;
    while (went_well && attempt.trial.stages < trial->stages)
        went_well = advance(bench, &attempt);
    workbench_clear(bench);
    return went_well && attempt.trial.hash == trial->hash;
}
