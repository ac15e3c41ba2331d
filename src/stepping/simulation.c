/* The public face of a stepper. It checks a host's calls, and keeps any failure from ending the host's process. */
#include "base/hash.h"
#include "model/port_types.h"
#include "options/run_options.h"
#include "run/mishaps.h"
#include "run/resumption.h"
#include "stepping/lookahead.h"
#include "stepping/shield.h"
#include "stepping/stepper.h"

#include <math.h>

struct wd_simulation {
    struct job job;
    const char **arguments; /* a copy of the host's, which the options point into */
    struct pool texts;
    struct run_options options;
    struct resumption resumption;
    struct stepper stepper;

    bool is_wrecked; /* broken by memory that the system refused, in the middle of some change */
    uint64_t calls;  /* a hash of the host's, which must agree among the ranks */
    bytes summary;
    VECTOR(wd_port) ports; /* the inputs, and then the outputs */
    bool knows_lookahead;
    wd_time lookahead;
};

static const struct model *model_of(const wd_simulation *simulation) {
    return simulation->job.model;
}

static wd_status refuse_past(wd_simulation *simulation, wd_time time) {
    struct stepper *stepper = &simulation->stepper;
    stepper_refuse(stepper, "time %s", time < 0 ? "-" : "");
    ticks_print(&model_of(simulation)->scale, time < 0 ? -MAX(time, -WD_NEVER) : time, &stepper->refusal);
    bytes_append_text(&stepper->refusal, " is in the committed past: the simulation has reached ");
    ticks_print(&model_of(simulation)->scale, stepper->now, &stepper->refusal);
    return WD_REFUSED;
}

/* ---- Serving a call ---- */

/* One of the host's calls, with whichever arguments it has. */
struct request {
    wd_status (*serve)(wd_simulation *simulation, const struct request *request);
    bool may_write;
    const char *const *arguments;
    wd_time time;
    const char *folder;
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
    simulation->stepper.course = STEPPER_BROKEN;
    return WD_FAILED;
}

/* The calls that wait for the other ranks. */
enum call_kind { CALL_OPEN, CALL_ADVANCE, CALL_ADVANCE_TO_OUTPUT, CALL_SAVE, CALL_RESTORE, CALL_LEAD };

/* Ranks that had been told different things would give a wrong result, or wait for ever. */
static bool calls_agree(wd_simulation *simulation, enum call_kind kind, uint64_t argument) {
    if (simulation->stepper.is_led)
        return true;
    const int64_t calls = (int64_t)hash_mix(simulation->calls + kind, argument);
    int64_t extremes[] = {calls, ~calls};
    world_max(&simulation->job.world, extremes, LENGTH(extremes));
    if (extremes[0] == ~extremes[1])
        return true;
    simulation->stepper.course = STEPPER_BROKEN;
    return job_fail(&simulation->job, STATUS_FAILED,
                    "the ranks were given different arguments, inputs or times; all must make the same calls");
}

/* ---- Opening and closing ---- */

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
    struct run_options *options = &simulation->options;
    const struct arguments arguments = {"run", "the arguments of wd_simulation_open", simulation->arguments};
    if (run_options_read(job, arguments, CHECKPOINTS_READ, NULL, options))
        return resumption_complete(&simulation->resumption, job, &options->model, &options->run) &&
               job_load(job, &options->model) && resumption_check_trunk(job, &options->model, &options->run);
    if (job->problem.count == 0)
        bytes_append_text(&job->problem, "an option is unknown or lacks its value; stderr says which");
    return false;
}

static void list_ports(wd_simulation *simulation, const struct ports *ports) {
    for (const struct port *port = ports->items; port < ports->items + ports->count; port++)
        VECTOR_PUSH(simulation->ports) = (wd_port){port->name, port->is_array, port->type};
}

static wd_status open_run(wd_simulation *simulation, const struct request *request) {
    keep_arguments(simulation, request->arguments);
    if (!calls_agree(simulation, CALL_OPEN, 0) || !load(simulation))
        return WD_FAILED;
    list_ports(simulation, &model_of(simulation)->root->interface.inputs);
    list_ports(simulation, &model_of(simulation)->root->interface.outputs);
    simulation->options.run.checkpoint.on_request = true;
    return stepper_open(&simulation->stepper, &simulation->job, &simulation->options.run) ? WD_OK : WD_FAILED;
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
    if (simulation->stepper.run)
        output_abandon(&simulation->stepper.run->output);
    write_signals_release(&signals);
    if (simulation->is_wrecked) {
        free(simulation);
        return;
    }
    stepper_close(&simulation->stepper);
    job_free(&simulation->job);
    resumption_free(&simulation->resumption);
    model_config_free(&simulation->options.model);
    free((void *)simulation->arguments);
    free(simulation->ports.items);
    pool_free(&simulation->texts);
    bytes_free(&simulation->summary);
    free(simulation);
}

const char *wd_simulation_error(wd_simulation *simulation) {
    if (simulation->is_wrecked)
        return "out of memory: the system refused to give more";
    const bool is_broken = simulation->stepper.course == STEPPER_BROKEN;
    return bytes_text(is_broken ? &simulation->job.problem : &simulation->stepper.refusal);
}

