/* GOAL, LogGOPSim's language of schedules. Each rank lists its sends, receives and computations, and which of them
 * require which. Rank r runs on the topology's r-th host. */
#include "network/traffic/draft.h"
#include "network/traffic/goal_words.h"

#include <string.h>

#define NO_FLOW UINT32_MAX

/* A million seconds. */
#define LONGEST_CALC_NANOSECONDS 1000000000000000

struct operation {
    struct word label; /* empty if it has none */
    uint32_t task;
    uint32_t flow; /* of a send to another rank */
};

struct requirement {
    struct word labels[2];  /* of the operation that waits, and of the one that it waits for */
    uint32_t operations[2]; /* their positions, once the rank has been read */
    uint32_t line;
    bool of_start;
};

struct goal {
    struct goal_words words;
    struct hosts hosts;
    uint32_t rank_count;
    bool *is_read; /* by rank */
    struct draft draft;
    uint32_t *lines; /* by task */

    /* Of the rank that is being read. */
    uint32_t host;
    struct operation *operations;
    struct requirement *requirements;
    size_t operation_count, requirement_count;
    uint32_t *slots; /* a hash table of the operations by label: their position + 1 */
    size_t slot_count;
};

static uint32_t add_task(struct goal *goal, struct task task) {
    const uint32_t number = draft_add_task(&goal->draft, task);
    goal->lines = wd_reader_grow(goal->words.input, goal->lines, number, sizeof *goal->lines);
    goal->lines[number] = (uint32_t)goal->words.input->line;
    return number;
}

static struct task *task_at(const struct goal *goal, uint32_t task) {
    return &goal->draft.flows.schedule.tasks[task];
}

/* The tag, the processor and the network interface, each of which may be left out. */
static void read_options(struct goal *goal, struct task *task) {
    struct goal_words *words = &goal->words;
    for (;;) {
        if (task->kind != TASK_COMPUTE && goal_accept(words, "tag")) {
            task->envelope.tag = (uint32_t)goal_integer(words, "tag", task->kind == TASK_RECEIVE ? -1 : 0,
                                                        ANY_TAG - (task->kind == TASK_SEND));
        } else if (goal_accept(words, "cpu")) {
            task->processor = (uint16_t)goal_integer(words, "cpu", 0, UINT16_MAX);
        } else if (goal_accept(words, "nic")) {
            if (goal_integer(words, "nic", 0, UINT32_MAX) != 0)
                wd_reader_refuse(words->input, "nic: a choice among a host's network interfaces is not modelled");
        } else {
            return;
        }
    }
}

static int64_t read_size(struct goal *goal, const char *preposition) {
    const int64_t bytes = goal_integer(&goal->words, "the size", 0, (int64_t)MOST_FLOW_BYTES);
    goal_expect(&goal->words, "b");
    goal_expect(&goal->words, preposition);
    return bytes;
}

/* An empty message still takes a packet. A message to the same rank arrives at once. */
static struct operation read_send(struct goal *goal) {
    const int64_t bytes = read_size(goal, "to");
    const uint32_t peer = goal->hosts.nodes[goal_integer(&goal->words, "to", 0, (int64_t)goal->rank_count - 1)];
    struct task send = {goal->host, .kind = TASK_SEND, .envelope = {goal->host}};
    read_options(goal, &send);
    struct operation operation = {.task = add_task(goal, send), .flow = NO_FLOW};
    signal_target target =
        task_target(add_task(goal, (struct task){peer, 1, .kind = TASK_ARRIVAL, .envelope = send.envelope}));
    if (peer != goal->host) {
        struct flow flow = plain_flow(goal->host, peer, bytes > 0 ? bytes : 1, WD_NEVER);
        flow.on_received = target;
        operation.flow = draft_add_flow(&goal->draft, flow);
        target = flow_target(operation.flow);
    }
    draft_add_edge(&goal->draft, (struct edge){operation.task, target, .at_start = true});
    return operation;
}

static struct operation read_receive(struct goal *goal) {
    read_size(goal, "from");
    const int64_t peer = goal_integer(&goal->words, "from", -1, (int64_t)goal->rank_count - 1);
    struct task task = {goal->host, .kind = TASK_RECEIVE,
                        .envelope = {peer < 0 ? ANY_SOURCE : goal->hosts.nodes[peer]}};
    read_options(goal, &task);
    const uint8_t wildcard = (uint8_t)(1U << wildcard_of(task.envelope));
    goal->draft.flows.schedule.wildcards |= wildcard;
    return (struct operation){.task = add_task(goal, task), .flow = NO_FLOW};
}

