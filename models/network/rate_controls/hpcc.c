/* HPCC (Li et al. 2019), as its own simulator has it. From the telemetry in two successive acknowledgements, the sender
 * finds the load of the busiest hop, and scales its rate to bring that to the target. */
#include "network/rdma/rate_control.h"

/* HPCC's header counts sent and queued bytes in these units, times the coarseness. */
enum { SENT_UNIT = 128, QUEUED_UNIT = 80 };

/* Turns bytes a tick into bits a second. */
static const double BIT_TICKS_IN_A_BYTE = 8 * TICKS_PER_SECOND;

struct parameters {
    double target, step;
    int64_t additive_steps, coarseness;
    int reacts_fast, samples;
};

struct hpcc {
    double load, reference; /* the rate that all changes in this round trip start from */
    uint32_t round_end, additive_steps;
    struct telemetry hops[MOST_TELEMETRY_HOPS];
};

struct measurement {
    double load, duration; /* no hop was measured if the duration is 0 */
};

static void start(const struct control_call *call) {
    struct hpcc *hpcc = call->state;
    hpcc->load = 1;
    hpcc->reference = call->flow->rate;
}

/* What a count is rounded down to a multiple of. */
struct unit {
    uint32_t size;
    double inverse;
};

static struct unit unit_of(uint32_t finest, int64_t coarseness) {
    const uint32_t size = coarseness > 0 ? finest * (uint32_t)coarseness : 1;
    return (struct unit){size, 1.0 / size};
}

/* This is quicker than dividing. The half is far more than the product's error, so this is exact. */
static uint32_t rounded_down(uint32_t value, struct unit unit) {
    return (uint32_t)((value + 0.5) * unit.inverse) * unit.size;
}

/* What all hops of one acknowledgement are measured with. */
struct yardstick {
    struct unit sent, queued;
    double clearing_rate; /* that would clear a queue of one byte in a round trip */
};

static struct measurement measure_hop(const struct yardstick *yardstick, const struct telemetry *before,
                                      const struct telemetry *hop) {
    const double duration = (double)(int32_t)(hop->time - before->time) * TELEMETRY_TICKS;
    const double capacity = duration * (double)hop->rate;
    /* After a change of path, the two reports are of different ports. */
    if (!(duration > 0) || (hop->sent_bytes - before->sent_bytes) * BIT_TICKS_IN_A_BYTE > 2 * capacity)
        return (struct measurement){0};
    const uint32_t sent =
        rounded_down(hop->sent_bytes, yardstick->sent) - rounded_down(before->sent_bytes, yardstick->sent);
    const uint32_t queued = rounded_down(
        hop->queued_bytes < before->queued_bytes ? hop->queued_bytes : before->queued_bytes, yardstick->queued);
    return (struct measurement){(sent * BIT_TICKS_IN_A_BYTE + queued * yardstick->clearing_rate * duration) / capacity,
                                duration};
}

static struct measurement measure_busiest_hop(const struct control_call *call, const struct feedback *feedback,
                                              bool skips_empty_queues) {
    const struct parameters *parameters = call->parameters;
    const struct yardstick yardstick = {unit_of(SENT_UNIT, parameters->coarseness),
                                        unit_of(QUEUED_UNIT, parameters->coarseness),
                                        call->flow->line_rate / call->flow->bdp};
    struct hpcc *hpcc = call->state;
    struct measurement busiest = {0};
    /* Packets that are spread over many paths have only their last hop in common. */
    const uint32_t first = call->flow->has_one_path || feedback->hop_count == 0 ? 0 : feedback->hop_count - 1;
    for (uint32_t i = first; i < feedback->hop_count; i++) {
        const struct telemetry *hop = &feedback->hops[i];
        if (skips_empty_queues && hop->queued_bytes == 0)
            continue;
        const struct measurement measured = measure_hop(&yardstick, &hpcc->hops[i], hop);
        /* Which hop is the busiest cannot be predicted, so this takes no branch. */
        const double durations[] = {busiest.duration, measured.duration};
        busiest.duration = durations[measured.load > busiest.load];
        busiest.load = measured.load > busiest.load ? measured.load : busiest.load;
        hpcc->hops[i] = *hop;
    }
    return busiest;
}

static void adjust(const struct control_call *call, struct measurement measured, bool ends_round) {
    const struct parameters *parameters = call->parameters;
    struct hpcc *hpcc = call->state;
    struct controlled_flow *flow = call->flow;
    const double weight = measured.duration < (double)flow->base_rtt ? measured.duration / (double)flow->base_rtt : 1;
    hpcc->load += weight * (measured.load - hpcc->load);
    const bool scales = hpcc->load >= parameters->target || hpcc->additive_steps >= parameters->additive_steps;
    const double scaled = scales ? hpcc->reference * parameters->target / hpcc->load : hpcc->reference;
    flow->rate = within_bounds(flow, scaled + given_or_share(parameters->step, flow, 1.0 / 2500));
    if (ends_round) {
        hpcc->reference = flow->rate;
        hpcc->additive_steps = scales ? 0 : hpcc->additive_steps + 1;
    }
}

static void take_feedback(const struct control_call *call, const struct feedback *feedback) {
    const struct parameters *parameters = call->parameters;
    struct hpcc *hpcc = call->state;
    const bool ends_round = feedback->acknowledged > hpcc->round_end;
    if (!ends_round && !parameters->reacts_fast)
        return;
    const struct measurement measured = measure_busiest_hop(call, feedback, parameters->samples && !ends_round);
    if (hpcc->round_end > 0 && measured.duration > 0)
        adjust(call, measured, ends_round);
    if (ends_round)
        hpcc->round_end = call->flow->sent;
}

#define FIELD(name_, member, kind_) .changeable = true, ALGORITHM_FIELD(name_, struct parameters, member, kind_)

static const wd_field fields[] = {
    {FIELD("hpcc_target", target, WD_REAL), "0.95", "the load to aim for", .min = 0.01, .max = 10},
    {FIELD("hpcc_ai", step, WD_REAL), NULL, "additive increase, if not 1/2500 of the link", "bps", 1},
    {FIELD("hpcc_steps", additive_steps, WD_INTEGER), "0", "round trips of additive increase alone", .max = 1e6},
    {FIELD("hpcc_fast_react", reacts_fast, WD_CHOICE), "on", "every acknowledgement sets the rate",
     .choices = OFF_OR_ON},
    {FIELD("hpcc_sample", samples, WD_CHOICE), "off", "fast reaction leaves out hops with no queue",
     .choices = OFF_OR_ON},
    {FIELD("hpcc_coarseness", coarseness, WD_INTEGER), "4", "telemetry counts in this many times 128 B; 0: exactly",
     .max = 1e4},
    {0}};

const struct rate_control hpcc_rate_control = {
    .about = {"hpcc", fields, sizeof(struct parameters), WD_NAMES("window=scaled")},
    .state_size = sizeof(struct hpcc),
    .uses_telemetry = true,
    .start = start,
    .feedback = take_feedback,
};
