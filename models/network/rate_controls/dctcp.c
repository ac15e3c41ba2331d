/* DCTCP as HPCC's simulator has it: on a rate, of which the window follows. */
#include "network/rdma/rate_control.h"

struct parameters {
    double gain, step;
};

struct dctcp {
    double unmarked; /* 1 - alpha, so that alpha starts at 1 */
    uint32_t round_end, round_size, marks;
    uint32_t cut_end; /* there is no further change until this packet is acknowledged */
    bool has_cut;
};

static void end_round(const struct control_call *call, const struct feedback *feedback) {
    const struct parameters *parameters = call->parameters;
    struct dctcp *dctcp = call->state;
    if (dctcp->round_end > 0) {
        const double marked = dctcp->marks < dctcp->round_size ? (double)dctcp->marks / dctcp->round_size : 1;
        dctcp->unmarked = (1 - parameters->gain) * dctcp->unmarked + parameters->gain * (1 - marked);
        dctcp->marks = 0;
    }
    dctcp->round_size = call->flow->sent - (dctcp->round_end > 0 ? feedback->acknowledged : 0) + 1;
    dctcp->round_end = call->flow->sent;
}

static void take_feedback(const struct control_call *call, const struct feedback *feedback) {
    const struct parameters *parameters = call->parameters;
    struct dctcp *dctcp = call->state;
    dctcp->marks += feedback->is_marked;
    const bool ends_round = feedback->acknowledged > dctcp->round_end;
    if (ends_round)
        end_round(call, feedback);
    if (dctcp->has_cut && feedback->acknowledged <= dctcp->cut_end)
        return;
    dctcp->has_cut = feedback->is_marked;
    if (dctcp->has_cut) {
        call->flow->rate *= 1 - (1 - dctcp->unmarked) / 2;
        dctcp->cut_end = call->flow->sent;
    } else if (ends_round) {
        call->flow->rate += parameters->step;
    }
}

#define FIELD(name_, member, kind_) .changeable = true, ALGORITHM_FIELD(name_, struct parameters, member, kind_)

static const wd_field fields[] = {
    {FIELD("dctcp_gain", gain, WD_REAL), "0.0625", "cc=dctcp: weight of each round trip in alpha", .max = 1},
    {FIELD("dctcp_ai", step, WD_REAL), "615Mbps", "cc=dctcp: increase in each round trip", "bps", 1},
    {0}};

const struct rate_control dctcp_rate_control = {
    .about = {"dctcp", fields, sizeof(struct parameters), WD_NAMES("window=scaled", "ecn_min=300kB", "ecn_max=300kB")},
    .state_size = sizeof(struct dctcp),
    .uses_ecn = true,
    .feedback = take_feedback,
};
