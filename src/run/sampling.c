#include "run/sampling.h"

#include "base/clock.h"
#include "base/hash.h"
#include "checkpoint/pairs.h"
#include "run/run.h"
#include "run/tracing.h"

#include <assert.h>
#include <inttypes.h>

/* The subjects of a recipe. Stored checkpoints hold them, so they must not change. */
#define PLAN_SUBJECT "plan of samples"
#define NEXT_SUBJECT "next sample"
#define EARLIER_SUBJECT "last sample"

static const double SECONDS_BETWEEN_WRITES = 5;
/* Of all ranks' parts together, which the first rank gets at once. */
enum { MOST_HELD_BYTES = 16 << 20, LEAST_HELD_BYTES_OF_A_RANK = 256 << 10 };

static int64_t first_sample_from(const struct sample_plan *plan, wd_time tick) {
    return tick / plan->interval + (tick % plan->interval > 0);
}

static bool read_times(struct job *job, const struct sample_config *config, bool may_be_resumed,
                       struct sample_plan *plan) {
    wd_time from = 0;
    if (!read_time(job, "--sample", config->interval, &plan->interval) ||
        !read_time(job, "--sample-from", config->from, &from))
        return false;
    if (plan->interval == 0)
        return job_fail(job, STATUS_BAD_INPUT, "--sample: \"%s\" is not above zero", config->interval);
    plan->first = first_sample_from(plan, from);
    const int64_t count = job->model->until / plan->interval - plan->first;
    if (count < 0 && !may_be_resumed)
        return job_fail(job, STATUS_BAD_INPUT, "--sample-from: the run ends before its first sample");
    return job->model->until == WD_NEVER || count <= MOST_SAMPLES ||
           job_fail(job, STATUS_BAD_INPUT, "--sample: %s would give %" PRId64 " samples, and the limit is %d",
                    config->interval, count + 1, MOST_SAMPLES);
}

static bool check_files(struct job *job, const struct sample_plan *plan) {
    bool has_any = plan->columns.count > 0;
    for (size_t i = 0; i < plan->files.count; i++) {
        const struct sample_file *file = &plan->files.items[i];
        has_any |= i >= FIRST_SERIES_FILE && file->is_written;
        if (file->is_written && model_find_output(job->model, file->name))
            return job_fail(job, STATUS_BAD_INPUT, "--sample: the model has a file of its own named %s", file->name);
    }
    if (!has_any)
        return job_fail(job, STATUS_BAD_INPUT, "--sample: none of the model's atomics has observables");
    return !plan->each || plan->files.items[FILE_OF_EACH].is_written ||
           job_fail(job, STATUS_BAD_INPUT, "--sample-each: none of those atomics has observables");
}

bool sampling_plan(struct run *run) {
    struct job *job = run->job;
    const struct sample_config *config = &run->config.sample;
    struct sample_plan *plan = &run->sampling.plan;
    if (!config->interval)
        return !(config->each || config->from) || job_fail(job, STATUS_BAD_INPUT, "%s needs --sample TIME",
                                                           config->each ? "--sample-each" : "--sample-from");
    if (!run->config.out)
        return job_fail(job, STATUS_BAD_INPUT, "--sample needs --out DIR, where it writes " SAMPLES_FILE);
    if (!read_times(job, config, run->config.checkpoint.folder != NULL, plan) ||
        !read_paths(job, "--sample-each", config->each, &plan->each))
        return false;
    if (!sample_plan_gather(plan, job->model, &job->problem)) {
        job->status = STATUS_BAD_INPUT;
        return false;
    }
    samples_init(&run->sampling.samples, job->model, plan);
    output_add_samples(&run->output, plan);
    return check_files(job, plan);
}

/* Tells one plan from another whose rows could not follow it in the same files. */
static void print_plan(const struct sampling *sampling, bytes *text) {
    const struct sample_plan *plan = &sampling->plan;
    bytes headers = {0};
    for (size_t i = 0; i < plan->files.count; i++)
        if (plan->files.items[i].is_written)
            samples_print_header(plan, i, &headers);
    if (plan->each)
        bytes_append(&headers, plan->each, place_set_words(sampling->samples.model) * sizeof *plan->each);
    bytes_printf(text, "%" PRId64 " %" PRId64 " %" PRIx64, plan->interval, plan->first,
                 hash_bytes(headers.items, headers.count));
    bytes_free(&headers);
}

