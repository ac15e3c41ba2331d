/* The core of Swift (Kumar et al. 2020) as cc=swift: a window that keeps the round trip near a target. */
#include <network/extend.h>

struct parameters {
    wd_time swift_queueing;
    double swift_ai, swift_beta, swift_most_cut;
};

struct swift {
    double packets; /* the window */
    wd_time rtt, last_cut;
};

/* A window of less than one packet becomes a rate. */
static void set_window(const struct control_call *call, double packets) {
    struct swift *swift = call->state;
    struct controlled_flow *flow = call->flow;
    swift->packets = packets > 0.01 ? packets : 0.01;
    flow->window = swift->packets * flow->mtu;
    flow->rate = swift->packets < 1 ? 8 * flow->window / wd_to_units(call->ctx, swift->rtt) : flow->line_rate;
}

static void start(const struct control_call *call) {
    struct swift *swift = call->state;
    swift->rtt = call->flow->base_rtt;
    swift->last_cut = call->now;
    set_window(call, call->flow->bdp / call->flow->mtu);
}

static void stamp(const struct control_call *call, void *header) {
    *(wd_time *)header = call->now;
}

/* At most once a round trip. */
static void cut(const struct control_call *call, double share) {
    const double most = ((const struct parameters *)call->parameters)->swift_most_cut;
    struct swift *swift = call->state;
    if (call->now - swift->last_cut < swift->rtt)
        return;
    swift->last_cut = call->now;
    set_window(call, swift->packets * (1 - (share < most ? share : most)));
}

static void take_feedback(const struct control_call *call, const struct feedback *feedback) {
    const struct parameters *parameters = call->parameters;
    struct swift *swift = call->state;
    const wd_time target = call->flow->base_rtt + parameters->swift_queueing;
    swift->rtt = call->now - *(const wd_time *)feedback->header;
    const double step = parameters->swift_ai * feedback->delivered;
    if (swift->rtt < target)
        set_window(call, swift->packets + (swift->packets < 1 ? step : step / swift->packets));
    else
        cut(call, parameters->swift_beta * (double)(swift->rtt - target) / (double)swift->rtt);
}

static void take_loss(const struct control_call *call, bool is_timeout) {
    cut(call, 1);
}

static const wd_field fields[] = {
    {WD_FIELD(struct parameters, swift_queueing, WD_TIME), "10us", "the target, above the base round trip", .max = 1},
    {WD_FIELD(struct parameters, swift_ai, WD_REAL), "1", "increase in each round trip", "packets"},
    {WD_FIELD(struct parameters, swift_beta, WD_REAL), "0.8", "how hard the window is cut", .max = 1},
    {WD_FIELD(struct parameters, swift_most_cut, WD_REAL), "0.5", "the greatest share that one cut takes", .max = 1},
    {0}};

static const struct rate_control swift_control = {
    .about = {"swift", fields, sizeof(struct parameters)},
    .state_size = sizeof(struct swift),
    .header_size = sizeof(wd_time),
    .start = start,
    .send = stamp,
    .feedback = take_feedback,
    .loss = take_loss,
};

int main(int argc, char **argv) {
    return network_main(argc, argv, &(struct network_extensions){.cc = RATE_CONTROLS(&swift_control)});
}
