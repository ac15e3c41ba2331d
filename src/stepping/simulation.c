/* The public face of a run whose loop a host program holds. */
#include "base/hash.h"
#include "model/flatten.h"
#include "options/run_options.h"
#include "run/mishaps.h"
#include "run/run.h"
#include "stepping/outbox.h"
#include "stepping/shield.h"
#include "stepping/taps.h"

#include <math.h>

struct wd_simulation {
    struct job job;
    const char **arguments; /* a copy of the host's, which the options point into */
    struct run_options options;
    struct run *run;

    enum { BROKEN, GOING, ENDED, FINISHED } course;
    bool is_wrecked; /* BROKEN by memory that the system refused, in the middle of some change */
    wd_time now, next;
    uint64_t injected;
    uint64_t calls; /* a hash of the host's, which must agree among the ranks */
    bytes refusal, summary;

    struct flattener flattener;
    struct taps *taps;
    struct outbox outbox;
    struct pool texts;
};

static const struct model *model_of(const wd_simulation *simulation) {
    return simulation->job.model;
}

PRINTF(2, 3) static wd_status refuse(wd_simulation *simulation, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    simulation->refusal.count = 0;
    bytes_vprintf(&simulation->refusal, format, arguments);
    va_end(arguments);
    return WD_REFUSED;
}

static wd_status refuse_past(wd_simulation *simulation, wd_time time) {
    refuse(simulation, "time %s", time < 0 ? "-" : "");
    ticks_print(&model_of(simulation)->scale, time < 0 ? -MAX(time, -WD_NEVER) : time, &simulation->refusal);
    bytes_append_text(&simulation->refusal, " is in the committed past: the simulation has reached ");
    ticks_print(&model_of(simulation)->scale, simulation->now, &simulation->refusal);
    return WD_REFUSED;
}

static wd_status fail(wd_simulation *simulation) {
    simulation->course = BROKEN;
    return WD_FAILED;
}

/* One of the host's calls, with whichever arguments it has. */
struct request {
    wd_status (*serve)(wd_simulation *simulation, const struct request *request);
    bool may_write;
    const char *const *arguments;
    wd_time time;
    const char *port;
    wd_message message;

    wd_simulation *simulation;
    wd_status status;
};

static void serve(void *argument) {
    struct request *request = argument;
    request->status = request->serve(request->simulation, request);
}

static wd_status serve_shielded(wd_simulation *simulation, struct request request) {
    request.simulation = simulation;
    if (shield_work((struct shield){request.may_write, simulation->job.world.ranks == 1}, serve, &request))
        return request.status;
    simulation->is_wrecked = true;
    return fail(simulation);
}

/* Ranks that had been told different things would give a wrong result, or wait for ever. */
static bool calls_agree(wd_simulation *simulation, wd_time until) {
    const int64_t calls = (int64_t)hash_mix(simulation->calls, (uint64_t)until);
    int64_t extremes[] = {calls, ~calls};
    world_max(&simulation->job.world, extremes, LENGTH(extremes));
    return extremes[0] == ~extremes[1] ||
           job_fail(&simulation->job, STATUS_FAILED,
                    "the ranks were given different arguments, inputs or times; all must make the same calls");
}

static wd_status simulate_until(wd_simulation *simulation, wd_time until) {
    struct run *run = simulation->run;
    const enum run_state state = run_advance(run, until);
    if (state == RUN_FAILED) {
        run_conclude(run);
        return fail(simulation);
    }
    const bool has_stopped = state == RUN_STOPPED;
    if (run->has_root_outputs)
        outbox_share(&simulation->outbox, &simulation->job.world);
    simulation->now = has_stopped ? run_totals(run).last_transition : until;
    /* The instant of a stop has happened, and so have its outputs. */
    outbox_deliver(&simulation->outbox, &model_of(simulation)->root->interface.outputs, simulation->now + has_stopped);
    simulation->next = MIN(run->next_event, outbox_next_tick(&simulation->outbox));
    simulation->course = has_stopped || until == model_of(simulation)->until ? ENDED : GOING;
    return simulation->course == ENDED ? WD_ENDED : WD_OK;
}

static void keep_arguments(wd_simulation *simulation, const char *const *arguments) {
    size_t count = 0;
    while (arguments && arguments[count])
        count++;
    simulation->arguments = allocate_zeroed(count + 1, sizeof *simulation->arguments);
    for (size_t i = 0; i < count; i++) {
        const size_t size = strlen(arguments[i]) + 1;
        simulation->arguments[i] = memcpy(pool_take(&simulation->texts, size), arguments[i], size);
        simulation->calls = hash_mix(simulation->calls, hash_bytes(arguments[i], size));
    }
}

