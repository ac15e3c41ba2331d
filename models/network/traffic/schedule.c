/* One host's part in running a schedule. */
#include "network/traffic/schedule.h"

#include <assert.h>

/* An item of the agenda. */
struct step {
    enum { STEP_SIGNAL, STEP_START, STEP_END } kind;
    signal_target target;
};

struct runner {
    wd_context *ctx;
    struct progress *progress;
    const struct schedule *schedule;
};

/* The position of the first wire that is not before this one. */
static uint32_t find_wire(const struct schedule *schedule, struct signal_wire wanted) {
    uint32_t low = 0;
    for (uint32_t high = schedule->wire_count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        const struct signal_wire *wire = &schedule->wires[middle];
        if (wire->from < wanted.from || (wire->from == wanted.from && wire->to < wanted.to))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t schedule_wire_end(const struct schedule *schedule, uint32_t host, uint32_t wire) {
    const size_t position = (size_t)find_wire(schedule, (struct signal_wire){host, 0}) + wire;
    if (position >= schedule->wire_count || schedule->wires[position].from != host)
        return NO_NODE;
    return schedule->wires[position].to;
}

static void plan(wd_context *ctx, struct progress *progress, wd_time time, struct step step) {
    wd_heap_push(ctx, &progress->agenda, time, &step, sizeof step);
}

void progress_signal(wd_context *ctx, struct progress *progress, signal_target target) {
    if (target != NO_TARGET)
        plan(ctx, progress, wd_now(ctx), (struct step){STEP_SIGNAL, target});
}

void progress_init(wd_context *ctx, struct progress *progress, const struct flows *flows, uint32_t host) {
    const struct schedule *schedule = &flows->schedule;
    progress->host = host;
    uint32_t low = 0;
    for (uint32_t high = schedule->first_task_count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (schedule->tasks[schedule->first_tasks[middle]].host < host)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < schedule->first_task_count && schedule->tasks[schedule->first_tasks[low]].host == host; low++)
        progress_signal(ctx, progress, task_target(schedule->first_tasks[low]));
}

static void signal_targets(const struct runner *runner, uint32_t task, uint32_t first, uint32_t end) {
    const signal_target *targets = runner->schedule->targets + runner->schedule->tasks[task].first_target;
    for (uint32_t i = first; i < end; i++)
        progress_signal(runner->ctx, runner->progress, targets[i]);
}

static void end_task(const struct runner *runner, uint32_t task) {
    runner->progress->last_task = wd_now(runner->ctx);
    signal_targets(runner, task, runner->schedule->tasks[task].start_targets,
                   task_target_count(runner->schedule, task));
}

static void start_task(const struct runner *runner, uint32_t task) {
    if (runner->schedule->tasks[task].kind == TASK_SEND)
        order_note_send(runner->ctx, &runner->progress->order, runner->schedule, task_target(task + 1));
    signal_targets(runner, task, 0, runner->schedule->tasks[task].start_targets);
    if (runner->schedule->tasks[task].kind == TASK_RECEIVE &&
        mailbox_receive(runner->ctx, &runner->progress->mailbox, runner->schedule, task))
        end_task(runner, task);
}

/* A processor serves its tasks in the order in which they became ready. */
static void queue_for_processor(const struct runner *runner, uint32_t number) {
    wd_context *ctx = runner->ctx;
    const struct task *task = &runner->schedule->tasks[number];
    const wd_time *busy_until = wd_map_find(ctx, &runner->progress->busy_until, task->processor);
    const wd_time start = busy_until && *busy_until > wd_now(ctx) ? *busy_until : wd_now(ctx);
    plan(ctx, runner->progress, start, (struct step){STEP_START, task_target(number)});
    if (task->kind != TASK_COMPUTE)
        return;
    if (task->duration >= WD_NEVER - start)
        wd_fail(ctx, "the schedule's computations go on beyond the greatest time");
    const wd_time end = start + task->duration;
    *(wd_time *)wd_map_edit(ctx, &runner->progress->busy_until, task->processor, sizeof end) = end;
    plan(ctx, runner->progress, end, (struct step){STEP_END, task_target(number)});
}

/* Returns how many signals the task had had before. */
static uint32_t count_signal(const struct runner *runner, uint32_t task) {
    uint32_t *signals = wd_map_edit(runner->ctx, &runner->progress->signals, task, sizeof *signals);
    return (*signals)++;
}

/* Only a barrier can have more signals than it needs, so only its count must be kept after the last. */
static bool is_ready(const struct runner *runner, uint32_t number) {
    const struct task *task = &runner->schedule->tasks[number];
    if (task->kind == TASK_BARRIER)
        return count_signal(runner, number) + 1 == task->needed;
    if (task->needed <= 1)
        return true;
    if (count_signal(runner, number) + 1 < task->needed)
        return false;
    wd_map_remove(runner->ctx, &runner->progress->signals, number);
    return true;
}

static void take_arrival(const struct runner *runner, signal_target message) {
    struct progress *progress = runner->progress;
    if (!order_admits(runner->ctx, &progress->order, message))
        return;
    for (; message != NO_TARGET; message = order_pass(runner->ctx, &progress->order, message)) {
        uint32_t receive = 0;
        if (mailbox_deliver(runner->ctx, &progress->mailbox, runner->schedule, target_number(message), &receive))
            end_task(runner, receive);
    }
}

static void signal_task(const struct runner *runner, uint32_t task) {
    const enum task_kind kind = runner->schedule->tasks[task].kind;
    if (kind == TASK_DEALER) {
        const uint32_t next = count_signal(runner, task);
        if (next < task_target_count(runner->schedule, task))
            signal_targets(runner, task, next, next + 1);
    } else if (kind == TASK_ARRIVAL) {
        take_arrival(runner, task_target(task));
    } else if (is_ready(runner, task)) {
        if (kind == TASK_JOIN || kind == TASK_BARRIER)
            end_task(runner, task);
        else
            queue_for_processor(runner, task);
    }
}

static uint32_t wire_number(const struct schedule *schedule, uint32_t from, uint32_t to) {
    const uint32_t wire =
        find_wire(schedule, (struct signal_wire){from, to}) - find_wire(schedule, (struct signal_wire){from, 0});
    assert(schedule_wire_end(schedule, from, wire) == to);
    return wire;
}

bool progress_next_errand(wd_context *ctx, struct progress *progress, const struct flows *flows,
                          struct errand *errand) {
    const struct runner runner = {ctx, progress, &flows->schedule};
    while (progress_due(ctx, progress) <= wd_now(ctx)) {
        const struct step step = *(const struct step *)wd_heap_top(ctx, &progress->agenda);
        wd_heap_pop(ctx, &progress->agenda);
        const uint32_t number = target_number(step.target);
        const uint32_t host = target_host(flows, step.target);
        if (host != progress->host) {
            *errand =
                (struct errand){.wire = wire_number(runner.schedule, progress->host, host), .target = step.target};
            return true;
        }
        if (is_flow_target(step.target)) {
            *errand = (struct errand){.starts_flow = true, .flow = number};
            return true;
        }
        if (step.kind == STEP_SIGNAL)
            signal_task(&runner, number);
        else if (step.kind == STEP_START)
            start_task(&runner, number);
        else
            end_task(&runner, number);
    }
    return false;
}

void progress_report(wd_context *ctx, const struct progress *progress, const struct flows *flows) {
    if (!flows->schedule.has_operations)
        return;
    wd_report_max(ctx, "last_operation", wd_to_units(ctx, progress->last_task));
    wd_report_count(ctx, "receives_unmatched", progress->mailbox.unmatched);
}
