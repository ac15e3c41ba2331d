/* htsim's connection matrices: counts, and then a line for each flow, trigger and failed link. */
#include "network/loading.h"
#include "network/topology/hpcc_words.h"
#include "network/traffic/draft.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum count { NODES, CONNECTIONS, TRIGGERS, FAILURES, COUNTS };
static const char *const COUNT_NAMES[] = {"Nodes", "Connections", "Triggers", "Failures", NULL};

enum { HTSIM_DEFAULT_PRIO = 2000000 };

enum trigger_use { STARTED_BY, SIGNALS_WHEN_SENT, SIGNALS_WHEN_RECEIVED, TRIGGER_USES };

/* What a line says beyond its flow. Triggers go by their ids, which are not 0, and later by their position + 1. */
struct connection {
    uint32_t triggers[TRIGGER_USES];
    uint32_t line;
    const char *start; /* NULL if it is 0, or if there is none */
};

enum trigger_type { ONESHOT, MULTISHOT, BARRIER, NO_TYPE };

struct trigger {
    uint32_t id, line, count;
    enum trigger_type type;
    uint32_t signals, flows, first_flow;
    signal_target target;
};

struct matrix {
    wd_reader *input;
    const struct settings *settings;
    const struct topology *topology;
    struct hosts hosts;
    int64_t declared[COUNTS];
    struct draft draft;
    struct connection *connections;
    bool *is_endless; /* by flow */
    struct trigger *triggers;
    size_t trigger_count;
    double latest_start; /* in the file's unit */
    size_t addon_line;
    uint32_t *first_uplinks; /* by node, once a failure needs them */
};

/* NULL at the line's end. */
static char *next_on_line(wd_reader *input) {
    return input->line_rest ? wd_reader_word(input) : NULL;
}

static const char *value_of(wd_reader *input, const char *key) {
    const char *value = next_on_line(input);
    if (!value)
        wd_reader_refuse(input, "%s has no value", key);
    return value;
}

static int64_t integer_of(wd_reader *input, const char *key, int64_t min, int64_t max) {
    return wd_reader_integer(input, value_of(input, key), key, min, max);
}

/* htsim's own topology is the fat-tree with just that many hosts. */
static void require_hosts(const struct matrix *matrix, int64_t nodes) {
    if (nodes <= matrix->hosts.count)
        return;
    int64_t k = 2;
    while (k * k * k / 4 < nodes)
        k += 2;
    wd_reader_refuse(matrix->input,
                     "Nodes: the file needs %lld hosts, and the topology has %u; topology=fat-tree:%lld has %lld",
                     (long long)nodes, matrix->hosts.count, (long long)k, (long long)(k * k * k / 4));
}

static void read_count(struct matrix *matrix, enum count count) {
    wd_reader *input = matrix->input;
    matrix->declared[count] = integer_of(input, COUNT_NAMES[count], 0, count == NODES ? MOST_NODES : MOST_FLOWS);
    if (count == NODES)
        require_hosts(matrix, matrix->declared[count]);
    if (input->line_rest)
        wd_reader_refuse(input, "%s takes one number", COUNT_NAMES[count]);
}

static uint32_t read_host(const struct matrix *matrix, const char *word, const char *what) {
    const int64_t count = matrix->declared[NODES] > 0 ? matrix->declared[NODES] : matrix->hosts.count;
    return matrix->hosts.nodes[wd_reader_integer(matrix->input, word, what, 0, count - 1)];
}

static void read_start(struct matrix *matrix, struct flow *flow, struct connection *connection) {
    const char *word = value_of(matrix->input, "start");
    flow->start = 0;
    if (strcmp(word, "0") == 0)
        return;
    const double start = wd_reader_quantity(matrix->input, word, NULL, "start");
    if (start < 0)
        wd_reader_refuse(matrix->input, "start: %.40s is negative", word);
    matrix->latest_start = fmax(matrix->latest_start, start);
    if (start > 0)
        connection->start = word;
}