static bool load(wd_simulation *simulation) {
    struct job *job = &simulation->job;
    const struct arguments arguments = {"run", "the arguments of wd_simulation_open", simulation->arguments};
    if (run_options_read(job, arguments, &simulation->options))
        return job_load(job, &simulation->options.model);
    if (job->problem.count == 0)
        bytes_append_text(&job->problem, "an option is unknown or lacks its value; stderr says which");
    return false;
}

static wd_status open_run(wd_simulation *simulation, const struct request *request) {
    struct job *job = &simulation->job;
    outbox_init(&simulation->outbox);
    keep_arguments(simulation, request->arguments);
    if (!calls_agree(simulation, 0) || !load(simulation))
        return WD_FAILED;
    simulation->flattener = flattener_new(job->model);
    simulation->taps = taps_new(job->model);
    struct run_config *config = &simulation->options.run;
    config->observers[0] = taps_observer(simulation->taps);
    config->root_outputs = &simulation->outbox.sink;
    simulation->run = run_open(job, config);
    return !simulation->run || simulate_until(simulation, 0) == WD_FAILED ? WD_FAILED : WD_OK;
}

wd_status wd_simulation_open(wd_simulation **opened, const void *communicator, const wd_model *const *models,
                             const char *const *arguments) {
    wd_simulation *simulation = *opened = allocate_zeroed(1, sizeof *simulation);
    struct job *job = &simulation->job;
    *job = job_new(communicator ? world_over(communicator) : WORLD_ALONE, "warpdevs", models);
    job->is_hosted = true;
    return serve_shielded(simulation, (struct request){open_run, .may_write = true, .arguments = arguments});
}

void wd_simulation_close(wd_simulation *simulation) {
    if (!simulation)
        return;
    const struct write_signals signals = write_signals_hold(true);
    if (simulation->run)
        output_abandon(&simulation->run->output);
    write_signals_release(&signals);
    if (simulation->is_wrecked) {
        free(simulation);
        return;
    }
    run_free(simulation->run);
    flattener_free(&simulation->flattener);
    taps_free(simulation->taps);
    outbox_free(&simulation->outbox);
    job_free(&simulation->job);
    model_config_free(&simulation->options.model);
    free((void *)simulation->arguments);
    pool_free(&simulation->texts);
    bytes_free(&simulation->refusal);
    bytes_free(&simulation->summary);
    free(simulation);
}

const char *wd_simulation_error(wd_simulation *simulation) {
    if (simulation->is_wrecked)
        return "out of memory: the system refused to give more";
    return bytes_text(simulation->course == BROKEN ? &simulation->job.problem : &simulation->refusal);
}

wd_time wd_simulation_ticks(const wd_simulation *simulation, double units) {
    const double ticks = model_of(simulation) ? units * model_of(simulation)->scale.per_unit : NAN;
    return fabs(ticks) < 0x1p63 ? llround(ticks) : ticks > 0 ? WD_NEVER : -WD_NEVER;
}

double wd_simulation_units(const wd_simulation *simulation, wd_time ticks) {
    return ticks == WD_NEVER      ? INFINITY
           : model_of(simulation) ? (double)ticks / model_of(simulation)->scale.per_unit
                                  : NAN;
}

wd_time wd_simulation_now(const wd_simulation *simulation) {
    return simulation->now;
}

wd_time wd_simulation_next_time(const wd_simulation *simulation) {
    return simulation->course == GOING && simulation->next < model_of(simulation)->until ? simulation->next : WD_NEVER;
}

/* Leaves the paths from the port in the flattener. */
static wd_status find_receivers(wd_simulation *simulation, const char *name, uint32_t index) {
    const struct ports *ports = &model_of(simulation)->root->interface.inputs;
    struct flattener *flattener = &simulation->flattener;
    uint32_t port = 0;
    while (port < ports->count && strcmp(ports->items[port].name, name) != 0)
        port++;
    if (port == ports->count)
        return refuse(simulation, "the root has no input port \"%s\"", name);
    if (index != 0 && !ports->items[port].is_array)
        return refuse(simulation, "the port %s is not an array, so its index is 0, not %u", name, index);
    flattener->problem.count = 0;
    if (!flatten_root_input(flattener, port, index))
        return refuse(simulation, "%s", bytes_text(&flattener->problem));
    if (flattener->paths.count == 0 && ports->items[port].is_array)
        return refuse(simulation, "address out of range: %s[%u] leads to no receiver", name, index);
    simulation->calls = hash_mix(simulation->calls, (uint64_t)port << 32 | index);
    sort_items(flattener->paths.items, flattener->paths.count, sizeof *flattener->paths.items, coupling_paths_compare);
    return WD_OK;
}

