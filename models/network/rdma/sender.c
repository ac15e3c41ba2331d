/* A flow at its source. RoCE paces it by a rate and a window. NDP sends one window, and then a packet for each pull. */
#include "network/hpcc/output.h"
#include "network/rdma/nic.h"

#include <math.h>

/* Packets of a closed flow are rare, so adding it and removing it again is cheaper than always looking twice. */
struct rdma_sender *sender_of(const struct nic_work *work, uint32_t flow) {
    struct rdma_sender *sender = flow_table_edit(work->ctx, &work->nic->senders, flow);
    if (sender->pace.packets > 0)
        return sender;
    flow_table_remove(work->ctx, &work->nic->senders, flow);
    return NULL;
}

static struct outcome *outcome_of(const struct nic_work *work, uint32_t flow) {
    return wd_array_edit(work->ctx, &work->nic->outcomes, work->plan->positions[flow]);
}

void rdma_sender_open(const struct nic_work *work, uint32_t flow) {
    const struct rdma_plan *plan = work->plan;
    struct outcome *outcome = outcome_of(work, flow);
    if (outcome->phase != FLOW_UNSTARTED) /* a trigger may fire again */
        return;
    const wd_time now = wd_now(work->ctx);
    outcome->phase = FLOW_OPEN;
    outcome->start = now;

    const struct flow *wanted = &work->fabric->flows.items[flow];
    const struct path_figures path = rdma_path(work->fabric, plan, flow);
    struct rdma_sender *sender = flow_table_edit(work->ctx, &work->nic->senders, flow);
    sender->pace.number = flow;
    sender->pace.packets = rdma_packet_count(plan, wanted->bytes);
    sender->last_payload = (uint16_t)(wanted->bytes - (sender->pace.packets - 1) * plan->options.mtu);
    sender->priority = wanted->priority;
    /* What a short flow leaves of the first window is not for sending again: that must wait for pulls. */
    sender->credit = plan->first_window < sender->pace.packets ? plan->first_window : sender->pace.packets;
    sender->rto = later_of(plan->min_rto, ROUND_TRIPS_PER_TIMEOUT * path.rtt);
    control_start(work, sender, &path);
    outlet_seat(work, sender, now);
}

static void announce_finish(const struct nic_work *work, uint32_t flow, wd_time start) {
    progress_signal(work->ctx, &work->nic->progress, work->fabric->flows.items[flow].on_sent);
    if (work->fabric->hpcc_output) {
        const struct path_figures path = rdma_path(work->fabric, work->plan, flow);
        hpcc_write_fct(work->ctx, work->fabric, &(struct finished_flow){flow, start, path.rtt, path.least_rate});
    }
}

__attribute__((noinline)) void rdma_sender_close(const struct nic_work *work, struct rdma_sender *sender,
                                                 enum outcome_phase phase) {
    wd_context *ctx = work->ctx;
    struct nic *nic = work->nic;
    const uint32_t flow = sender->pace.number;
    struct outcome *outcome = outcome_of(work, flow);
    outcome->phase = phase;
    outcome->end = wd_now(ctx);
    outcome->acknowledged_bytes = rdma_sender_acknowledged_bytes(ctx, sender);
    outcome->retransmits = sender->retransmits;
    outlet_unseat(work, sender, outcome->end);
    wd_fifo_clear(ctx, &sender->resends);
    wd_fifo_clear(ctx, &sender->acknowledged.far);
    flow_table_remove(ctx, &nic->senders, flow);
    if (flow_table_count(&nic->senders) == 0) { /* or stale alarms would prolong the run */
        wd_heap_clear(ctx, &nic->alarms);
        nic->next_alarm = WD_NEVER;
    }
    if (phase == FLOW_FINISHED)
        announce_finish(work, flow, outcome->start);
}

int64_t rdma_sender_acknowledged_bytes(wd_context *ctx, const struct rdma_sender *sender) {
    const int64_t if_full = (int64_t)sender->acknowledged.count * sender->pace.mtu;
    if (packet_set_has(ctx, &sender->acknowledged, sender->pace.packets - 1))
        return if_full - sender->pace.mtu + sender->last_payload;
    return if_full;
}

double rdma_sender_window(const struct rdma_plan *plan, const struct rdma_sender *sender) {
    const struct controlled_flow *pace = &sender->pace;
    if (pace->window > 0)
        return pace->window;
    if (plan->options.window == WINDOW_SCALED)
        return pace->bdp * pace->rate / pace->line_rate;
    return plan->options.window == WINDOW_FIXED ? pace->bdp : (double)INFINITY;
}

static bool has_resends(const struct rdma_sender *sender) {
    return sender->resent < sender->resends.count;
}

static bool window_is_open(const struct rdma_plan *plan, const struct rdma_sender *sender) {
    const uint32_t in_flight = sender->pace.sent - sender->acknowledged.count;
    return (double)in_flight * sender->pace.mtu < rdma_sender_window(plan, sender);
}

bool rdma_sender_is_ready(const struct rdma_plan *plan, const struct rdma_sender *sender) {
    const bool has_more = sender->pace.sent < sender->pace.packets;
    if (plan->is_ndp)
        return sender->credit > 0 && (has_more || has_resends(sender));
    return has_resends(sender) || (has_more && window_is_open(plan, sender));
}

