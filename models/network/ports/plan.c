#include "network/ports/plan.h"

#include "network/link_names.h"
#include "network/routes/bits.h"

#include <math.h>

enum { PAYLOADS_BEFORE_PAUSE = 15 }; /* htsim's, like the next */
static const double RESUME_FRACTION = 0.8;

/* HPCC's: marks from 400 kB to 1,600 kB at 100 Gbit/s, in proportion at other rates. */
static const double ECN_BYTES_PER_BPS = 4e-6;
static const double ECN_MAX_OVER_MIN = 4;
static const double ECN_CHANCE = 0.2;
static const double NO_LIMIT = 0x1p60;

/* A parameter with one value for all links, or one for each rate. */
struct by_rate {
    wd_reader input;
    struct rate_value {
        double rate, value; /* a rate of 0 stands for all others */
    } * items;
    size_t count;
};

static struct by_rate parse_by_rate(wd_builder *builder, const char *name, const char *list, const char *unit) {
    struct by_rate map = {{builder, wd_format(builder, "network: parameter %s", name)}};
    char *rest = link_list_open(&map.input, list ? list : "");
    for (char *text = NULL; (text = link_list_next(&rest));) {
        struct rate_value item = {0, NO_LIMIT};
        if (strchr(text, ':'))
            item.rate =
                topology_check_rate(&map.input, wd_reader_quantity(&map.input, strsep(&text, ":"), "bps", "a rate"));
        if (!unit || strcmp(text, "never") != 0)
            item.value = fmin(wd_reader_quantity(&map.input, text, unit, "a value"), NO_LIMIT);
        if (item.value < 0 || (!unit && item.value > 1))
            wd_reader_refuse(&map.input, "%s is %s", text, unit ? "negative" : "not a chance from 0 to 1");
        for (size_t i = 0; i < map.count; i++)
            if (map.items[i].rate == item.rate)
                wd_reader_refuse(&map.input, "it gives two values for the same links; write each as RATE:VALUE");
        map.items = wd_reader_grow(&map.input, map.items, map.count, sizeof item);
        map.items[map.count++] = item;
    }
    return map;
}

static double value_at_rate(const struct by_rate *map, double rate, double if_unset) {
    double value = map->count == 0 ? if_unset : NAN;
    for (size_t i = 0; i < map->count; i++) {
        if (fabs(map->items[i].rate - rate) < 0.5)
            return map->items[i].value;
        if (map->items[i].rate == 0)
            value = map->items[i].value;
    }
    if (isnan(value))
        wd_reader_refuse(&map->input, "it has no value for the links of %g Gbps", rate / 1e9);
    return value;
}

struct ramps {
    struct by_rate min, max, chance;
    double step; /* the parameter `ecn`, in bytes */
};

static void set_ramp(const struct ramps *ramps, double rate, struct port_rule *rule) {
    const double min = value_at_rate(&ramps->min, rate, ramps->step > 0 ? ramps->step - 1 : ECN_BYTES_PER_BPS * rate);
    const double max = value_at_rate(&ramps->max, rate, ramps->step > 0 ? min : ECN_MAX_OVER_MIN * min);
    if (max < min && min < NO_LIMIT)
        wd_reader_refuse(&ramps->max.input, "%.0f B is below ecn_min, which is %.0f B at %g Gbps", max, min,
                         rate / 1e9);
    rule->ecn_min = llround(min);
    rule->ecn_max = llround(fmax(min, max));
    rule->ecn_slope = max > min ? value_at_rate(&ramps->chance, rate, ECN_CHANCE) / (max - min) : 0;
}

static double least_host_rate(const struct fabric *fabric) {
    double least = GREATEST_RATE;
    for (uint32_t port = 0; port < fabric_port_count(fabric); port++)
        if (fabric->topology.nodes[fabric->ports[port].peer].role & ROLE_HOST)
            least = fmin(least, fabric_link(fabric, port)->rate);
    return least;
}

/* A port that is faster than the hosts' gets twice the share for each doubling, up to all that is free. */
static double share_at_rate(double share, double rate, double host_rate) {
    while (rate > host_rate && share < 1) {
        rate /= 2;
        share = fmin(2 * share, 1);
    }
    return share;
}