/* A flow of size 0 goes on until the run ends. A billion packets outlast any run. */
static int64_t read_size(struct matrix *matrix) {
    const int64_t bytes = integer_of(matrix->input, "size", 0, (int64_t)MOST_FLOW_BYTES);
    struct flows *flows = &matrix->draft.flows;
    flows->has_endless_flows |= bytes == 0;
    matrix->is_endless = wd_reader_grow(matrix->input, matrix->is_endless, flows->count, sizeof *matrix->is_endless);
    matrix->is_endless[flows->count] = bytes == 0;
    return bytes > 0 ? bytes : (int64_t)fmin(1e9 * (double)matrix->settings->rdma.mtu, MOST_FLOW_BYTES);
}

static int32_t read_pull_order(const struct matrix *matrix) {
    if (matrix->settings->transport != TRANSPORT_NDP)
        wd_reader_refuse(matrix->input, "prio is the order in which a receiver pulls, which needs transport=ndp");
    return (int32_t)(integer_of(matrix->input, "prio", -1000000000, INT32_MAX) - HTSIM_DEFAULT_PRIO);
}

static void read_flow_keys(struct matrix *matrix, struct flow *flow, struct connection *connection) {
    enum { ID = TRIGGER_USES, START, SIZE, PRIO, ADDON, MSG };
    static const char *const keys[] = {
        "trigger", "send_done_trigger", "recv_done_trigger", "id", "start", "size", "prio", "addon", "msg", NULL};
    wd_reader *input = matrix->input;
    unsigned seen = 0;
    for (const char *word = NULL; (word = next_on_line(input));) {
        const int key = find_word(keys, word);
        if (key < 0)
            wd_reader_refuse(input, "\"%.40s\" is not a key of a flow", word);
        if (seen & 1U << key)
            wd_reader_refuse(input, "the flow has %s twice", keys[key]);
        seen |= 1U << key;
        if (key < TRIGGER_USES)
            connection->triggers[key] = (uint32_t)integer_of(input, keys[key], key == STARTED_BY, UINT32_MAX);
        else if (key == ID)
            integer_of(input, "id", 1, UINT32_MAX);
        else if (key == START)
            read_start(matrix, flow, connection);
        else if (key == SIZE)
            flow->bytes = read_size(matrix);
        else if (key == PRIO)
            flow->pull_order = read_pull_order(matrix);
        else if (key == ADDON)
            matrix->addon_line = input->line;
        else
            wd_reader_refuse(input, "msg: messages that share one connection are not modelled");
    }
}

static void read_flow(struct matrix *matrix, char *word, char *arrow) {
    wd_reader *input = matrix->input;
    *arrow = '\0';
    const uint32_t source = read_host(matrix, word, "src");
    struct flow flow = plain_flow(source, read_host(matrix, arrow + strlen("->"), "dst"), 0, WD_NEVER);
    struct connection connection = {.line = (uint32_t)input->line};
    read_flow_keys(matrix, &flow, &connection);
    if (flow.bytes == 0)
        wd_reader_refuse(input, "the flow has no size");
    if ((flow.start == WD_NEVER) == (connection.triggers[STARTED_BY] == 0))
        wd_reader_refuse(input, "a flow needs either start or trigger, and not both");
    const uint32_t number = draft_add_flow(&matrix->draft, flow);
    matrix->connections = wd_reader_grow(input, matrix->connections, number, sizeof connection);
    matrix->connections[number] = connection;
}