/* ---- What the model is like ---- */

const wd_port *wd_simulation_input_ports(const wd_simulation *simulation, size_t *count) {
    *count = simulation->ports.count > 0 ? model_of(simulation)->root->interface.inputs.count : 0;
    return simulation->ports.items;
}

const wd_port *wd_simulation_output_ports(const wd_simulation *simulation, size_t *count) {
    size_t inputs = 0;
    const wd_port *ports = wd_simulation_input_ports(simulation, &inputs);
    *count = simulation->ports.count - inputs;
    return *count > 0 ? ports + inputs : NULL;
}

static wd_status find_lookahead(wd_simulation *simulation, const struct request *request) {
    simulation->lookahead = least_delay_through(model_of(simulation), simulation->stepper.output_delay);
    simulation->knows_lookahead = true;
    return WD_OK;
}

wd_time wd_simulation_lookahead(wd_simulation *simulation) {
    if (!simulation->knows_lookahead && simulation->stepper.course != STEPPER_BROKEN)
        serve_shielded(simulation, (struct request){find_lookahead});
    return simulation->lookahead;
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

/* ---- Inputs, time and outputs ---- */

wd_time wd_simulation_now(const wd_simulation *simulation) {
    return simulation->stepper.now;
}

wd_time wd_simulation_next_time(const wd_simulation *simulation) {
    const struct stepper *stepper = &simulation->stepper;
    const wd_time next = MIN(stepper->next_event, outbox_next_tick(&stepper->outbox));
    return stepper->course == STEPPER_GOING && next < model_of(simulation)->until ? next : WD_NEVER;
}

/* The padding between fields may differ among the ranks, and means nothing. */
static uint64_t hash_payload(const wd_port_type *type, const wd_message *message) {
    if (!type || !type->fields)
        return message->size ? hash_bytes(message->data, message->size) : 0;
    uint64_t hash = 0;
    for (const wd_field *field = type->fields; field->name; field++)
        hash = hash_mix(hash, hash_bytes((const char *)message->data + field->offset, field_size(field)));
    return hash;
}

static wd_status inject(wd_simulation *simulation, const struct request *request) {
    struct stepper *stepper = &simulation->stepper;
    const wd_message *message = &request->message;
    const struct port *port = &model_of(simulation)->root->interface.inputs.items[message->port];
    bytes misfit = {0};
    if (!port_type_admits(port->type, &model_of(simulation)->scale, message->data, message->size, &misfit)) {
        stepper_refuse(stepper, "the message does not fit the port %s: %s", port->name, bytes_text(&misfit));
        bytes_free(&misfit);
        return WD_REFUSED;
    }
    if (stepper_inject(stepper, request->time, message) != WD_OK)
        return WD_REFUSED;
    simulation->calls = hash_mix(simulation->calls, (uint64_t)message->port << 32 | message->index);
    simulation->calls = hash_mix(simulation->calls, (uint64_t)request->time);
    simulation->calls = hash_mix(simulation->calls, hash_payload(port->type, message));
    return WD_OK;
}

wd_status wd_simulation_inject(wd_simulation *simulation, wd_time time, const char *port, uint32_t index,
                               const void *data, size_t size) {
    struct stepper *stepper = &simulation->stepper;
    if (stepper->course == STEPPER_BROKEN)
        return WD_FAILED;
    if (stepper->course != STEPPER_GOING)
        return stepper_refuse(stepper, "the simulation has ended, and takes no more inputs");
    if (time < stepper->now)
        return refuse_past(simulation, time);
    const struct ports *ports = &model_of(simulation)->root->interface.inputs;
    const uint32_t number = ports_find(ports, port ? port : "");
    if (number == ports->count)
        return stepper_refuse(stepper, "the root has no input port \"%s\"", port ? port : "");
    return serve_shielded(simulation, (struct request){inject, .time = time, .message = {number, index, data, size}});
}

static wd_status show_outputs(wd_simulation *simulation, wd_status status) {
    struct stepper *stepper = &simulation->stepper;
    /* The instant of a stop has happened, and so have its outputs. */
    if (status != WD_FAILED)
        outbox_deliver(&stepper->outbox, &model_of(simulation)->root->interface.outputs,
                       stepper->now + stepper->has_stopped);
    return status;
}

static wd_status advance(wd_simulation *simulation, const struct request *request) {
    return show_outputs(simulation, stepper_advance(&simulation->stepper, request->time));
}

/* Nothing can be undone once it is committed, so each step ends with the first instant that could have an output. */
static wd_status advance_to_output(wd_simulation *simulation, const struct request *request) {
    struct stepper *stepper = &simulation->stepper;
    wd_status status = WD_OK;
    do {
        const wd_time earliest =
            MIN(ticks_add(stepper->next_event, stepper->output_delay), outbox_next_tick(&stepper->outbox));
        status = stepper_advance(stepper, MIN(request->time, ticks_add(earliest, 1)));
    } while (status == WD_OK && stepper->now < request->time && outbox_next_tick(&stepper->outbox) >= stepper->now);
    return show_outputs(simulation, status);
}

static wd_status request_advance(wd_simulation *simulation, enum call_kind kind, wd_time until) {
    struct stepper *stepper = &simulation->stepper;
    if (stepper->course == STEPPER_BROKEN)
        return WD_FAILED;
    if (stepper->course == STEPPER_GOING && !calls_agree(simulation, kind, (uint64_t)until))
        return WD_FAILED;
    if (stepper->course == STEPPER_GOING && until < stepper->now)
        return refuse_past(simulation, until);
    outbox_deliver(&stepper->outbox, NULL, 0);
    if (stepper->course != STEPPER_GOING)
        return WD_ENDED;
    /* Holding signals takes system calls, which short steps would feel. */
    const bool may_write = simulation->options.run.trace.file || simulation->options.run.out;
    return serve_shielded(
        simulation, (struct request){kind == CALL_ADVANCE ? advance : advance_to_output, may_write, .time = until});
}

wd_status wd_simulation_advance(wd_simulation *simulation, wd_time until) {
    return request_advance(simulation, CALL_ADVANCE, until);
}

wd_status wd_simulation_advance_to_output(wd_simulation *simulation, wd_time until) {
    return request_advance(simulation, CALL_ADVANCE_TO_OUTPUT, until);
}

const wd_output *wd_simulation_outputs(const wd_simulation *simulation, size_t *count) {
    *count = simulation->stepper.outbox.arrived.count;
    return simulation->stepper.outbox.arrived.items;
}

/* ---- Saving and restoring ---- */

static wd_status save(wd_simulation *simulation, const struct request *request) {
    return stepper_save(&simulation->stepper, request->folder);
}

static wd_status restore(wd_simulation *simulation, const struct request *request) {
    return stepper_restore(&simulation->stepper, request->folder);
}

static wd_status request_checkpoint(wd_simulation *simulation, enum call_kind kind, const char *folder) {
    struct stepper *stepper = &simulation->stepper;
    if (stepper->course == STEPPER_FINISHED)
        return stepper_refuse(stepper, "the simulation has finished");
    if (stepper->course == STEPPER_BROKEN || !calls_agree(simulation, kind, hash_mix_text(0, folder)))
        return WD_FAILED;
    if (!folder || !folder[0])
        return stepper_refuse(stepper, "a checkpoint needs the name of a folder");
    return serve_shielded(simulation,
                          (struct request){kind == CALL_SAVE ? save : restore, .may_write = true, .folder = folder});
}

wd_status wd_simulation_save(wd_simulation *simulation, const char *folder) {
    return request_checkpoint(simulation, CALL_SAVE, folder);
}

wd_status wd_simulation_restore(wd_simulation *simulation, const char *folder) {
    return request_checkpoint(simulation, CALL_RESTORE, folder);
}

/* ---- Leading and finishing ---- */

/* Collective. */
static wd_status share_summary(wd_simulation *simulation) {
    if (simulation->stepper.course != STEPPER_FINISHED)
        return WD_FAILED;
    const struct summary *summary = &simulation->stepper.run->summary;
    (simulation->options.json ? summary_print_json : summary_print)(summary, &simulation->summary);
    world_broadcast(&simulation->job.world, 0, &simulation->summary);
    return WD_OK;
}

static wd_status lead_or_follow(wd_simulation *simulation, const struct request *request) {
    if (stepper_lead(&simulation->stepper))
        return WD_OK;
    if (simulation->stepper.course == STEPPER_BROKEN && simulation->job.problem.count == 0)
        job_fail(&simulation->job, STATUS_FAILED, "the first rank has closed the simulation");
    return share_summary(simulation);
}

bool wd_simulation_lead(wd_simulation *simulation) {
    if (stepper_is_open(&simulation->stepper) && calls_agree(simulation, CALL_LEAD, 0))
        serve_shielded(simulation, (struct request){lead_or_follow, .may_write = true});
    return simulation->job.world.rank == 0;
}

static wd_status finish(wd_simulation *simulation, const struct request *request) {
    stepper_finish(&simulation->stepper);
    return share_summary(simulation);
}

wd_status wd_simulation_finish(wd_simulation *simulation) {
    if (!stepper_is_open(&simulation->stepper))
        return simulation->stepper.course == STEPPER_BROKEN ? WD_FAILED : WD_OK;
    return serve_shielded(simulation, (struct request){finish, .may_write = true});
}

const char *wd_simulation_summary(wd_simulation *simulation) {
    return bytes_text(&simulation->summary);
}

uint64_t wd_simulation_digest(const wd_simulation *simulation) {
    return simulation->stepper.run ? simulation->stepper.run->summary.digest : 0;
}

wd_results *wd_simulation_results(wd_simulation *simulation) {
    const bool has_them = simulation->stepper.course == STEPPER_FINISHED && simulation->job.world.rank == 0;
    return has_them ? &simulation->stepper.run->output.results : NULL;
}