void sampling_save(const struct sampling *sampling, bytes *recipe) {
    if (!sampling->sampler)
        return;
    bytes text = {0};
    print_plan(sampling, &text);
    pairs_add(recipe, PLAN_SUBJECT, "", bytes_text(&text));
    text.count = 0;
    bytes_append_integer(&text, sampling->next);
    pairs_add(recipe, NEXT_SUBJECT, "", bytes_text(&text));
    text.count = 0;
    samples_save(&sampling->samples, &text);
    pairs_add(recipe, EARLIER_SUBJECT, "", bytes_text(&text));
    bytes_free(&text);
}

static bool continues_samples(const struct manifest *resumed) {
    bool is_marked = false;
    for (size_t i = 0; i < resumed->files.count; i++)
        is_marked |= strcmp(resumed->files.items[i].name, SAMPLES_FILE) == 0;
    return is_marked;
}

bool sampling_begin(struct run *run) {
    struct sampling *sampling = &run->sampling;
    const struct manifest *resumed = &run->checkpointing.resumed;
    if (sampling->plan.interval == 0)
        return true;
    sampling->next = MAX(sampling->plan.first, first_sample_from(&sampling->plan, resumed->least_until));
    if (!continues_samples(resumed))
        return true;
    const char *stored_plan = pairs_find(&resumed->recipe, PLAN_SUBJECT, "");
    const char *next = pairs_find(&resumed->recipe, NEXT_SUBJECT, "");
    const char *earlier = pairs_find(&resumed->recipe, EARLIER_SUBJECT, "");
    bytes plan = {0};
    print_plan(sampling, &plan);
    const bool is_same = stored_plan && next && earlier && strcmp(stored_plan, bytes_text(&plan)) == 0;
    bytes_free(&plan);
    if (!is_same)
        return job_fail(run->job, STATUS_BAD_INPUT,
                        "--resume: cannot continue " SAMPLES_FILE " with other times, paths or columns");
    sampling->next = strtoll(next, NULL, 10);
    if (sampling->next - 1 > MAX(run->job->model->until / sampling->plan.interval, sampling->plan.first - 1)) {
        bytes time = {0};
        ticks_print(&run->job->model->scale, (sampling->next - 1) * sampling->plan.interval, &time);
        job_fail(run->job, STATUS_BAD_INPUT,
                 "--until: " SAMPLES_FILE " already has a row for time %s, so the run cannot end before that",
                 bytes_text(&time));
        bytes_free(&time);
        return false;
    }
    if (run->job->world.rank == 0)
        samples_restore(&sampling->samples, earlier);
    return true;
}

void sampling_attach(struct run *run) {
    struct sampling *sampling = &run->sampling;
    if (sampling->plan.interval == 0)
        return;
    sampler_free(sampling->sampler);
    /* During a move, the run does not have the new ownership yet. */
    struct population *population = lp_population(run->lp);
    const bool is_alone = !population->ownership || population->ownership->ranks == 1;
    sampling->sampler = sampler_attach(lp_context(run->lp), population, &sampling->plan, sampling->next, is_alone);
    sampling->due = clock_seconds() + SECONDS_BETWEEN_WRITES;
}

static bool holds_enough(struct run *run) {
    return sampler_parts(run->sampling.sampler)->count >
           MAX(MOST_HELD_BYTES / run->job->world.ranks, LEAST_HELD_BYTES_OF_A_RANK);
}

bool sampling_wants_pause(struct run *run, double now) {
    struct sampler *sampler = run->sampling.sampler;
    return sampler && (holds_enough(run) || (now >= run->sampling.due && sampler_parts(sampler)->count > 0));
}

/* Collective. A sleeper has no atomics, so it can close any sample. */
static int64_t last_closed_sample(struct run *run) {
    const struct world *world = &run->job->world;
    int64_t negated = world->rank < run->ownership->ranks ? -sampler_first_open(run->sampling.sampler) : -INT64_MAX;
    world_max(world, &negated, 1);
    return -negated - 1;
}