static void read_trigger(struct matrix *matrix) {
    wd_reader *input = matrix->input;
    struct trigger trigger = {.line = (uint32_t)input->line, .type = NO_TYPE};
    for (const char *word = NULL; (word = next_on_line(input));) {
        const int type = find_word(WD_NAMES("oneshot", "multishot", "barrier"), word);
        if (type >= 0 && trigger.type == NO_TYPE)
            trigger.type = (enum trigger_type)type;
        else if (strcasecmp(word, "id") == 0 && trigger.id == 0)
            trigger.id = (uint32_t)integer_of(input, "id", 1, UINT32_MAX);
        else if (strcasecmp(word, "count") == 0 && trigger.count == 0)
            trigger.count = (uint32_t)integer_of(input, "count", 1, UINT32_MAX);
        else
            wd_reader_refuse(input, "\"%.40s\" is not a key of a trigger, or repeats one", word);
    }
    if (trigger.id == 0 || trigger.type == NO_TYPE)
        wd_reader_refuse(input, "a trigger needs an id, and one of oneshot, multishot and barrier");
    if (trigger.type == BARRIER && trigger.count == 0)
        wd_reader_refuse(input, "a barrier needs a count");
    if (trigger.type != BARRIER && trigger.count > 1)
        wd_reader_refuse(input, "only a barrier has a count");
    matrix->triggers = wd_reader_grow(input, matrix->triggers, matrix->trigger_count, sizeof trigger);
    matrix->triggers[matrix->trigger_count++] = trigger;
}

static uint32_t first_uplink(struct matrix *matrix, uint32_t node) {
    const struct topology *topology = matrix->topology;
    if (!matrix->first_uplinks) {
        matrix->first_uplinks = wd_scratch(matrix->input->builder, NULL, topology->node_count, sizeof(uint32_t));
        for (uint32_t link = topology->link_count; link-- > 0;)
            matrix->first_uplinks[topology->links[link].ends[0]] = link;
    }
    return matrix->first_uplinks[node];
}

/* A failure names a switch within its tier, and one of the switches above it. Of a bundle, it takes the first link. */
static uint32_t find_uplink(struct matrix *matrix, enum tier tier, int64_t number, int64_t uplink) {
    const struct topology *topology = matrix->topology;
    if (topology->tiers[tier + 1] == 0)
        wd_reader_refuse(matrix->input, "failure: the topology is no fat-tree with a tier above that switch");
    if (number >= topology->tiers[tier])
        wd_reader_refuse(matrix->input, "switch_id: the tier has only %u switches", topology->tiers[tier]);
    const uint32_t node = matrix->hosts.count + (tier == TIER_TOR ? 0 : topology->tiers[TIER_TOR]) + (uint32_t)number;
    uint32_t last_peer = NO_NODE;
    int64_t peers = 0;
    for (uint32_t link = first_uplink(matrix, node); link < topology->link_count; link++) {
        const uint32_t *ends = topology->links[link].ends;
        if (ends[0] != node || ends[1] == last_peer)
            continue;
        if (peers++ == uplink)
            return link;
        last_peer = ends[1];
    }
    wd_reader_refuse(matrix->input, "link_id: the switch has only %lld links upwards", (long long)peers);
}

static void read_failure(struct matrix *matrix) {
    wd_reader *input = matrix->input;
    const char *type = NULL;
    int64_t number = -1;
    int64_t uplink = -1;
    for (const char *word = NULL; (word = next_on_line(input));) {
        if (strcasecmp(word, "switch_type") == 0 && !type)
            type = value_of(input, "switch_type");
        else if (strcasecmp(word, "switch_id") == 0 && number < 0)
            number = integer_of(input, "switch_id", 0, MOST_NODES);
        else if (strcasecmp(word, "link_id") == 0 && uplink < 0)
            uplink = integer_of(input, "link_id", 0, MOST_LINKS);
        else
            wd_reader_refuse(input, "\"%.40s\" is not a key of a failure, or repeats one", word);
    }
    const int tier = type ? find_word(WD_NAMES("TOR", "AGG"), type) : -1;
    if (tier < 0 || number < 0 || uplink < 0)
        wd_reader_refuse(input, "a failure needs a switch_type of TOR or AGG, a switch_id and a link_id");
    draft_add_failed_link(&matrix->draft, find_uplink(matrix, (enum tier)tier, number, uplink));
}