static bool next_number(const struct nic_work *work, struct rdma_sender *sender, uint32_t *number) {
    while (has_resends(sender)) {
        *number = *(const uint32_t *)wd_fifo_at(work->ctx, &sender->resends, sender->resent++);
        if (!packet_set_has(work->ctx, &sender->acknowledged, *number))
            return true;
    }
    if (!rdma_sender_is_ready(work->plan, sender))
        return false;
    *number = sender->pace.sent++;
    return true;
}

static void count_departure(const struct nic_work *work, struct rdma_sender *sender, const struct frame *frame,
                            wd_time now) {
    if (frame->number < sender->highest)
        sender->retransmits++;
    else
        sender->highest++;
    sender->credit -= work->plan->is_ndp;
    sender->turn++;
    sender->last_start = now;
    sender->last_size = frame->size;
    sender->has_sent_since = true;
    if (!sender->has_alarm && work->plan->can_lose)
        timeouts_watch(work, sender, now);
}

bool rdma_sender_next(const struct nic_work *work, struct rdma_sender *sender, wd_time now, struct frame *frame) {
    const struct rdma_plan *plan = work->plan;
    control_catch_up(work, sender, now);
    static const struct frame blank;
    copy_frame(frame, &blank, work->fabric->format.usual_message_size);
    if (!next_number(work, sender, &frame->number))
        return false;
    frame->flow = sender->pace.number;
    frame->route = sender->route;
    frame->turn = sender->routed_turn;
    frame->size = (uint16_t)(frame->number + 1 == sender->pace.packets ? sender->last_payload + plan->overhead
                                                                       : plan->format.full_size);
    if (frame->number + 1 == sender->pace.packets) /* a flow's last packet names its predecessor */
        frame->word = order_predecessor(work->ctx, &work->nic->progress.order,
                                        work->fabric->flows.items[frame->flow].on_received);
    frame->flags = plan->data_flags;
    frame->priority = sender->priority & (PRIORITIES - 1U);
    count_departure(work, sender, frame, now);
    control_send(work, sender, frame, now);
    return true;
}

void rdma_sender_note_loss(const struct nic_work *work, struct rdma_sender *sender, bool is_timeout) {
    if (!work->plan->is_selective)
        sender->watched_end = sender->pace.sent = sender->acknowledged.next;
    control_loss(work, sender, is_timeout);
}

/* Pulls carry their count, so one that is lost or overtaken costs nothing. */
static void take_pulls(struct rdma_sender *sender, uint32_t count) {
    const int32_t fresh = (int32_t)(count - sender->pulls);
    if (fresh <= 0)
        return;
    sender->credit += (uint32_t)fresh;
    sender->pulls = count;
    sender->timeouts = 0;
}

/* Returns how many packets the reply is the first to acknowledge. */
static uint32_t take_acknowledgement(const struct nic_work *work, struct rdma_sender *sender,
                                     const struct frame *reply) {
    struct packet_set *acknowledged = &sender->acknowledged;
    const uint32_t before = acknowledged->count;
    const uint32_t first_missing = acknowledged->next;
    /* A speculative input may be of packets that this run of the host has not sent. */
    wd_require(work->ctx, reply->number < sender->highest);
    if (work->plan->is_selective && reply->kind == KIND_ACK)
        packet_set_add(work->ctx, acknowledged, reply->number);
    if (!(reply->transport_flags & REPLY_PULLS)) {
        wd_require(work->ctx, reply->word <= sender->highest);
        packet_set_fill(work->ctx, acknowledged, reply->word);
    }
    if (acknowledged->count == before)
        return 0;
    if (acknowledged->next > first_missing)
        sender->last_progress = wd_now(work->ctx);
    if (sender->pace.sent < acknowledged->next)
        sender->pace.sent = acknowledged->next;
    sender->timeouts = 0;
    return acknowledged->count - before;
}

/* Packets on one path keep their order, so those that a reply skips are lost. Only a trimmed header overtakes. */
static void find_skipped_packets(const struct nic_work *work, struct rdma_sender *sender, const struct frame *reply) {
    const uint32_t known = sender->resends.count;
    for (uint32_t number = sender->answered; number < reply->number && reply->kind == KIND_ACK; number++)
        if (!packet_set_has(work->ctx, &sender->acknowledged, number))
            wd_fifo_push(work->ctx, &sender->resends, &number, sizeof number);
    if (sender->resends.count > known)
        rdma_sender_note_loss(work, sender, false);
}

void rdma_sender_take_reply(const struct nic_work *work, const struct frame *reply) {
    struct rdma_sender *sender = sender_of(work, reply->flow);
    if (!sender)
        return;
    if (reply->transport_flags & REPLY_PULLS)
        take_pulls(sender, reply->word);
    if (reply->kind != KIND_PULL) {
        const uint32_t delivered = take_acknowledgement(work, sender, reply);
        if (sender->acknowledged.next == sender->pace.packets) {
            rdma_sender_close(work, sender, FLOW_FINISHED);
            return;
        }
        if (reply->kind == KIND_NACK) {
            if (work->plan->is_selective)
                wd_fifo_push(work->ctx, &sender->resends, &reply->number, sizeof reply->number);
            rdma_sender_note_loss(work, sender, false);
        }
        if (work->plan->finds_gaps)
            find_skipped_packets(work, sender, reply);
        if (reply->number >= sender->answered)
            sender->answered = reply->number + 1;
        control_feedback(work, sender, reply, delivered);
    }
    outlet_seat(work, sender, wd_now(work->ctx));
}
