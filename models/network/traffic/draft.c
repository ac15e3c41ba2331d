#include "network/traffic/draft.h"

#include <assert.h>
#include <stdlib.h>

uint32_t draft_add_flow(struct draft *draft, struct flow flow) {
    struct flows *flows = &draft->flows;
    if (flow.source == flow.destination)
        wd_reader_refuse(draft->input, "src and dst are the same node");
    if (flows->count == MOST_FLOWS)
        wd_reader_refuse(draft->input, "the limit is %d flows", MOST_FLOWS);
    flows->items = wd_reader_grow(draft->input, flows->items, flows->count, sizeof flow);
    flows->items[flows->count] = flow;
    return (uint32_t)flows->count++;
}

uint32_t draft_add_task(struct draft *draft, struct task task) {
    struct schedule *schedule = &draft->flows.schedule;
    if (schedule->task_count == MOST_TASKS)
        wd_reader_refuse(draft->input, "the limit is %d steps of a schedule", MOST_TASKS);
    schedule->tasks = wd_reader_grow(draft->input, schedule->tasks, schedule->task_count, sizeof task);
    schedule->tasks[schedule->task_count] = task;
    return schedule->task_count++;
}

void draft_add_edge(struct draft *draft, struct edge edge) {
    assert(edge.task < draft->flows.schedule.task_count && edge.target != NO_TARGET);
    draft->edges = wd_reader_grow(draft->input, draft->edges, draft->edge_count, sizeof edge);
    draft->edges[draft->edge_count++] = edge;
}

void draft_add_failed_link(struct draft *draft, uint32_t link) {
    struct flows *flows = &draft->flows;
    flows->failed_links = wd_reader_grow(draft->input, flows->failed_links, flows->failed_link_count, sizeof link);
    flows->failed_links[flows->failed_link_count++] = link;
}

/* A counting sort of the edges by task, with those that wait for its start first. */
static void list_targets(struct draft *draft) {
    wd_builder *builder = draft->input->builder;
    struct schedule *schedule = &draft->flows.schedule;
    const struct edge *end = draft->edges + draft->edge_count;
    uint32_t *next = wd_scratch(builder, NULL, schedule->task_count, sizeof *next);
    for (const struct edge *edge = draft->edges; edge < end; edge++) {
        next[edge->task]++;
        schedule->tasks[edge->task].start_targets += edge->at_start;
    }
    for (uint32_t task = 0; task < schedule->task_count; task++) {
        schedule->tasks[task].first_target = schedule->target_count;
        schedule->target_count += next[task];
        next[task] = schedule->tasks[task].first_target;
    }
    schedule->targets = wd_scratch(builder, NULL, schedule->target_count, sizeof *schedule->targets);
    for (int at_start = 1; at_start >= 0; at_start--)
        for (const struct edge *edge = draft->edges; edge < end; edge++)
            if (edge->at_start == at_start)
                schedule->targets[next[edge->task]++] = edge->target;
}

/* Of a host's tasks, sends go first and computations last, so that these do not hold the others up. */
static int compare_first_tasks(const void *left, const void *right, void *tasks) {
    const uint32_t a = *(const uint32_t *)left;
    const uint32_t b = *(const uint32_t *)right;
    const struct task *first = (const struct task *)tasks + a;
    const struct task *second = (const struct task *)tasks + b;
    if (first->host != second->host)
        return first->host < second->host ? -1 : 1;
    if (first->kind != second->kind)
        return first->kind - second->kind;
    return (a > b) - (a < b);
}

static void list_first_tasks(struct draft *draft) {
    struct schedule *schedule = &draft->flows.schedule;
    for (uint32_t task = 0; task < schedule->task_count; task++) {
        if (schedule->tasks[task].needed > 0)
            continue;
        schedule->first_tasks =
            wd_reader_grow(draft->input, schedule->first_tasks, schedule->first_task_count, sizeof task);
        schedule->first_tasks[schedule->first_task_count++] = task;
    }
    if (schedule->first_task_count > 0)
        qsort_r(schedule->first_tasks, schedule->first_task_count, sizeof *schedule->first_tasks, compare_first_tasks,
                schedule->tasks);
}

static void note_signal(struct draft *draft, uint32_t from, signal_target target) {
    struct schedule *schedule = &draft->flows.schedule;
    if (target == NO_TARGET)
        return;
    schedule->is_used = true;
    const struct signal_wire wire = {from, target_host(&draft->flows, target)};
    if (wire.from == wire.to)
        return;
    schedule->wires = wd_reader_grow(draft->input, schedule->wires, schedule->wire_count, sizeof wire);
    schedule->wires[schedule->wire_count++] = wire;
}