static struct operation read_calc(struct goal *goal) {
    const wd_time nanosecond = (wd_time)(wd_ticks_per_unit(goal->words.input->builder) / 1e9);
    struct task task = {goal->host, .kind = TASK_COMPUTE};
    task.duration = goal_integer(&goal->words, "calc", 0, LONGEST_CALC_NANOSECONDS) * nanosecond;
    read_options(goal, &task);
    return (struct operation){.task = add_task(goal, task), .flow = NO_FLOW};
}

/* False if the next word names none. */
static bool read_operation(struct goal *goal, struct word label) {
    struct operation operation;
    if (goal_accept(&goal->words, "send"))
        operation = read_send(goal);
    else if (goal_accept(&goal->words, "recv"))
        operation = read_receive(goal);
    else if (goal_accept(&goal->words, "calc"))
        operation = read_calc(goal);
    else
        return false;
    operation.label = label;
    goal->operations = wd_reader_grow(goal->words.input, goal->operations, goal->operation_count, sizeof operation);
    goal->operations[goal->operation_count++] = operation;
    return true;
}

static struct word read_label(struct goal_words *words, const char *expected) {
    if (!word_is_label(words->word))
        goal_refuse_word(words, expected);
    return goal_advance(words);
}

static void read_requirement(struct goal *goal, struct word label) {
    struct goal_words *words = &goal->words;
    struct requirement requirement = {{label}, .line = (uint32_t)words->input->line};
    requirement.of_start = goal_accept(words, "irequires");
    if (!requirement.of_start && !goal_accept(words, "requires"))
        goal_refuse_word(words, "a colon, requires or irequires");
    requirement.labels[1] = read_label(words, "a label");
    goal->requirements = wd_reader_grow(words->input, goal->requirements, goal->requirement_count, sizeof requirement);
    goal->requirements[goal->requirement_count++] = requirement;
}

static void read_statement(struct goal *goal) {
    struct goal_words *words = &goal->words;
    if (!read_operation(goal, (struct word){0})) {
        const struct word label = read_label(words, "an operation, a label or }");
        if (!goal_accept(words, ":"))
            read_requirement(goal, label);
        else if (!read_operation(goal, label))
            goal_refuse_word(words, "send, recv or calc");
    }
    if (!word_is(words->word, "}") && !goal_accept(words, "\n"))
        goal_refuse_word(words, words->word.length ? "the line's end" : "}");
}

/* The slot that holds the label, or the free one where it belongs. The hash is FNV-1a. */
static uint32_t *slot_of(const struct goal *goal, struct word label) {
    uint32_t hash = 2166136261U;
    for (uint32_t i = 0; i < label.length; i++)
        hash = (hash ^ (unsigned char)label.text[i]) * 16777619U;
    for (size_t slot = hash % goal->slot_count;; slot = (slot + 1) % goal->slot_count) {
        if (goal->slots[slot] == 0)
            return &goal->slots[slot];
        const struct word held = goal->operations[goal->slots[slot] - 1].label;
        if (held.length == label.length && memcmp(held.text, label.text, label.length) == 0)
            return &goal->slots[slot];
    }
}

static void index_labels(struct goal *goal) {
    wd_reader *input = goal->words.input;
    goal->slot_count = 2 * goal->operation_count + 1;
    goal->slots = wd_scratch(input->builder, goal->slots, goal->slot_count, sizeof *goal->slots);
    memset(goal->slots, 0, goal->slot_count * sizeof *goal->slots);
    for (uint32_t i = 0; i < goal->operation_count; i++) {
        const struct operation *operation = &goal->operations[i];
        if (operation->label.length == 0)
            continue;
        uint32_t *slot = slot_of(goal, operation->label);
        if (*slot != 0) {
            input->line = goal->lines[operation->task];
            wd_reader_refuse(input, "the label %.*s is also on line %u", (int)operation->label.length,
                             operation->label.text, goal->lines[goal->operations[*slot - 1].task]);
        }
        *slot = i + 1;
    }
}

static void find_operations(const struct goal *goal, struct requirement *requirement) {
    for (size_t side = 0; side < 2; side++) {
        const struct word label = requirement->labels[side];
        const uint32_t found = *slot_of(goal, label);
        if (found == 0) {
            goal->words.input->line = requirement->line;
            wd_reader_refuse(goal->words.input, "this rank has no operation with the label %.*s", (int)label.length,
                             label.text);
        }
        requirement->operations[side] = found - 1;
    }
}

/* A send ends when its flow is sent, so those that require it wait on a task that the flow signals. */
static uint32_t task_at_end_of(struct goal *goal, uint32_t flow) {
    if (goal->draft.flows.items[flow].on_sent == NO_TARGET)
        goal->draft.flows.items[flow].on_sent =
            task_target(add_task(goal, (struct task){goal->host, 1, .kind = TASK_JOIN}));
    return target_number(goal->draft.flows.items[flow].on_sent);
}

