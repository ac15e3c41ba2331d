/* One host's part in running a schedule. */
#include "network/traffic/schedule.h"

#include <assert.h>

/* An item of the agenda. */
struct step {
    enum { STEP_SIGNAL, STEP_START, STEP_END } kind;
    signal_target target;
};

/* An item of the queues in `receives` and `mail`. */
struct posting {
    uint64_t order;
    uint64_t task;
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

static uint64_t key_of(uint32_t source, uint32_t tag) {
    return (uint64_t)source << 32 | tag;
}

static void post(const struct runner *runner, wd_map *queues, uint32_t task) {
    const struct envelope *envelope = &runner->schedule->tasks[task].envelope;
    const struct posting posting = {runner->progress->postings++, task};
    wd_fifo *queue = wd_map_edit(runner->ctx, queues, key_of(envelope->source, envelope->tag), sizeof *queue);
    wd_fifo_push(runner->ctx, queue, &posting, sizeof posting);
}

/* The earliest posting among the queues that were looked at. */
struct match {
    bool is_found;
    uint64_t key;
    struct posting posting;
};

static void consider(wd_context *ctx, const wd_map *queues, uint64_t key, struct match *match) {
    const wd_fifo *queue = wd_map_find(ctx, queues, key);
    if (!queue)
        return;
    const struct posting *first = wd_fifo_at(ctx, queue, 0);
    if (!match->is_found || first->order < match->posting.order)
        *match = (struct match){true, key, *first};
}

static void take(wd_context *ctx, wd_map *queues, uint64_t key) {
    wd_fifo *queue = wd_map_edit(ctx, queues, key, sizeof *queue);
    wd_fifo_pop(ctx, queue);
    if (queue->count == 0) {
        wd_fifo_clear(ctx, queue);
        wd_map_remove(ctx, queues, key);
    }
}

static bool accepts(struct envelope wanted, uint64_t key) {
    return (wanted.source == ANY_SOURCE || wanted.source == key >> 32) &&
           (wanted.tag == ANY_TAG || wanted.tag == (uint32_t)key);
}

static void receive(const struct runner *runner, uint32_t task) {
    wd_context *ctx = runner->ctx;
    wd_map *mail = &runner->progress->mail;
    const struct envelope wanted = runner->schedule->tasks[task].envelope;
    struct match match = {0};
    if (wanted.source != ANY_SOURCE && wanted.tag != ANY_TAG) {
        consider(ctx, mail, key_of(wanted.source, wanted.tag), &match);
    } else {
        for (size_t i = 0; i < mail->count; i++)
            if (accepts(wanted, wd_map_key_at(ctx, mail, i)))
                consider(ctx, mail, wd_map_key_at(ctx, mail, i), &match);
    }
    if (match.is_found) {
        take(ctx, mail, match.key);
        end_task(runner, task);
    } else {
        post(runner, &runner->progress->receives, task);
        runner->progress->unmatched++;
    }
}

static void arrive(const struct runner *runner, uint32_t task) {
    wd_map *receives = &runner->progress->receives;
    const struct envelope sent = runner->schedule->tasks[task].envelope;
    struct match match = {0};
    consider(runner->ctx, receives, key_of(sent.source, sent.tag), &match);
    consider(runner->ctx, receives, key_of(sent.source, ANY_TAG), &match);
    consider(runner->ctx, receives, key_of(ANY_SOURCE, sent.tag), &match);
    consider(runner->ctx, receives, key_of(ANY_SOURCE, ANY_TAG), &match);
    if (match.is_found) {
        take(runner->ctx, receives, match.key);
        runner->progress->unmatched--;
        end_task(runner, (uint32_t)match.posting.task);
    } else {
        post(runner, &runner->progress->mail, task);
    }
}

static void start_task(const struct runner *runner, uint32_t task) {
    signal_targets(runner, task, 0, runner->schedule->tasks[task].start_targets);
    if (runner->schedule->tasks[task].kind == TASK_RECEIVE)
        receive(runner, task);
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

static void signal_task(const struct runner *runner, uint32_t task) {
    const enum task_kind kind = runner->schedule->tasks[task].kind;
    if (kind == TASK_DEALER) {
        const uint32_t next = count_signal(runner, task);
        if (next < task_target_count(runner->schedule, task))
            signal_targets(runner, task, next, next + 1);
    } else if (kind == TASK_ARRIVAL) {
        arrive(runner, task);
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
    wd_report_count(ctx, "receives_unmatched", progress->unmatched);
}