static wd_status inject(wd_simulation *simulation, const struct request *request) {
    const wd_time time = request->time;
    const void *data = request->message.data;
    const size_t size = request->message.size;
    if (find_receivers(simulation, request->port, request->message.index) != WD_OK)
        return WD_REFUSED;
    const struct coupling_path *paths = simulation->flattener.paths.items;
    const size_t count = simulation->flattener.paths.count;
    for (size_t i = 0; i < count; i++)
        if (ticks_add(time, paths[i].delay) == WD_NEVER)
            return refuse(simulation, "time overflow: the input would arrive beyond 63 bits of ticks");
    for (size_t i = 0; i < count; i++) {
        lp_inject(simulation->run->lp, time + paths[i].delay, simulation->injected++, paths[i].place,
                  &(wd_message){paths[i].port, paths[i].slot, data, size});
        simulation->next = MIN(simulation->next, time + paths[i].delay);
    }
    simulation->calls = hash_mix(hash_mix(simulation->calls, (uint64_t)time), size ? hash_bytes(data, size) : 0);
    return WD_OK;
}

wd_status wd_simulation_inject(wd_simulation *simulation, wd_time time, const char *port, uint32_t index,
                               const void *data, size_t size) {
    if (simulation->course == BROKEN)
        return WD_FAILED;
    if (simulation->course != GOING)
        return refuse(simulation, "the simulation has ended, and takes no more inputs");
    if (time < simulation->now)
        return refuse_past(simulation, time);
    if (size > WD_MAX_MESSAGE_SIZE)
        return refuse(simulation, "a message of %zu bytes is above the limit of %zu MiB", size,
                      WD_MAX_MESSAGE_SIZE >> 20);
    return serve_shielded(simulation, (struct request){inject, .time = time, .port = port ? port : "",
                                                       .message = {0, index, data, size}});
}

static wd_status advance(wd_simulation *simulation, const struct request *request) {
    return simulate_until(simulation, request->time);
}

wd_status wd_simulation_advance(wd_simulation *simulation, wd_time until) {
    if (simulation->course == BROKEN)
        return WD_FAILED;
    if (simulation->course == GOING && !calls_agree(simulation, until))
        return fail(simulation);
    if (simulation->course == GOING && until < simulation->now)
        return refuse_past(simulation, until);
    outbox_deliver(&simulation->outbox, NULL, 0);
    if (simulation->course != GOING)
        return WD_ENDED;
    /* Holding signals takes system calls, which short steps would feel. */
    const bool may_write = simulation->options.run.trace.file || simulation->options.run.out;
    return serve_shielded(simulation,
                          (struct request){advance, may_write, .time = MIN(until, model_of(simulation)->until)});
}

const wd_output *wd_simulation_outputs(const wd_simulation *simulation, size_t *count) {
    *count = simulation->outbox.arrived.count;
    return simulation->outbox.arrived.items;
}

static wd_status finish(wd_simulation *simulation, const struct request *request) {
    if (!run_conclude(simulation->run))
        return fail(simulation);
    (simulation->options.json ? summary_print_json : summary_print)(&simulation->run->summary, &simulation->summary);
    world_broadcast(&simulation->job.world, 0, &simulation->summary);
    simulation->course = FINISHED;
    return WD_OK;
}

wd_status wd_simulation_finish(wd_simulation *simulation) {
    if (simulation->course == BROKEN || simulation->course == FINISHED)
        return simulation->course == BROKEN ? WD_FAILED : WD_OK;
    return serve_shielded(simulation, (struct request){finish, .may_write = true});
}

const char *wd_simulation_summary(wd_simulation *simulation) {
    return bytes_text(&simulation->summary);
}

uint64_t wd_simulation_digest(const wd_simulation *simulation) {
    return simulation->run ? simulation->run->summary.digest : 0;
}

wd_results *wd_simulation_results(wd_simulation *simulation) {
    const bool has_them = simulation->course == FINISHED && simulation->job.world.rank == 0;
    return has_them ? &simulation->run->output.results : NULL;
}