static bool may_go_on(const struct run *run, bool has_stopped) {
    return !has_stopped && MIN(run->next_event, run->until) != WD_NEVER;
}

/* A run with no end of its own gets one sample after its last transition. */
static int64_t last_final_sample(struct run *run, bool has_stopped) {
    const wd_time interval = run->sampling.plan.interval;
    /* A run that has fallen back to its snapshot may pause before the time of samples that are already closed. */
    if (may_go_on(run, has_stopped)) {
        const int64_t closed = last_closed_sample(run);
        return MIN(MAX(run->next_event / interval, closed), run->until / interval);
    }
    wd_time last = population_last_transition(lp_population(run->lp));
    world_max(&run->job->world, &last, 1);
    return MIN(last / interval + 1, MIN(run->until, TICK_TOO_FAR) / interval);
}

/* Moves this rank's parts from the next to be written up to `end` out of the sampler. */
static bytes take_parts(struct sampling *sampling, int64_t end) {
    bytes *parts = sampler_parts(sampling->sampler);
    size_t size = 0;
    for (int64_t number = sampling->next; number < end; number++) {
        const struct sample_part *part = (const struct sample_part *)(parts->items + size);
        assert(part->number == number);
        size += part->size;
    }
    bytes taken = {0};
    bytes_append(&taken, parts->items, size);
    VECTOR_DROP_FIRST(*parts, size);
    return taken;
}

static void write_rows(struct run *run, const bytes *gathered, int64_t count) {
    const uint32_t ranks = run->job->world.ranks;
    struct samples *samples = &run->sampling.samples;
    const struct sample_part **parts = allocate(ranks * sizeof(void *));
    for (uint32_t rank = 0; rank < ranks; rank++)
        parts[rank] = (const struct sample_part *)gathered[rank].items;
    for (; count > 0 && samples_add(samples, parts, ranks, &run->job->problem); count--)
        for (uint32_t rank = 0; rank < ranks; rank++)
            parts[rank] = (const struct sample_part *)((const char *)parts[rank] + parts[rank]->size);
    free((void *)parts);
    if (!output_write_samples(&run->output, samples->rows))
        bytes_append_all(&run->job->problem, &run->output.problem);
}

/* Writes at least one sample, and no more than the ranks may hold at once. */
static bool write_some(struct run *run, int64_t last) {
    struct sampling *sampling = &run->sampling;
    struct sampler *sampler = sampling->sampler;
    const struct world *world = &run->job->world;
    bool is_sound = true;
    while (is_sound && sampler_first_open(sampler) <= last && !holds_enough(run))
        is_sound = sampler_close(sampler, last * sampling->plan.interval);
    bytes_append_all(&run->job->problem, sampler_problem(sampler));
    int64_t end_negated = -MIN(sampler_first_open(sampler), last + 1);
    world_max(world, &end_negated, 1);
    bytes own = take_parts(sampling, -end_negated);
    bytes *gathered = world_gather(world, &own);
    if (gathered)
        write_rows(run, gathered, -end_negated - sampling->next);
    world_free_gathered(world, gathered);
    bytes_free(&own);
    sampling->next = -end_negated;
    return job_agree(run->job);
}

bool sampling_write(struct run *run, bool has_stopped) {
    struct sampling *sampling = &run->sampling;
    if (!sampling->sampler)
        return true;
    const int64_t last = last_final_sample(run, has_stopped);
    if (last - sampling->plan.first > MOST_SAMPLES)
        return job_fail(run->job, STATUS_FAILED, "--sample: the run goes past the limit of %d samples", MOST_SAMPLES);
    bool is_sound = true;
    while (is_sound && sampling->next <= last)
        is_sound = write_some(run, last);
    /* What is left at the run's end lies after it: only a cancelled timer was there. */
    if (!may_go_on(run, has_stopped))
        sampler_parts(sampling->sampler)->count = 0;
    sampling->due = clock_seconds() + SECONDS_BETWEEN_WRITES;
    return is_sound;
}

void sampling_free(struct sampling *sampling) {
    sampler_free(sampling->sampler);
    samples_free(&sampling->samples);
    sample_plan_free(&sampling->plan);
}