static void read_lines(struct matrix *matrix) {
    for (char *word = NULL; (word = wd_reader_word(matrix->input));) {
        char *arrow = strstr(word, "->");
        if (arrow)
            read_flow(matrix, word, arrow);
        else if (strcasecmp(word, "trigger") == 0)
            read_trigger(matrix);
        else if (strcasecmp(word, "failure") == 0)
            read_failure(matrix);
        else if (find_word(COUNT_NAMES, word) >= 0)
            read_count(matrix, (enum count)find_word(COUNT_NAMES, word));
        else
            wd_reader_refuse(matrix->input, "\"%.40s\" starts no count, flow such as 0->1, trigger or failure", word);
    }
    const size_t found[COUNTS] = {[CONNECTIONS] = matrix->draft.flows.count,
                                  [TRIGGERS] = matrix->trigger_count,
                                  [FAILURES] = matrix->draft.flows.failed_link_count};
    matrix->input->line = 0;
    for (enum count count = CONNECTIONS; count < COUNTS; count++)
        if (found[count] != (size_t)matrix->declared[count])
            wd_reader_refuse(matrix->input, "%s: the header gives %lld, and the file has %zu", COUNT_NAMES[count],
                             (long long)matrix->declared[count], found[count]);
}

/* uet-htsim reads microseconds, and csg-htsim picoseconds. Starts are nearly always plain in only one of them: nobody
 * spreads flows over less than 10 ns, and no run of htsim lasts a second. */
static enum start_unit choose_start_unit(const struct matrix *matrix) {
    static const double TEN_NANOSECONDS_IN_PICOSECONDS = 1e4;
    static const double SECOND_IN_MICROSECONDS = 1e6;
    const wd_reader *input = matrix->input;
    if (matrix->settings->traffic.start_unit != START_UNIT_AUTO)
        return (enum start_unit)matrix->settings->traffic.start_unit;
    const bool is_small = matrix->latest_start < TEN_NANOSECONDS_IN_PICOSECONDS;
    if (!is_small && matrix->latest_start < SECOND_IN_MICROSECONDS)
        wd_reader_refuse(input,
                         "start: %.15g may be microseconds, as in uet-htsim, or picoseconds, as in csg-htsim; set "
                         "start_unit to us or ps",
                         matrix->latest_start);
    wd_notice(input->builder, "%s: the starts, up to %.15g, are read as %s; start_unit=%s gives the other reading",
              input->path, matrix->latest_start,
              is_small ? "microseconds, as in uet-htsim" : "picoseconds, as in csg-htsim", is_small ? "ps" : "us");
    return is_small ? START_UNIT_MICROSECONDS : START_UNIT_PICOSECONDS;
}

static void convert_starts(const struct matrix *matrix) {
    if (matrix->latest_start == 0)
        return;
    const char *unit = choose_start_unit(matrix) == START_UNIT_MICROSECONDS ? "us" : "ps";
    for (size_t flow = 0; flow < matrix->draft.flows.count; flow++) {
        const struct connection *connection = &matrix->connections[flow];
        matrix->input->line = connection->line;
        if (connection->start)
            matrix->draft.flows.items[flow].start = read_time_in(matrix->input, connection->start, unit, "start");
    }
}

static int compare_triggers(const void *left, const void *right) {
    const uint32_t a = ((const struct trigger *)left)->id;
    const uint32_t b = ((const struct trigger *)right)->id;
    return (a > b) - (a < b);
}

static void sort_triggers(const struct matrix *matrix) {
    if (matrix->trigger_count > 0)
        qsort(matrix->triggers, matrix->trigger_count, sizeof *matrix->triggers, compare_triggers);
    for (size_t i = 1; i < matrix->trigger_count; i++) {
        matrix->input->line = matrix->triggers[i].line;
        if (matrix->triggers[i].id == matrix->triggers[i - 1].id)
            wd_reader_refuse(matrix->input, "trigger %u is also on line %u", matrix->triggers[i].id,
                             matrix->triggers[i - 1].line);
    }
}

static struct trigger *find_trigger(const struct matrix *matrix, uint32_t id) {
    if (id <= matrix->trigger_count && matrix->triggers[id - 1].id == id)
        return &matrix->triggers[id - 1];
    struct trigger *trigger = NULL;
    if (matrix->trigger_count > 0)
        trigger =
            bsearch(&(struct trigger){id}, matrix->triggers, matrix->trigger_count, sizeof *trigger, compare_triggers);
    if (!trigger)
        wd_reader_refuse(matrix->input, "no line defines trigger %u", id);
    return trigger;
}

