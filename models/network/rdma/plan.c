#include "network/rdma/plan.h"

#include "network/routes/path_choice.h"

#include <math.h>

/* HPCC's header has room for five hops of 8 bytes, and their count. */
enum { TELEMETRY_BYTES = 42 };

/* NDP's first window must last until the first pull comes, although queues hold the packets up a little. */
static const double WINDOW_OVER_BDP = 1.15;

static uint32_t lesser(int64_t a, int64_t b) {
    return (uint32_t)(a < b ? a : b);
}

static void check_control(wd_builder *builder, const struct rate_control *control) {
    if (control->state_size > MOST_CONTROL_STATE || control->receiver_state_size > MOST_CONTROL_STATE ||
        control->header_size > MOST_HEADER_BYTES)
        wd_refuse(builder, "network: cc=%s: a state may have %d bytes, and a header %d", control->about.name,
                  MOST_CONTROL_STATE, MOST_HEADER_BYTES);
}

static void size_frames(struct rdma_plan *plan) {
    const struct rdma_options *options = &plan->options;
    const struct rate_control *control = plan->control;
    plan->overhead = (uint32_t)options->header + (uint32_t)control->header_size;
    if (control->uses_telemetry)
        plan->overhead += TELEMETRY_BYTES;
    plan->reply_size = (uint32_t)options->ack_size;
    if (plan->overhead > options->header && plan->overhead > plan->reply_size)
        plan->reply_size = plan->overhead;
    plan->format = (struct frame_format){.payload = (uint32_t)options->mtu,
                                         .full_size = (uint32_t)options->mtu + plan->overhead,
                                         .least_size = lesser(plan->overhead, plan->reply_size),
                                         .trimmed_size = plan->overhead,
                                         .header_bytes = (uint32_t)(control->header_size + 7) / 8 * 8,
                                         .has_telemetry = control->uses_telemetry};
}

struct rdma_plan *rdma_plan_new(wd_builder *builder, const struct settings *settings) {
    struct rdma_plan *plan = wd_alloc(builder, 1, sizeof *plan);
    plan->options = settings->rdma;
    plan->control = (const struct rate_control *)settings->rdma.control.algorithm;
    check_control(builder, plan->control);
    size_frames(plan);
    plan->is_ndp = settings->transport == TRANSPORT_NDP;
    plan->is_selective = plan->is_ndp || plan->options.recovery == RECOVERY_SELECTIVE;
    plan->has_one_path = settings->routing.position == ROUTING_ECMP;
    plan->finds_gaps = plan->is_selective && plan->has_one_path && !plan->is_ndp;
    plan->has_pauses = settings->ports.pfc != PFC_OFF;
    plan->replies_heed_pauses = plan->has_pauses && plan->options.ack_priority == ACKS_SAME;
    plan->min_rto = settings->tcp.min_rto;
    plan->pull_spacing = plan->format.full_size / plan->options.pull_rate;
    plan->data_flags =
        (plan->control->uses_ecn ? FRAME_ECN_CAPABLE : 0) | (plan->control->uses_telemetry ? FRAME_TELEMETRY : 0);
    plan->reply_flags = FRAME_REPLY | (plan->options.ack_priority == ACKS_HIGH ? FRAME_URGENT : 0);
    return plan;
}

/* A go-back-N receiver discards what overtakes, which is a loss too. */
static bool can_lose(const struct rdma_plan *plan, const struct fabric *fabric, const struct settings *settings) {
    for (size_t port = 0; port < 2 * (size_t)fabric->topology.link_count; port++)
        if (fabric->ports[port].line.loss > 0)
            return true;
    return !plan->has_pauses || fabric->failures || settings->discipline.position != 0 ||
           (!plan->is_selective && !plan->has_one_path);
}

static void survey_flows(wd_builder *builder, struct rdma_plan *plan, const struct fabric *fabric) {
    const struct flows *flows = &fabric->flows;
    plan->positions = wd_alloc(builder, flows->count, sizeof *plan->positions);
    plan->has_one_priority = true;
    for (uint32_t i = 0; i < flows->count; i++) {
        const uint32_t number = fabric->outgoing.items[i];
        const struct flow *flow = &flows->items[number];
        plan->positions[number] = i - fabric->outgoing.first[flow->source];
        plan->has_one_priority &= flow->priority == flows->items[0].priority;
        if (flow->bytes / plan->options.mtu >= INT32_MAX)
            wd_refuse(builder, "network: flow %u has over %d packets; raise mtu", number, INT32_MAX);
    }
}

static void choose_first_window(wd_builder *builder, struct rdma_plan *plan, const struct settings *settings) {
    const double packets = fmin(fmax(ceil(WINDOW_OVER_BDP * plan->greatest_bdp / plan->format.full_size), 1), 1e6);
    wd_default(builder, "initial_window", wd_format(builder, "%.0f", packets), "network");
    plan->first_window = (uint32_t)settings->tcp.initial_window;
}

void rdma_plan_complete(wd_builder *builder, struct rdma_plan *plan, const struct fabric *fabric,
                        const struct settings *settings) {
    plan->can_lose = can_lose(plan, fabric, settings);
    survey_flows(builder, plan, fabric);
    if (plan->is_ndp || plan->control->start || plan->control->send || plan->control->feedback ||
        plan->options.window != WINDOW_NONE)
        rdma_find_longest_path(builder, plan, fabric);
    if (plan->is_ndp)
        choose_first_window(builder, plan, settings);
}