static void set_rooms(const struct port_plan *plan, const struct fabric *fabric, uint32_t room,
                      struct port_rule *rule) {
    rule->room = room > 0 ? room : (int64_t)NO_LIMIT;
    const double by_frames = (double)(plan->most_frames + 1) * fabric->format.full_size;
    rule->urgent_room = (int64_t)(plan->pfc == PFC_OFF ? 2 * fmin((double)rule->room, by_frames) : NO_LIMIT);
}

static int64_t lowered(int64_t least, double value) {
    return value < (double)least ? (int64_t)value : least;
}

static void note_least(struct port_plan *plan, const struct frame_format *format, const struct line *line,
                       const struct port_rule *rule) {
    const double safe_bytes = fmax((double)(rule->urgent_room - format->full_size), 0);
    plan->least_ecn_min = lowered(plan->least_ecn_min, (double)rule->ecn_min);
    plan->safe_urgent_backlog = lowered(plan->safe_urgent_backlog, safe_bytes * line->ticks_per_byte);
    plan->least_urgent_run =
        lowered(plan->least_urgent_run, LONGEST_URGENT_RUN * (double)line_time(line, format->least_size));
}

static void make_rules(wd_builder *builder, const struct fabric *fabric, struct port_plan *plan,
                       const struct port_options *options) {
    if (fabric->queue.mark_at > 0 && options->ecn_max && !options->ecn_min)
        wd_refuse(builder, "network: parameter ecn_max: it goes with ecn_min, and not with ecn");
    const struct ramps ramps = {parse_by_rate(builder, "ecn_min", options->ecn_min, "B"),
                                parse_by_rate(builder, "ecn_max", options->ecn_max, "B"),
                                parse_by_rate(builder, "ecn_chance", options->ecn_chance, NULL),
                                options->ecn_min ? 0 : (double)fabric->queue.mark_at * fabric->format.full_size};
    const double host_rate = least_host_rate(fabric);
    struct port_rule *rules = wd_scratch(builder, NULL, fabric_port_count(fabric) + 1, sizeof *rules);
    uint32_t *rule_of = wd_alloc(builder, fabric_port_count(fabric) + 1, sizeof *rule_of);
    uint32_t last = 0; /* the ports of hosts have rule 0, which is never read */
    double last_rate = 0;
    uint32_t last_room = 0;
    bool last_marks = false;
    plan->least_ecn_min = plan->safe_urgent_backlog = plan->least_urgent_run = (int64_t)NO_LIMIT;
    for (uint32_t port = 0; port < fabric_port_count(fabric); port++) {
        const uint32_t node = fabric_owner(fabric, port);
        if (!(fabric->topology.nodes[node].role & ROLE_SWITCH))
            continue;
        const struct link *link = fabric_link(fabric, port);
        const uint32_t room = link->queue[link->ends[1] == node];
        const bool marks = !(fabric->topology.nodes[node].role & ROLE_IN_SERVER); /* as in SimAI */
        if (link->rate != last_rate || room != last_room || marks != last_marks) {
            struct port_rule *rule = &rules[++last];
            *rule = (struct port_rule){.ecn_min = (int64_t)NO_LIMIT, .ecn_max = (int64_t)NO_LIMIT};
            if (marks)
                set_ramp(&ramps, link->rate, rule);
            /* A threshold must fit in 63 bits, and no queue could reach this one. */
            rule->share =
                fmin(share_at_rate(options->buffer_share, link->rate, host_rate), NO_LIMIT / options->switch_buffer);
            set_rooms(plan, fabric, room, rule);
            note_least(plan, &fabric->format, &fabric->ports[port].line, rule);
            last_rate = link->rate;
            last_room = room;
            last_marks = marks;
        }
        rule_of[port] = last;
    }
    plan->rules = memcpy(wd_alloc(builder, last + 1, sizeof *rules), rules, (last + 1) * sizeof *rules);
    plan->rule_of = rule_of;
}

/* What can still arrive once a pause is decided: the frame that decides it, and as much as the line carries while the
 * pause waits for a frame to end, while it travels, and while the neighbour's last frame is sent and travels. HPCC's
 * three times the delay is mostly more. */
