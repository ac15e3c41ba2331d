/* DCQCN (Zhu et al. 2015) as Mellanox's NICs and HPCC's simulator have it. A notification is a bit in the
 * acknowledgement of a marked packet, and timers alone raise the rate. */
#include "network/rdma/rate_control.h"

struct parameters {
    double gain, additive_step, hyper_step;
    wd_time alpha_interval, decrease_interval, increase_interval;
    int64_t recoveries;
    int clamps;
};

/* A real NIC's three timers tick all the time. Here alpha is worked out when it is needed, and the one timer stands for
 * the next tick that changes the rate. */
struct dcqcn {
    double alpha, target;
    wd_time next_alpha, next_decrease, next_increase;
    uint32_t increases; /* since the last cut */
    bool was_notified;
    bool has_news_for_alpha, has_news_for_rate;
};

static void set_timer(struct controlled_flow *flow, const struct dcqcn *dcqcn) {
    const bool cuts_first = dcqcn->has_news_for_rate && dcqcn->next_decrease < dcqcn->next_increase;
    flow->timer = cuts_first ? dcqcn->next_decrease : dcqcn->next_increase;
}

/* Moves a periodic timer past `now`, and returns how often it has ticked. */
static int64_t count_ticks(wd_time *next, wd_time interval, wd_time now) {
    if (*next > now)
        return 0;
    const int64_t ticks = (now - *next) / interval + 1;
    *next += ticks * interval;
    return ticks;
}

static void update_alpha(const struct parameters *parameters, struct dcqcn *dcqcn, wd_time now) {
    const int64_t ticks = count_ticks(&dcqcn->next_alpha, parameters->alpha_interval, now);
    if (ticks == 0)
        return;
    double decay = 1 - parameters->gain;
    dcqcn->alpha = decay * dcqcn->alpha + parameters->gain * dcqcn->has_news_for_alpha;
    dcqcn->has_news_for_alpha = false;
    for (int64_t quiet = ticks - 1; quiet > 0; quiet /= 2) {
        if (quiet % 2 == 1)
            dcqcn->alpha *= decay;
        decay *= decay;
    }
}

static void take_feedback(const struct control_call *call, const struct feedback *feedback) {
    const struct parameters *parameters = call->parameters;
    struct dcqcn *dcqcn = call->state;
    if (!feedback->is_marked)
        return;
    if (dcqcn->was_notified) {
        update_alpha(parameters, dcqcn, call->now);
        count_ticks(&dcqcn->next_decrease, parameters->decrease_interval, call->now);
        dcqcn->has_news_for_alpha = true;
    } else {
        *dcqcn = (struct dcqcn){.alpha = 1,
                                .target = call->flow->rate,
                                .next_alpha = call->now + parameters->alpha_interval,
                                .next_decrease = call->now + parameters->decrease_interval,
                                .next_increase = WD_NEVER,
                                .was_notified = true};
    }
    dcqcn->has_news_for_rate = true;
    set_timer(call->flow, dcqcn);
}

static void cut(const struct control_call *call, const struct parameters *parameters, struct dcqcn *dcqcn) {
    update_alpha(parameters, dcqcn, call->now);
    if (parameters->clamps || dcqcn->increases > 0)
        dcqcn->target = call->flow->rate;
    call->flow->rate *= 1 - dcqcn->alpha / 2;
    dcqcn->increases = 0;
    dcqcn->has_news_for_rate = false;
    dcqcn->next_increase = call->now + parameters->increase_interval;
}

static void increase(struct controlled_flow *flow, const struct parameters *parameters, struct dcqcn *dcqcn) {
    dcqcn->next_increase += parameters->increase_interval;
    if (dcqcn->increases == parameters->recoveries)
        dcqcn->target += given_or_share(parameters->additive_step, flow, 1.0 / 5000);
    else if (dcqcn->increases > parameters->recoveries)
        dcqcn->target += given_or_share(parameters->hyper_step, flow, 1.0 / 500);
    dcqcn->target = within_bounds(flow, dcqcn->target);
    flow->rate = (flow->rate + dcqcn->target) / 2;
    dcqcn->increases++;
    if (flow->line_rate - flow->rate < 1) {
        flow->rate = flow->line_rate;
        dcqcn->next_increase = WD_NEVER;
    }
}

/* When the timers coincide, a cut uses the new alpha, and comes after the increase. */
static void expire(const struct control_call *call) {
    struct dcqcn *dcqcn = call->state;
    if (dcqcn->next_increase == call->now)
        increase(call->flow, call->parameters, dcqcn);
    if (dcqcn->has_news_for_rate && dcqcn->next_decrease == call->now)
        cut(call, call->parameters, dcqcn);
    set_timer(call->flow, dcqcn);
}

#define FIELD(name_, member, kind_) .changeable = true, ALGORITHM_FIELD(name_, struct parameters, member, kind_)

static const wd_field fields[] = {
    {FIELD("dcqcn_gain", gain, WD_REAL), "0.00390625", "weight of each interval in alpha", .max = 1},
    {FIELD("dcqcn_alpha_interval", alpha_interval, WD_TIME), "1us", "between updates of alpha", .min = 1e-8, .max = 60},
    {FIELD("dcqcn_decrease_interval", decrease_interval, WD_TIME), "4us", "between cuts", .min = 1e-8, .max = 60},
    {FIELD("dcqcn_increase_interval", increase_interval, WD_TIME), "300us", "between increases", .min = 1e-8,
     .max = 60},
    {FIELD("dcqcn_recoveries", recoveries, WD_INTEGER), "1", "increases that leave the target alone", .max = 1e6},
    {FIELD("dcqcn_ai", additive_step, WD_REAL), NULL, "the target's first step, if not 1/5000 of the link", "bps", 1},
    {FIELD("dcqcn_hai", hyper_step, WD_REAL), NULL, "its later steps, if not 1/500 of the link", "bps", 1},
    {FIELD("dcqcn_clamp", clamps, WD_CHOICE), "off", "every cut lowers the target", .choices = OFF_OR_ON},
    {0}};

const struct rate_control dcqcn_rate_control = {
    .about = {"dcqcn", fields, sizeof(struct parameters)},
    .state_size = sizeof(struct dcqcn),
    .uses_ecn = true,
    .feedback = take_feedback,
    .expire = expire,
};