static void connect(struct goal *goal, const struct requirement *requirement) {
    const uint32_t waiting = goal->operations[requirement->operations[0]].task;
    const struct operation *awaited = &goal->operations[requirement->operations[1]];
    struct edge edge = {awaited->task, task_target(waiting), requirement->of_start};
    if (!edge.at_start && awaited->flow != NO_FLOW)
        edge.task = task_at_end_of(goal, awaited->flow);
    else if (task_at(goal, awaited->task)->kind == TASK_SEND)
        edge.at_start = true;
    draft_add_edge(&goal->draft, edge);
    task_at(goal, waiting)->needed++;
}

/* The sends that nothing requires all signal one task, so that the time of the rank's last operation covers them. */
static void join_last_sends(struct goal *goal) {
    signal_target end = NO_TARGET;
    for (size_t i = 0; i < goal->operation_count; i++) {
        const uint32_t flow = goal->operations[i].flow;
        if (flow == NO_FLOW || goal->draft.flows.items[flow].on_sent != NO_TARGET)
            continue;
        if (end == NO_TARGET)
            end = task_target(task_at_end_of(goal, flow));
        goal->draft.flows.items[flow].on_sent = end;
    }
}

/* As in LogGOPSim, of the operations that one signal frees, sends go first and computations last. */
static void connect_rank(struct goal *goal) {
    index_labels(goal);
    for (size_t i = 0; i < goal->requirement_count; i++)
        find_operations(goal, &goal->requirements[i]);
    for (enum task_kind kind = TASK_SEND; kind <= TASK_COMPUTE; kind++)
        for (size_t i = 0; i < goal->requirement_count; i++)
            if (task_at(goal, goal->operations[goal->requirements[i].operations[0]].task)->kind == kind)
                connect(goal, &goal->requirements[i]);
}

static void skip_empty_lines(struct goal_words *words) {
    while (word_is(words->word, "\n"))
        goal_advance(words);
}

static void read_rank(struct goal *goal) {
    struct goal_words *words = &goal->words;
    goal_expect(words, "rank");
    const int64_t rank = goal_integer(words, "rank", 0, (int64_t)goal->rank_count - 1);
    if (goal->is_read[rank])
        wd_reader_refuse(words->input, "rank %lld comes twice", (long long)rank);
    goal->is_read[rank] = true;
    goal->host = goal->hosts.nodes[rank];
    goal->operation_count = 0;
    goal->requirement_count = 0;
    skip_empty_lines(words);
    goal_expect(words, "{");
    for (skip_empty_lines(words); !goal_accept(words, "}"); skip_empty_lines(words))
        read_statement(goal);
    connect_rank(goal);
    join_last_sends(goal);
}

static void refuse_circles(const struct goal *goal, const struct flows *flows) {
    wd_reader *input = goal->words.input;
    const struct stuck stuck = find_stuck(input->builder, flows, NULL);
    if (stuck.tasks == 0)
        return;
    /* An arrival is stuck only if its send is, which comes before it. */
    input->line = goal->lines[stuck.first_task];
    wd_reader_refuse(input, "this operation can never start, as what it requires goes round in a circle");
}

/* A file that was cut short between two ranks is otherwise well formed. */
static void notice_absent_ranks(const struct goal *goal) {
    uint32_t count = 0;
    uint32_t first = 0;
    for (uint32_t rank = 0; rank < goal->rank_count; rank++)
        if (!goal->is_read[rank] && count++ == 0)
            first = rank;
    if (count > 0)
        wd_notice(goal->words.input->builder,
                  "%s: it leaves out %u of its %u ranks, which do nothing; the first is rank %u",
                  goal->words.input->path, count, goal->rank_count, first);
}

struct flows flows_read_goal(wd_reader *input, const struct topology *topology) {
    struct goal goal = {goal_words_open(input), topology_hosts(input->builder, topology), .draft = {input}};
    struct goal_words *words = &goal.words;
    goal.rank_count = goal.hosts.count;
    skip_empty_lines(words);
    const bool has_count = goal_accept(words, "num_ranks");
    if (has_count)
        goal.rank_count = (uint32_t)goal_integer(words, "num_ranks", 1, UINT32_MAX);
    if (goal.rank_count > goal.hosts.count)
        wd_reader_refuse(input, "num_ranks: the file needs %u hosts, and the topology has %u", goal.rank_count,
                         goal.hosts.count);
    goal.is_read = wd_scratch(input->builder, NULL, goal.rank_count, sizeof *goal.is_read);
    for (skip_empty_lines(words); words->word.length > 0; skip_empty_lines(words))
        read_rank(&goal);
    if (has_count)
        notice_absent_ranks(&goal);
    goal.draft.flows.schedule.has_operations = true;
    const struct flows flows = draft_finish(&goal.draft);
    refuse_circles(&goal, &flows);
    return flows;
}
