#include "stepping/stepper.h"

#include "checkpoint/checkpoint.h"
#include "checkpoint/folder.h"
#include "stepping/lookahead.h"
#include "stepping/notes.h"
#include "stepping/taps.h"

#include <assert.h>
#include <unistd.h>

/* ---- Orders from the first rank to its followers ---- */

enum order_kind { ORDER_INJECT, ORDER_ADVANCE, ORDER_SAVE, ORDER_RESTORE, ORDER_FINISH, ORDER_LEAVE };

/* Followed by a message's data, or by a folder's name with its zero. */
struct order {
    enum order_kind kind;
    uint32_t port, index;
    wd_time time;
    size_t size;
};

/* Inputs wait for the next order that needs all ranks. On a follower, and with no leader, this does nothing. */
static void give_order(struct stepper *stepper, struct order order, const void *data) {
    const struct world *world = &stepper->job->world;
    if (!stepper->is_led || world->rank != 0 || world->ranks == 1)
        return;
    bytes_append(&stepper->orders, &order, sizeof order);
    if (data)
        bytes_append(&stepper->orders, data, order.size);
    if (order.kind == ORDER_INJECT)
        return;
    world_wake(world, 1);
    world_broadcast(world, 0, &stepper->orders);
    stepper->orders.count = 0;
}

static void obey(struct stepper *stepper, const struct order *order, const char *data) {
    switch (order->kind) {
    case ORDER_INJECT:
        stepper_inject(stepper, order->time, &(wd_message){order->port, order->index, data, order->size});
        break;
    case ORDER_ADVANCE:
        stepper_advance(stepper, order->time);
        break;
    case ORDER_SAVE:
        stepper_save(stepper, data);
        break;
    case ORDER_RESTORE:
        stepper_restore(stepper, data);
        break;
    case ORDER_FINISH:
        stepper_finish(stepper);
        break;
    case ORDER_LEAVE:
        stepper->course = STEPPER_BROKEN;
        break;
    }
}

bool stepper_lead(struct stepper *stepper) {
    const struct world *world = &stepper->job->world;
    stepper->is_led = true;
    while (world->rank != 0 && stepper_is_open(stepper)) {
        /* The leader may be away for long, and a rank that waits inside MPI keeps its core busy. */
        world_sleep(world, (struct sleeper){0});
        world_broadcast(world, 0, &stepper->orders);
        struct order order;
        for (size_t offset = 0; offset < stepper->orders.count; offset += sizeof order + order.size) {
            memcpy(&order, stepper->orders.items + offset, sizeof order);
            obey(stepper, &order, stepper->orders.items + offset + sizeof order);
        }
    }
    return world->rank == 0;
}

/* ---- Stepping ---- */

wd_status stepper_refuse(struct stepper *stepper, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    stepper->refusal.count = 0;
    bytes_vprintf(&stepper->refusal, format, arguments);
    va_end(arguments);
    return WD_REFUSED;
}

static wd_status fail(struct stepper *stepper) {
    stepper->course = STEPPER_BROKEN;
    return WD_FAILED;
}

static wd_status simulate_until(struct stepper *stepper, wd_time until) {
    struct run *run = stepper->run;
    const enum run_state state = run_advance(run, until);
    if (state == RUN_FAILED) {
        run_conclude(run);
        return fail(stepper);
    }
    if (run->has_root_outputs)
        outbox_take_in(&stepper->outbox, stepper->is_led ? NULL : &stepper->job->world);
    stepper->has_stopped = state == RUN_STOPPED;
    stepper->now = stepper->has_stopped ? run_totals(run).last_transition : until;
    stepper->next_event = run->next_event;
    stepper->course = stepper->has_stopped || until == stepper->job->model->until ? STEPPER_ENDED : STEPPER_GOING;
    return stepper->course == STEPPER_ENDED ? WD_ENDED : WD_OK;
}

wd_status stepper_advance(struct stepper *stepper, wd_time until) {
    assert(stepper->course == STEPPER_GOING && until >= stepper->now);
    give_order(stepper, (struct order){ORDER_ADVANCE, .time = until}, NULL);
    return simulate_until(stepper, MIN(until, stepper->job->model->until));
}