static void count_uses(const struct matrix *matrix) {
    for (uint32_t flow = 0; flow < matrix->draft.flows.count; flow++) {
        struct connection *connection = &matrix->connections[flow];
        matrix->input->line = connection->line;
        for (enum trigger_use use = STARTED_BY; use < TRIGGER_USES; use++) {
            if (connection->triggers[use] == 0)
                continue;
            struct trigger *trigger = find_trigger(matrix, connection->triggers[use]);
            connection->triggers[use] = (uint32_t)(trigger - matrix->triggers) + 1;
            if (use != STARTED_BY)
                trigger->signals++;
            else if (trigger->flows++ == 0)
                trigger->first_flow = flow;
        }
    }
}

/* A trigger belongs to the source of its first flow. One that merely hands a signal on to one flow needs no task. */
static signal_target place_trigger(struct matrix *matrix, const struct trigger *trigger) {
    const uint32_t needed = trigger->type == BARRIER ? trigger->count : 1;
    if (trigger->flows == 0)
        return NO_TARGET;
    if (trigger->flows == 1 && trigger->signals == 1 && needed == 1)
        return flow_target(trigger->first_flow);
    struct task task = {matrix->draft.flows.items[trigger->first_flow].source, needed, .kind = TASK_JOIN};
    if (trigger->type == MULTISHOT)
        task.kind = TASK_DEALER;
    else if (trigger->signals > needed)
        task.kind = TASK_BARRIER;
    return task_target(draft_add_task(&matrix->draft, task));
}

static signal_target target_of(const struct matrix *matrix, uint32_t flow, enum trigger_use use) {
    const uint32_t trigger = matrix->connections[flow].triggers[use];
    return trigger == 0 ? NO_TARGET : matrix->triggers[trigger - 1].target;
}

static void connect_triggers(struct matrix *matrix) {
    sort_triggers(matrix);
    count_uses(matrix);
    for (size_t i = 0; i < matrix->trigger_count; i++)
        matrix->triggers[i].target = place_trigger(matrix, &matrix->triggers[i]);
    for (uint32_t flow = 0; flow < matrix->draft.flows.count; flow++) {
        matrix->draft.flows.items[flow].on_sent = target_of(matrix, flow, SIGNALS_WHEN_SENT);
        matrix->draft.flows.items[flow].on_received = target_of(matrix, flow, SIGNALS_WHEN_RECEIVED);
        const signal_target starter = target_of(matrix, flow, STARTED_BY);
        if (starter != NO_TARGET && !is_flow_target(starter))
            draft_add_edge(&matrix->draft, (struct edge){target_number(starter), flow_target(flow)});
    }
}

/* htsim's topologies start with Nodes too. */
bool is_connection_matrix(const char *text) {
    return starts_with_setting(text, COUNT_NAMES) && (strstr(text, "->") || strcasestr(text, "Connections"));
}

struct flows flows_read_connection_matrix(wd_reader *input, const struct settings *settings,
                                          const struct topology *topology) {
    struct matrix matrix = {input, settings, topology, topology_hosts(input->builder, topology), .draft = {input}};
    read_lines(&matrix);
    convert_starts(&matrix);
    connect_triggers(&matrix);
    const struct flows flows = draft_finish(&matrix.draft);
    const struct stuck stuck = find_stuck(input->builder, &flows, matrix.is_endless);
    if (stuck.flows > 0)
        wd_notice(input->builder,
                  "%s:%u: this flow never starts, as its trigger has too few signals; %zu flows in all do not",
                  input->path, matrix.connections[stuck.first_flow].line, stuck.flows);
    if (matrix.addon_line > 0)
        wd_notice(input->builder, "%s:%zu: addon has no effect, as in htsim", input->path, matrix.addon_line);
    return flows;
}