static double headroom_of(const struct fabric *fabric, uint32_t port) {
    const double ticks_per_byte = fabric->ports[port].line.ticks_per_byte;
    const double there = (double)fabric_delay(fabric, port) / ticks_per_byte;
    const double back = (double)fabric_delay(fabric, fabric->ports[port].opposite) / ticks_per_byte;
    return fmax(1.5 * (there + back), there + back + 3.0 * fabric->format.full_size + fabric->format.least_size);
}

static const int64_t *make_pools(wd_builder *builder, const struct fabric *fabric, const struct port_plan *plan,
                                 double buffer) {
    int64_t *pools = wd_alloc(builder, fabric->topology.node_count, sizeof *pools);
    const double guaranteed = plan->pfc == PFC_FIXED ? (double)plan->pause_above : RESERVED_BYTES;
    for (uint32_t node = 0; node < fabric->topology.node_count; node++) {
        if (!(fabric->topology.nodes[node].role & ROLE_SWITCH))
            continue;
        double set_aside = 0;
        for (uint32_t port = fabric->links.first[node]; plan->pfc != PFC_OFF && port < fabric->links.first[node + 1];
             port++)
            set_aside += plan->lane_count * (headroom_of(fabric, port) + guaranteed);
        struct node_name name;
        if (set_aside > buffer)
            wd_refuse(builder,
                      "network: parameter switch_buffer: PFC needs %.0f B at node %s for what arrives before its "
                      "pauses take effect; raise switch_buffer, or set pfc=off",
                      ceil(set_aside), topology_name(&fabric->topology, node, &name));
        pools[node] = llround(buffer - set_aside);
    }
    return pools;
}

static void assign_lanes(struct port_plan *plan, const struct flows *flows) {
    bool is_used[PRIORITIES] = {[DEFAULT_PRIORITY] = flows->count == 0};
    for (size_t i = 0; i < flows->count; i++)
        is_used[flows->items[i].priority] = true;
    for (uint32_t priority = 0; priority < PRIORITIES; priority++) {
        if (is_used[priority]) {
            plan->priority_of[plan->lane_count] = (uint8_t)priority;
            plan->lane_of[priority] = plan->lane_count++;
        }
    }
}

uint32_t port_plan_usual_hops(const struct fabric *fabric) {
    uint32_t most = 0;
    for (size_t flow = 0; flow < fabric->flows.count && most < MOST_TELEMETRY_HOPS; flow++)
        for (uint32_t links = 0; fabric->paths[fabric->routes[flow].there + links] != PATH_END; links++)
            if (links > most && most < MOST_TELEMETRY_HOPS)
                most = links;
    return most;
}

/* Long enough that few ordinary pauses are looked into. */
static wd_time stall_time_of(wd_builder *builder, const struct fabric *fabric) {
    static const double LEAST_SECONDS = 100e-6;
    static const double HOPS = 20;
    double time = LEAST_SECONDS * wd_ticks_per_unit(builder);
    for (uint32_t port = 0; port < fabric_port_count(fabric); port++)
        time = fmax(time, HOPS * ((double)fabric_delay(fabric, port) +
                                  (double)line_time(&fabric->ports[port].line, fabric->format.full_size)));
    return (wd_time)fmin(time, NO_LIMIT);
}

/* A node that lags emits many frames in one firing, but takes that time from the lookahead. So it lags no longer than
 * it needs to collect a hundred or so, and by less than half of its links' delays. A host that may forward has no lag,
 * as its own frames must find its ports up to date. A discipline that decides at departures may drop a frame, which a
 * report could not foresee, so it is always asked on time. */
static const wd_time *make_lags(wd_builder *builder, const struct fabric *fabric, const struct port_plan *plan) {
    static const double FULL_FRAMES = 128;
    static const double PART_OF_DELAY = 0.4;
    wd_time *lags = wd_alloc(builder, fabric->topology.node_count, sizeof *lags);
    for (uint32_t node = 0; node < fabric->topology.node_count && !plan->discipline.depart; node++) {
        if (fabric->topology.nodes[node].role & ROLE_HOST ? !fabric_is_leaf(fabric, node)
                                                          : group_size(&fabric->links, node) == 0)
            continue;
        double least_delay = NO_LIMIT;
        double frames_per_tick = 0;
        for (uint32_t port = fabric->links.first[node]; port < fabric->links.first[node + 1]; port++) {
            least_delay = fmin(least_delay, (double)fabric_delay(fabric, port));
            frames_per_tick += 1 / (fabric->ports[port].line.ticks_per_byte * fabric->format.full_size);
        }
        lags[node] = (wd_time)fmin(PART_OF_DELAY * least_delay, FULL_FRAMES / frames_per_tick);
    }
    return lags;
}