/* Leaves the paths from the port in the flattener. */
static wd_status find_receivers(struct stepper *stepper, const wd_message *message) {
    const struct port *port = &stepper->job->model->root->interface.inputs.items[message->port];
    struct flattener *flattener = &stepper->flattener;
    if (message->index != 0 && !port->is_array)
        return stepper_refuse(stepper, "the port %s is not an array, so its index is 0, not %u", port->name,
                              message->index);
    flattener->problem.count = 0;
    if (!flatten_root_input(flattener, message->port, message->index))
        return stepper_refuse(stepper, "%s", bytes_text(&flattener->problem));
    if (flattener->paths.count == 0 && port->is_array)
        return stepper_refuse(stepper, "address out of range: %s[%u] leads to no receiver", port->name, message->index);
    sort_items(flattener->paths.items, flattener->paths.count, sizeof *flattener->paths.items, coupling_paths_compare);
    return WD_OK;
}

wd_status stepper_inject(struct stepper *stepper, wd_time time, const wd_message *message) {
    assert(stepper->course == STEPPER_GOING && ticks_add(time, stepper->input_delay) >= stepper->now);
    if (find_receivers(stepper, message) != WD_OK)
        return WD_REFUSED;
    const struct coupling_path *paths = stepper->flattener.paths.items;
    const size_t count = stepper->flattener.paths.count;
    for (size_t i = 0; i < count; i++)
        if (ticks_add(time, paths[i].delay) == WD_NEVER)
            return stepper_refuse(stepper, "time overflow: the input would arrive beyond 63 bits of ticks");
    give_order(stepper, (struct order){ORDER_INJECT, message->port, message->index, time, message->size},
               message->data);
    for (size_t i = 0; i < count; i++) {
        lp_inject(stepper->run->lp, time + paths[i].delay, stepper->injected++, paths[i].place,
                  &(wd_message){paths[i].port, paths[i].slot, message->data, message->size});
        stepper->next_event = MIN(stepper->next_event, time + paths[i].delay);
    }
    return WD_OK;
}

/* ---- Opening, saving and ending ---- */

static bool is_own_folder(const struct stepper *stepper, const char *folder) {
    const bytes *folders = &stepper->own_folders;
    for (size_t offset = 0; offset < folders->count; offset += strlen(folders->items + offset) + 1)
        if (strcmp(folders->items + offset, folder) == 0 || is_same_file(folders->items + offset, folder))
            return true;
    return false;
}

static void adopt_folder(struct stepper *stepper, const char *folder) {
    if (!is_own_folder(stepper, folder))
        bytes_append(&stepper->own_folders, folder, strlen(folder) + 1);
}

static wd_status start_run(struct stepper *stepper, const char *resumed_folder) {
    struct job *job = stepper->job;
    struct run_config config = stepper->config;
    config.checkpoint.resume = resumed_folder;
    stepper->run = run_open(job, &config);
    if (!stepper->run)
        return fail(stepper);
    if (resumed_folder && !stepper_read_notes(stepper, &stepper->run->checkpointing.resumed)) {
        job_fail(job, STATUS_BAD_INPUT, "the checkpoint in %s is damaged: its host's state makes no sense",
                 resumed_folder);
        return fail(stepper);
    }
    if (stepper->now > job->model->until) {
        job_fail(job, STATUS_BAD_INPUT, "the checkpoint in %s has got to time ", resumed_folder);
        ticks_print(&job->model->scale, stepper->now, &job->problem);
        bytes_append_text(&job->problem, ": give a later --until");
        return fail(stepper);
    }
    /* A branch must not replace the checkpoint that it starts from. */
    if (resumed_folder && !job->request.is_branch)
        adopt_folder(stepper, resumed_folder);
    return simulate_until(stepper, stepper->now) == WD_FAILED ? WD_FAILED : WD_OK;
}

