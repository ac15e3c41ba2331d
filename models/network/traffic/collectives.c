/* All-reduce and all-to-all. A host waits only for flows that it sends or receives, so that no signal crosses to
 * another. The exception is a ring that waits for acknowledgements, as htsim's does. */
#include "network/loading.h"
#include "network/traffic/generator.h"

#include <math.h>
#include <string.h>

/* The hosts that take part in one collective, by their rank in it. */
struct group {
    struct generator *generator;
    const uint32_t *hosts;
    uint32_t size;
};

static uint32_t group_size_of(const struct generator *generator) {
    const int64_t size = generator->settings->traffic.group_size;
    if (size == 0)
        return generator->host_count;
    if (size < 2 || generator->host_count % size != 0)
        wd_refuse(generator->builder, "network: parameter group_size: it must be at least 2, and divide the %u hosts",
                  generator->host_count);
    return (uint32_t)size;
}

/* All hosts, group after group. */
static const uint32_t *order_hosts(struct generator *generator, uint32_t group_size) {
    const enum host_order order = (enum host_order)generator->settings->traffic.host_order;
    const uint32_t groups = generator->host_count / group_size;
    uint32_t *hosts = wd_scratch(generator->builder, NULL, generator->host_count, sizeof *hosts);
    for (uint32_t i = 0; i < generator->host_count; i++) {
        uint32_t place = i;
        if (order == ORDER_STRIDED) {
            place = i % groups * group_size + i / groups;
        } else if (order == ORDER_RANDOM) {
            place = draw_below(generator, i + 1);
            hosts[i] = hosts[place];
        }
        hosts[place] = generator->hosts[i];
    }
    return hosts;
}

/* A group of N has N - 1 times `flows_per_peer` flows. Too many are refused before any takes memory, and
 * `remedy` names the parameter that their count grows with. */
static void for_each_group(struct generator *generator, double flows_per_peer, const char *remedy,
                           void (*generate)(const struct group *)) {
    const uint32_t size = group_size_of(generator);
    const uint32_t groups = generator->host_count / size;
    const double flows = flows_per_peer * (size - 1) * groups;
    if (flows > MOST_FLOWS)
        wd_refuse(generator->builder,
                  "network: parameter flows: %s has %.15g flows here, and the limit is %d; a smaller %s gives fewer",
                  generator->settings->flows, flows, MOST_FLOWS, remedy);
    const uint32_t *hosts = order_hosts(generator, size);
    for (uint32_t first = 0; first < generator->host_count; first += size)
        generate(&(struct group){generator, hosts + first, size});
}

/* The first parts take the remainder, a byte each. */
static int64_t part_size(const struct generator *generator, uint32_t part, uint32_t parts) {
    const int64_t bytes = llround(generator->settings->bytes);
    if (bytes < parts)
        wd_refuse(generator->builder,
                  "network: parameter bytes: this all-reduce has %u chunks, so it needs as many bytes", parts);
    return bytes / parts + (part < bytes % parts);
}

/* Between two ranks. It waits for a signal. */
static uint32_t add_transfer(const struct group *group, uint32_t from, uint32_t to, int64_t bytes) {
    return draft_add_flow(&group->generator->draft, plain_flow(group->hosts[from], group->hosts[to], bytes, WD_NEVER));
}

static struct flow *flow_at(const struct group *group, uint32_t flow) {
    return &group->generator->draft.flows.items[flow];
}

/* Each chunk goes round nearly twice: once to be summed, and once to be handed out. */
static void ring(const struct group *group) {
    const uint32_t size = group->size;
    const bool waits_for_sender = group->generator->settings->traffic.ring_waits == RING_WAITS_ACKNOWLEDGED;
    for (uint32_t chunk = 0; chunk < size; chunk++) {
        const int64_t bytes = part_size(group->generator, chunk, size);
        for (uint32_t step = 0; step < 2 * (size - 1); step++) {
            const uint32_t flow = add_transfer(group, (chunk + step) % size, (chunk + step + 1) % size, bytes);
            if (step == 0)
                flow_at(group, flow)->start = draw_start(group->generator);
            else if (waits_for_sender)
                flow_at(group, flow - 1)->on_sent = flow_target(flow);
            else
                flow_at(group, flow - 1)->on_received = flow_target(flow);
        }
    }
}

/* In the tree, rank r has the children 2r + 1 and 2r + 2. */
static uint32_t child_count(const struct group *group, uint32_t rank) {
    return (uint32_t)(2 * rank + 1 < group->size) + (uint32_t)(2 * rank + 2 < group->size);
}

/* Each rank has two tasks for each chunk: one sends it up, and the other sends it down. */
enum direction { UP, DOWN, DIRECTIONS };

