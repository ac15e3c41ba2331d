/* Where jobs enter, and the acceptor that ends a run. */
#include <warpdevs/frames.h>

#include "frames/arrivals.h"
#include "parts.h"

bool wd_job_read(const wd_message *message, wd_job *job) {
    if (message->size < sizeof *job)
        return false;
    memcpy(job, message->data, sizeof *job);
    return job->tag == WD_JOB_TAG;
}

struct schedule {
    wd_generator given;
    const wd_time *times; /* from the file */
    int64_t jobs;
};

struct generator {
    int64_t sent;
    bool stopped;
};

static void generator_prepare(wd_builder *builder, wd_component *component) {
    struct schedule *schedule = part_own_parameters(builder, component, sizeof *schedule);
    wd_generator *given = &schedule->given;
    schedule->jobs = given->jobs > 0 ? given->jobs : INT64_MAX;
    if (!given->file == !(given->interval.text || given->interval.draw))
        wd_refuse(builder, "%s: a generator needs either an interval or a file", component->origin);
    if (!given->file) {
        given->interval = wd_duration_read(builder, given->interval, part_parameter(builder, component, "interval"));
        return;
    }
    size_t size = 0;
    schedule->times = wd_load(builder, arrivals_load, given->file, &size);
    const int64_t listed = (int64_t)(size / sizeof(wd_time));
    schedule->jobs = listed < schedule->jobs ? listed : schedule->jobs;
}

static wd_time generator_time_advance(wd_context *ctx, const void *state) {
    const struct schedule *schedule = wd_parameters(ctx);
    const struct generator *generator = state;
    if (generator->stopped || generator->sent == schedule->jobs)
        return WD_NEVER;
    if (!schedule->times)
        return wd_duration_draw(ctx, &schedule->given.interval);
    const wd_time next = schedule->times[generator->sent];
    return next == WD_NEVER ? WD_NEVER : next - wd_now(ctx);
}

static void generator_output(wd_context *ctx, const void *state) {
    const wd_job job = {WD_JOB_TAG, wd_index(ctx), ((const struct generator *)state)->sent, wd_now(ctx)};
    wd_send(ctx, 0, &job, sizeof job);
}

static void generator_internal(wd_context *ctx, void *generator) {
    ((struct generator *)generator)->sent++;
}

static void generator_external(wd_context *ctx, void *generator, const wd_message *stop) {
    ((struct generator *)generator)->stopped = true;
}

/* For states that start with a count. */
static void print_count(wd_context *ctx, const void *count) {
    wd_print(ctx, "%lld", (long long)*(const int64_t *)count);
}

static void generator_observe(wd_context *ctx, const void *generator, double *values) {
    values[0] = (double)((const struct generator *)generator)->sent;
}

void job_print(wd_context *ctx, const wd_message *message) {
    wd_job job;
    if (wd_job_read(message, &job))
        wd_print(ctx, "job %lld", (long long)job.number);
}

const wd_atomic wd_generator_type = {
    .name = "Generator",
    .inputs = WD_NAMES("stop"),
    .outputs = WD_NAMES("out"),
    .state_size = sizeof(struct generator),
    .time_advance = generator_time_advance,
    .output = generator_output,
    .internal = generator_internal,
    .external = generator_external,
    .print_state = print_count,
    .print_output = job_print,
    .parameters = (const wd_field[]){{DURATION_FIELD(wd_generator, interval), NULL, "the time before each job"},
                                     {WD_FIELD(wd_generator, file, WD_TEXT), NULL, "or a file of the jobs' times"},
                                     {WD_FIELD(wd_generator, jobs, WD_INTEGER), "0", "the most to send; 0 is no limit"},
                                     {0}},
    .parameters_size = sizeof(wd_generator),
    .prepare = generator_prepare,
    .observables = (const wd_observable[]){{"generated"}, {0}},
    .observe = generator_observe,
};

static void acceptor_prepare(wd_builder *builder, wd_component *component) {
    const wd_acceptor *acceptor = part_own_parameters(builder, component, sizeof *acceptor);
    if (acceptor->jobs < 1)
        wd_refuse(builder, "%s: it must be at least 1", part_parameter(builder, component, "jobs"));
}

static void acceptor_external(wd_context *ctx, void *count, const wd_message *job) {
    if (++*(int64_t *)count == ((const wd_acceptor *)wd_parameters(ctx))->jobs)
        wd_stop(ctx);
}

const wd_atomic wd_acceptor_type = {
    .name = "Acceptor",
    .inputs = WD_NAMES("in"),
    .state_size = sizeof(int64_t),
    .external = acceptor_external,
    .print_state = print_count,
    .stops = true,
    .parameters = (const wd_field[]){{WD_FIELD(wd_acceptor, jobs, WD_INTEGER), NULL, "when to stop the run"}, {0}},
    .parameters_size = sizeof(wd_acceptor),
    .prepare = acceptor_prepare,
};