bool stepper_open(struct stepper *stepper, struct job *job, const struct run_config *config) {
    stepper->job = job;
    stepper->flattener = flattener_new(job->model);
    stepper->taps = taps_new(job->model);
    stepper->inputs = claims_copy(&job->files);
    outbox_init(&stepper->outbox);
    stepper->config = *config;
    stepper->config.observers[0] = taps_observer(stepper->taps);
    stepper->config.root_outputs = &stepper->outbox.sink;
    stepper->config.is_stepped = true;
    if (start_run(stepper, config->checkpoint.resume) != WD_OK)
        return false;
    int64_t negated_delay = -taps_least_delay(stepper->taps);
    world_max(&job->world, &negated_delay, 1);
    stepper->output_delay = -negated_delay;
    stepper->input_delay = least_input_delay(job->model);
    return true;
}

/* The job can go on after a problem that has changed nothing. */
static wd_status refuse_for_problem(struct stepper *stepper) {
    stepper_refuse(stepper, "%s", bytes_text(&stepper->job->problem));
    stepper->job->problem.count = 0;
    stepper->job->status = STATUS_DONE;
    return WD_REFUSED;
}

/* Collective. Whether the first rank can read a checkpoint in the folder. */
static bool holds_checkpoint(const struct stepper *stepper, const char *folder) {
    const struct world *world = &stepper->job->world;
    bytes path = {0};
    int64_t is_there = world->rank == 0 && access(checkpoint_path(folder, &path), R_OK) == 0;
    bytes_free(&path);
    world_max(world, &is_there, 1);
    return is_there;
}

wd_status stepper_save(struct stepper *stepper, const char *folder) {
    assert(stepper_is_open(stepper) && stepper->config.checkpoint.on_request);
    if (stepper->has_stopped)
        return stepper_refuse(stepper, "the model has stopped itself, so there is no run to go on with");
    give_order(stepper, (struct order){ORDER_SAVE, .size = strlen(folder) + 1}, folder);
    struct run *run = stepper->run;
    int64_t may_replace = stepper->job->world.rank == 0 && is_own_folder(stepper, folder);
    world_max(&stepper->job->world, &may_replace, 1);
    if (!may_replace && holds_checkpoint(stepper, folder))
        return stepper_refuse(stepper, "%s holds another run's checkpoint; choose another folder", folder);
    bytes notes = {0};
    stepper_write_notes(stepper, &notes);
    const bool is_saved = checkpointing_save(&run->checkpointing, run->config, folder, may_replace, &notes, run->lp);
    bytes_free(&notes);
    if (!is_saved)
        return refuse_for_problem(stepper);
    adopt_folder(stepper, folder);
    return WD_OK;
}

static void end_run(struct stepper *stepper) {
    run_free(stepper->run);
    stepper->run = NULL;
    outbox_free(&stepper->outbox);
    stepper->outbox = (struct outbox){stepper->outbox.sink, stepper->outbox.delays_all};
}

wd_status stepper_restore(struct stepper *stepper, const char *folder) {
    assert(stepper_is_open(stepper));
    give_order(stepper, (struct order){ORDER_RESTORE, .size = strlen(folder) + 1}, folder);
    struct job *job = stepper->job;
    if (!holds_checkpoint(stepper, folder))
        return stepper_refuse(stepper, "there is no checkpoint to read in %s", folder);
    struct manifest manifest = {0};
    const bool is_readable = checkpoint_read_manifest(&job->world, folder, &manifest, &job->problem);
    manifest_free(&manifest);
    if (!is_readable)
        return refuse_for_problem(stepper);
    end_run(stepper);
    /* The new run claims the same outputs. */
    claims_free(&job->files);
    job->files = claims_copy(&stepper->inputs);
    return start_run(stepper, folder);
}

wd_status stepper_finish(struct stepper *stepper) {
    assert(stepper_is_open(stepper));
    give_order(stepper, (struct order){ORDER_FINISH}, NULL);
    if (!run_conclude(stepper->run))
        return fail(stepper);
    stepper->course = STEPPER_FINISHED;
    return WD_OK;
}

void stepper_close(struct stepper *stepper) {
    if (!stepper->job)
        return;
    if (stepper_is_open(stepper))
        give_order(stepper, (struct order){ORDER_LEAVE}, NULL);
    end_run(stepper);
    flattener_free(&stepper->flattener);
    taps_free(stepper->taps);
    claims_free(&stepper->inputs);
    bytes_free(&stepper->own_folders);
    bytes_free(&stepper->orders);
    bytes_free(&stepper->refusal);
}