static int compare_wires(const void *left, const void *right) {
    const struct signal_wire *a = left;
    const struct signal_wire *b = right;
    if (a->from != b->from)
        return a->from < b->from ? -1 : 1;
    return (a->to > b->to) - (a->to < b->to);
}

static void list_wires(struct draft *draft) {
    struct schedule *schedule = &draft->flows.schedule;
    for (size_t i = 0; i < draft->flows.count; i++) {
        const struct flow *flow = &draft->flows.items[i];
        note_signal(draft, flow->source, flow->on_sent);
        note_signal(draft, flow->destination, flow->on_received);
    }
    for (size_t i = 0; i < draft->edge_count; i++)
        note_signal(draft, schedule->tasks[draft->edges[i].task].host, draft->edges[i].target);
    if (schedule->wire_count == 0)
        return;
    qsort(schedule->wires, schedule->wire_count, sizeof *schedule->wires, compare_wires);
    uint32_t kept = 1;
    for (uint32_t i = 1; i < schedule->wire_count; i++)
        if (compare_wires(&schedule->wires[kept - 1], &schedule->wires[i]) != 0)
            schedule->wires[kept++] = schedule->wires[i];
    schedule->wire_count = kept;
}

struct flows draft_finish(struct draft *draft) {
    if (draft->edge_count > 0)
        list_targets(draft);
    list_first_tasks(draft);
    list_wires(draft);
    draft->flows.schedule.is_used |= draft->flows.schedule.task_count > 0;
    return draft->flows;
}

/* A run of the schedule in which nothing takes time. */
struct rehearsal {
    const struct flows *flows;
    signal_target *pending;
    size_t pending_count;
    uint32_t *signals; /* by task */
    bool *has_started; /* by flow */
    const bool *is_endless;
};

static void rehearse_signal(struct rehearsal *rehearsal, signal_target target) {
    if (target != NO_TARGET)
        rehearsal->pending[rehearsal->pending_count++] = target;
}

static void rehearse_flow(struct rehearsal *rehearsal, size_t flow) {
    assert(!rehearsal->has_started[flow]);
    rehearsal->has_started[flow] = true;
    if (rehearsal->is_endless && rehearsal->is_endless[flow])
        return;
    rehearse_signal(rehearsal, rehearsal->flows->items[flow].on_sent);
    rehearse_signal(rehearsal, rehearsal->flows->items[flow].on_received);
}

static void rehearse_task(struct rehearsal *rehearsal, uint32_t number) {
    const struct schedule *schedule = &rehearsal->flows->schedule;
    const struct task *task = &schedule->tasks[number];
    const uint32_t count = task_target_count(schedule, number);
    const uint32_t earlier = rehearsal->signals[number]++;
    if (task->kind == TASK_DEALER) {
        if (earlier < count)
            rehearse_signal(rehearsal, schedule->targets[task->first_target + earlier]);
    } else if (task->needed == 0 || earlier + 1 == task->needed) {
        for (uint32_t i = 0; i < count; i++)
            rehearse_signal(rehearsal, schedule->targets[task->first_target + i]);
    }
}

struct stuck find_stuck(wd_builder *builder, const struct flows *flows, const bool *is_endless) {
    const struct schedule *schedule = &flows->schedule;
    const size_t most_signals = 2 * flows->count + schedule->target_count + schedule->first_task_count;
    struct rehearsal rehearsal = {flows, wd_scratch(builder, NULL, most_signals, sizeof *rehearsal.pending),
                                  .signals = wd_scratch(builder, NULL, schedule->task_count, sizeof(uint32_t)),
                                  .has_started = wd_scratch(builder, NULL, flows->count, sizeof(bool)),
                                  .is_endless = is_endless};
    for (size_t flow = 0; flow < flows->count; flow++)
        if (flows->items[flow].start != WD_NEVER)
            rehearse_flow(&rehearsal, flow);
    for (uint32_t i = 0; i < schedule->first_task_count; i++)
        rehearse_task(&rehearsal, schedule->first_tasks[i]);
    while (rehearsal.pending_count > 0) {
        const signal_target target = rehearsal.pending[--rehearsal.pending_count];
        if (is_flow_target(target))
            rehearse_flow(&rehearsal, target_number(target));
        else
            rehearse_task(&rehearsal, target_number(target));
    }
    struct stuck stuck = {0};
    for (uint32_t flow = 0; flow < flows->count; flow++)
        if (!rehearsal.has_started[flow] && stuck.flows++ == 0)
            stuck.first_flow = flow;
    for (uint32_t task = 0; task < schedule->task_count; task++)
        if (rehearsal.signals[task] < schedule->tasks[task].needed && stuck.tasks++ == 0)
            stuck.first_task = task;
    return stuck;
}
