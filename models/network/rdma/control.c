/* Calls a flow's congestion control, and acts on what that has set. */
#include "network/rdma/nic.h"

#include <math.h>

/* A flow that a deadlock holds up must not keep the run going with its timer. So after this many expiries without a
 * packet, the host no longer wakes for it, and the timer catches up before the flow's next packet or reply. */
enum { MOST_IDLE_EXPIRIES = 1000 };

static struct control_call call_for(const struct nic_work *work, struct rdma_sender *sender, wd_time now) {
    return (struct control_call){work->ctx, work->plan->options.control.parameters, sender->control, &sender->pace,
                                 now};
}

static void space_packets(const struct rdma_plan *plan, struct rdma_sender *sender) {
    struct controlled_flow *pace = &sender->pace;
    pace->rate = within_bounds(pace, pace->rate);
    sender->ticks_per_byte = 8 * TICKS_PER_SECOND / (plan->options.is_paced ? pace->rate : pace->line_rate);
}

/* A timer that moves later keeps its alarm, which is then set again. */
static void mind_timer(const struct nic_work *work, struct rdma_sender *sender) {
    if (sender->pace.timer >= sender->timer_alarm || sender->idle_expiries >= MOST_IDLE_EXPIRIES)
        return;
    sender->timer_alarm = later_of(sender->pace.timer, wd_now(work->ctx));
    nic_set_alarm(work, sender, ALARM_CONTROL, sender->timer_alarm);
}

/* Follows each call, which found the flow at `rate`. */
static void settle(const struct nic_work *work, struct rdma_sender *sender, double rate, wd_time now) {
    const struct rate_control *control = work->plan->control;
    if (sender->pace.rate != rate)
        space_packets(work->plan, sender);
    if (sender->pace.timer == WD_NEVER)
        return;
    if (!control->expire)
        wd_fail(work->ctx, "cc=%s sets its timer, but has no function `expire`", control->about.name);
    if (sender->pace.timer <= now)
        wd_fail(work->ctx, "cc=%s must set its timer to a time after `now`", control->about.name);
    mind_timer(work, sender);
}

__attribute__((noinline)) static void expire(const struct nic_work *work, struct rdma_sender *sender) {
    const struct control_call call = call_for(work, sender, sender->pace.timer);
    const double rate = sender->pace.rate;
    sender->pace.timer = WD_NEVER;
    if (sender->idle_expiries < MOST_IDLE_EXPIRIES)
        sender->idle_expiries++;
    work->plan->control->expire(&call);
    settle(work, sender, rate, call.now);
}

void control_catch_up(const struct nic_work *work, struct rdma_sender *sender, wd_time now) {
    while (sender->pace.timer <= now)
        expire(work, sender);
}

void control_ring(const struct nic_work *work, struct rdma_sender *sender) {
    const wd_time now = wd_now(work->ctx);
    if (sender->timer_alarm != now)
        return;
    sender->timer_alarm = WD_NEVER;
    control_catch_up(work, sender, now);
    mind_timer(work, sender);
    outlet_seat(work, sender, now);
}

void control_start(const struct nic_work *work, struct rdma_sender *sender, const struct path_figures *path) {
    const struct rdma_plan *plan = work->plan;
    struct controlled_flow *pace = &sender->pace;
    pace->rate = pace->line_rate = path->first_rate;
    pace->min_rate = fmin(plan->options.min_rate, path->first_rate);
    pace->timer = sender->timer_alarm = WD_NEVER;
    pace->bdp = path_bdp(path);
    pace->base_rtt = path->rtt;
    if (plan->options.base_rtt == BASE_RTT_LONGEST) {
        pace->bdp = fmax(pace->bdp, plan->greatest_bdp);
        pace->base_rtt = later_of(pace->base_rtt, plan->longest_rtt);
    }
    pace->mtu = (uint16_t)plan->format.payload;
    pace->has_one_path = plan->has_one_path;
    space_packets(plan, sender);
    if (!plan->control->start)
        return;
    const struct control_call call = call_for(work, sender, wd_now(work->ctx));
    plan->control->start(&call);
    settle(work, sender, path->first_rate, call.now);
}

void control_send(const struct nic_work *work, struct rdma_sender *sender, struct frame *frame, wd_time now) {
    if (sender->idle_expiries > 0) {
        sender->idle_expiries = 0;
        mind_timer(work, sender);
    }
    if (!work->plan->control->send)
        return;
    const struct control_call call = call_for(work, sender, now);
    const double rate = sender->pace.rate;
    work->plan->control->send(&call, frame->header);
    settle(work, sender, rate, now);
}

void control_feedback(const struct nic_work *work, struct rdma_sender *sender, const struct frame *reply,
                      uint32_t delivered) {
    if (!work->plan->control->feedback)
        return;
    const struct control_call call = call_for(work, sender, wd_now(work->ctx));
    control_catch_up(work, sender, call.now);
    const struct feedback feedback = {.packet = reply->number,
                                      .acknowledged = sender->acknowledged.next,
                                      .delivered = delivered,
                                      .is_marked = reply->transport_flags & REPLY_ECHOES_MARK,
                                      .header = reply->header,
                                      .hop_count = reply->hop_count,
                                      .hops = frame_hops(&work->fabric->format, reply)};
    const double rate = sender->pace.rate;
    work->plan->control->feedback(&call, &feedback);
    settle(work, sender, rate, call.now);
}

void control_loss(const struct nic_work *work, struct rdma_sender *sender, bool is_timeout) {
    if (!work->plan->control->loss)
        return;
    const struct control_call call = call_for(work, sender, wd_now(work->ctx));
    control_catch_up(work, sender, call.now);
    const double rate = sender->pace.rate;
    work->plan->control->loss(&call, is_timeout);
    settle(work, sender, rate, call.now);
}