static void set_thresholds(wd_builder *builder, struct port_plan *plan, const struct port_options *options,
                           uint32_t payload) {
    if (plan->pfc != PFC_FIXED && (options->pause_above > 0 || options->resume_below > 0))
        wd_refuse(builder, "network: parameter %s: it needs pfc=fixed",
                  options->pause_above > 0 ? "pause_above" : "resume_below");
    const double above = options->pause_above > 0 ? options->pause_above : (double)PAYLOADS_BEFORE_PAUSE * payload;
    const double below = options->resume_below > 0 ? options->resume_below : RESUME_FRACTION * above;
    if (below > above)
        wd_refuse(builder, "network: parameter resume_below: it is above pause_above, which is %.0f B", above);
    plan->pause_above = llround(above);
    plan->resume_below = (int64_t)ceil(below);
}

const struct port_plan *port_plan_new(wd_builder *builder, const struct fabric *fabric,
                                      const struct settings *settings) {
    const struct port_options *options = &settings->ports;
    const struct algorithm *discipline =
        settings->discipline.algorithm ? settings->discipline.algorithm : builtin_disciplines[0];
    if (settings->pcap)
        wd_refuse(builder, "network: parameter pcap: only transport=tcp can be captured");
    struct port_plan *plan = wd_alloc(builder, 1, sizeof *plan);
    *plan = (struct port_plan){
        .pfc = (enum pfc_rule)options->pfc,
        .is_strict = options->scheduling == SCHEDULING_STRICT,
        /* With failures, a detour can be of any length. */
        .frame_bytes = (uint32_t)frame_message_size(&fabric->format, fabric->failures ? MOST_TELEMETRY_HOPS : 0),
        .most_frames = settings->queue.limit,
        .stall_time = stall_time_of(builder, fabric),
        .discipline = *(const struct queue_discipline *)discipline,
        .discipline_parameters = settings->discipline.parameters,
    };
    plan->has_own_discipline = plan->discipline.arrive || plan->discipline.depart;
    plan->lags = make_lags(builder, fabric, plan);
    make_rules(builder, fabric, plan, options);
    if (plan->discipline.trims && plan->pfc != PFC_OFF)
        wd_refuse(builder, "network: discipline=%s needs pfc=off, as no queue is ever full under PFC",
                  discipline->name);
    assign_lanes(plan, &fabric->flows);
    set_thresholds(builder, plan, options, fabric->format.payload);
    plan->pools = make_pools(builder, fabric, plan, options->switch_buffer);
    return plan;
}

void port_plan_refuse_for_tcp(wd_builder *builder, const struct settings *settings) {
    const struct port_options *options = &settings->ports;
    const struct {
        const char *name;
        bool is_set;
    } parameters[] = {
        {"pfc", options->pfc != PFC_OFF},
        {"switch_buffer", options->switch_buffer != 0 && options->switch_buffer != DEFAULT_SWITCH_BUFFER},
        {"buffer_share", options->buffer_share != 0 && options->buffer_share != DEFAULT_BUFFER_SHARE},
        {"pause_above", options->pause_above > 0},
        {"resume_below", options->resume_below > 0},
        {"ecn_min", options->ecn_min != NULL},
        {"ecn_max", options->ecn_max != NULL},
        {"ecn_chance", options->ecn_chance != NULL},
        {"scheduling", options->scheduling != SCHEDULING_ROUND_ROBIN},
        {"discipline", settings->discipline.position != 0},
    };
    for (size_t i = 0; i < sizeof parameters / sizeof *parameters; i++)
        if (parameters[i].is_set)
            wd_refuse(builder,
                      "network: parameter %s: it needs transport=roce or ndp. Under tcp each port is one drop-tail "
                      "FIFO, which the parameters queue and ecn describe",
                      parameters[i].name);
}
