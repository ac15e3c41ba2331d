/* TIMELY (Mittal et al. 2015) as HPCC's simulator has it: once a round trip, the rate follows the round trip's
 * gradient. */
#include "network/rdma/rate_control.h"

#include <string.h>

enum { STEPS_BEFORE_HYPER = 5 };

struct parameters {
    double gain, beta, additive_step, hyper_step;
    wd_time low, high, min_rtt;
};

struct timely {
    wd_time last_rtt;
    double difference; /* between successive round trips, smoothed */
    uint32_t round_end, increases;
};

static void stamp(const struct control_call *call, void *header) {
    memcpy(header, &call->now, sizeof call->now);
}

static void adjust(const struct control_call *call, wd_time rtt) {
    const struct parameters *parameters = call->parameters;
    struct timely *timely = call->state;
    struct controlled_flow *flow = call->flow;
    timely->difference =
        (1 - parameters->gain) * timely->difference + parameters->gain * (double)(rtt - timely->last_rtt);
    if (rtt < parameters->low || (rtt <= parameters->high && timely->difference <= 0)) {
        flow->rate += timely->increases++ < STEPS_BEFORE_HYPER
                          ? given_or_share(parameters->additive_step, flow, 1.0 / 1000)
                          : given_or_share(parameters->hyper_step, flow, 1.0 / 200);
        return;
    }
    const double excess = rtt > parameters->high ? 1 - (double)parameters->high / (double)rtt
                                                 : timely->difference / (double)parameters->min_rtt;
    flow->rate *= 1 - parameters->beta * excess;
    timely->increases = 0;
}

static void take_feedback(const struct control_call *call, const struct feedback *feedback) {
    struct timely *timely = call->state;
    if (feedback->acknowledged <= timely->round_end)
        return;
    const wd_time rtt = call->now - *(const wd_time *)feedback->header;
    if (timely->round_end > 0)
        adjust(call, rtt);
    timely->round_end = call->flow->sent;
    timely->last_rtt = rtt;
}

#define FIELD(name_, member, kind_) .changeable = true, ALGORITHM_FIELD(name_, struct parameters, member, kind_)

static const wd_field fields[] = {
    {FIELD("timely_gain", gain, WD_REAL), "0.875", "weight of each round trip in the gradient", .max = 1},
    {FIELD("timely_beta", beta, WD_REAL), "0.8", "how hard the rate is cut", .max = 1},
    {FIELD("timely_low", low, WD_TIME), "50us", "a shorter round trip raises the rate", .max = 60},
    {FIELD("timely_high", high, WD_TIME), "500us", "a longer round trip cuts the rate", .max = 60},
    {FIELD("timely_min_rtt", min_rtt, WD_TIME), "20us", "the gradient's unit", .min = 1e-9, .max = 60},
    {FIELD("timely_ai", additive_step, WD_REAL), NULL, "the first five steps, if not 1/1000 of the link", "bps", 1},
    {FIELD("timely_hai", hyper_step, WD_REAL), NULL, "later steps, if not 1/200 of the link", "bps", 1},
    {0}};

const struct rate_control timely_rate_control = {
    .about = {"timely", fields, sizeof(struct parameters)},
    .state_size = sizeof(struct timely),
    .header_size = sizeof(wd_time),
    .send = stamp,
    .feedback = take_feedback,
};