/* A task waits for the chunk, and for its own flows of the chunk before. The root's sum goes straight down. */
static uint32_t signals_needed(const struct group *group, uint32_t rank, enum direction direction, uint32_t chunk) {
    const uint32_t children = child_count(group, rank);
    if (direction == UP)
        return children + (chunk > 0 && rank > 0);
    return 1 + (chunk > 0 ? children : 0);
}

struct tree_chunk {
    const struct group *group;
    uint32_t first_task; /* the chunk's tasks are by rank and direction, and the next chunk's follow */
    int64_t bytes;
    bool is_last;
};

static uint32_t tree_task(const struct tree_chunk *chunk, uint32_t rank, enum direction direction) {
    return chunk->first_task + rank * DIRECTIONS + direction;
}

static void add_tree_flow(const struct tree_chunk *chunk, uint32_t from, uint32_t to, enum direction direction) {
    const struct group *group = chunk->group;
    struct draft *draft = &group->generator->draft;
    const uint32_t sender = tree_task(chunk, from, direction);
    const uint32_t number = add_transfer(group, from, to, chunk->bytes);
    struct flow *flow = flow_at(group, number);
    if (draft->flows.schedule.tasks[sender].needed == 0)
        flow->start = draw_start(group->generator);
    else
        draft_add_edge(draft, (struct edge){sender, flow_target(number)});
    flow->on_received = task_target(tree_task(chunk, to, direction));
    if (!chunk->is_last)
        flow->on_sent = task_target(sender + group->size * DIRECTIONS);
}

static void tree(const struct group *group) {
    struct draft *draft = &group->generator->draft;
    const uint32_t chunks = (uint32_t)group->generator->settings->traffic.chunks;
    for (uint32_t number = 0; number < chunks; number++) {
        const struct tree_chunk chunk = {group, draft->flows.schedule.task_count,
                                         part_size(group->generator, number, chunks), number + 1 == chunks};
        for (uint32_t rank = 0; rank < group->size; rank++)
            for (enum direction direction = UP; direction < DIRECTIONS; direction++)
                draft_add_task(draft, (struct task){group->hosts[rank], signals_needed(group, rank, direction, number),
                                                    .kind = TASK_JOIN});
        draft_add_edge(draft, (struct edge){tree_task(&chunk, 0, UP), task_target(tree_task(&chunk, 0, DOWN))});
        for (uint32_t rank = 1; rank < group->size; rank++)
            add_tree_flow(&chunk, rank, (rank - 1) / 2, UP);
        for (uint32_t rank = 1; rank < group->size; rank++)
            add_tree_flow(&chunk, (rank - 1) / 2, rank, DOWN);
    }
}

void generate_all_reduce(struct generator *generator) {
    if (generator->workload.count > 0)
        wd_refuse(generator->builder, "network: an all-reduce has the size of bytes, so it cannot have a workload");
    if (strcmp(generator->variant, ":tree") == 0)
        for_each_group(generator, 2.0 * (double)generator->settings->traffic.chunks, "count of chunks", tree);
    else if (*generator->variant == '\0' || strcmp(generator->variant, ":ring") == 0)
        for_each_group(generator, 2.0 * group_size_of(generator), "group_size", ring);
    else
        wd_refuse(generator->builder, "network: parameter flows: \"%s\" is neither all-reduce:ring nor all-reduce:tree",
                  generator->settings->flows);
}

/* How many flows a host has open. */
static uint32_t flows_at_once(const struct generator *generator) {
    uint32_t count = UINT32_MAX;
    if (*generator->variant != '\0' && read_sizes(generator->variant, &count, 1) == 0)
        wd_refuse(generator->builder, "network: parameter flows: \"%s\" is not all-to-all:N, such as all-to-all:4",
                  generator->settings->flows);
    return count;
}

/* Each rank begins with the next, so that no receiver is everyone's first. */
static void all_to_all(const struct group *group) {
    struct generator *generator = group->generator;
    const uint32_t at_once = flows_at_once(generator);
    for (uint32_t rank = 0; rank < group->size; rank++) {
        const wd_time start = draw_start(generator);
        signal_target dealer = NO_TARGET;
        if (at_once < group->size - 1)
            dealer = task_target(
                draft_add_task(&generator->draft, (struct task){group->hosts[rank], 1, .kind = TASK_DEALER}));
        for (uint32_t distance = 1; distance < group->size; distance++) {
            const uint32_t flow = add_transfer(group, rank, (rank + distance) % group->size, draw_size(generator));
            flow_at(group, flow)->on_sent = dealer;
            if (distance <= at_once)
                flow_at(group, flow)->start = start;
            else
                draft_add_edge(&generator->draft, (struct edge){target_number(dealer), flow_target(flow)});
        }
    }
}

void generate_all_to_all(struct generator *generator) {
    for_each_group(generator, group_size_of(generator), "group_size", all_to_all);
}
