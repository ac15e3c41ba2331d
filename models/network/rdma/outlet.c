/* A port holds no queue of data. When it is free, it sends a waiting reply, or else a packet of the flow that has been
 * due for longest. Flows at the line rate therefore take turns. */
#include "network/ports/plan.h"
#include "network/rdma/nic.h"

#include <assert.h>

static wd_time slack_of(const struct nic_work *work, const struct outlet *outlet, uint32_t size) {
    return outlet_time(outlet, size) - outlet_time(outlet, work->plan->format.least_size);
}

void outlet_init(const struct nic_work *work, uint32_t port) {
    struct outlet *outlet = outlet_at(work, port);
    outlet->departure = outlet->wake = WD_NEVER;
    if (port >= group_size(&work->fabric->links, work->nic->ports.node)) /* a host may have no link at all */
        return;
    outlet->ticks_per_byte = work->fabric->ports[work->nic->ports.first_port + port].line.ticks_per_byte;
    outlet->slack = slack_of(work, outlet, work->plan->format.full_size);
}

static bool is_paused(const struct nic_work *work, uint32_t port, uint32_t priority) {
    return work->plan->has_pauses && ports_is_paused(work->ctx, &work->nic->ports, port, priority);
}

static bool has_reply_to_send(const struct outlet *outlet) {
    return outlet->replies.count > 0 && !outlet->replies_are_paused;
}

static void plan_departure(struct outlet *outlet, wd_time now) {
    if (has_reply_to_send(outlet)) {
        outlet->wake = outlet->departure = later_of(outlet->free_at, now);
    } else if (outlet->has_first && !outlet->is_halted) {
        outlet->wake = outlet->departure = later_of(later_of(outlet->free_at, now), outlet->first_due);
        if (outlet->first_is_full)
            outlet->wake += outlet->slack;
    } else {
        outlet->wake = outlet->departure = WD_NEVER;
    }
}

static void make_first(const struct nic_work *work, struct outlet *outlet, const struct rdma_sender *sender,
                       wd_time due) {
    outlet->has_first = true;
    outlet->first_due = due;
    outlet->first_flow = sender->pace.number;
    outlet->first_is_full = sender->last_payload == work->plan->format.payload ||
                            (sender->pace.sent + 1 < sender->pace.packets && sender->resent == sender->resends.count);
}

/* NULL if the turn no longer counts. */
static const struct rdma_sender *holder_of(const struct nic_work *work, struct turn turn) {
    const struct rdma_sender *sender = flow_table_find(work->ctx, &work->nic->senders, turn.flow);
    return sender && sender->has_turn && sender->ticket == turn.ticket ? sender : NULL;
}

static void promote_next(const struct nic_work *work, struct outlet *outlet) {
    outlet->has_first = false;
    while (!outlet->has_first && outlet->turns.count > 0) {
        const struct rdma_sender *sender =
            holder_of(work, *(const struct turn *)wd_heap_top(work->ctx, &outlet->turns));
        if (sender)
            make_first(work, outlet, sender, wd_heap_top_priority(work->ctx, &outlet->turns));
        wd_heap_pop(work->ctx, &outlet->turns);
    }
}

static struct turn turn_of(const struct rdma_sender *sender) {
    return (struct turn){sender->pace.number, sender->ticket};
}

static void join_line(const struct nic_work *work, struct outlet *outlet, const struct rdma_sender *sender,
                      wd_time due) {
    if (outlet->has_first) {
        const bool goes_first = due < outlet->first_due;
        const struct turn turn =
            turn_of(goes_first ? flow_table_find(work->ctx, &work->nic->senders, outlet->first_flow) : sender);
        wd_heap_push(work->ctx, &outlet->turns, goes_first ? outlet->first_due : due, &turn, sizeof turn);
        if (!goes_first)
            return;
    }
    make_first(work, outlet, sender, due);
}

static void leave_line(const struct nic_work *work, struct outlet *outlet, struct rdma_sender *sender) {
    sender->has_turn = false;
    sender->ticket++;
    if (outlet->has_first && outlet->first_flow == sender->pace.number)
        promote_next(work, outlet);
}

void outlet_unseat(const struct nic_work *work, struct rdma_sender *sender, wd_time now) {
    if (!sender->has_turn)
        return;
    struct outlet *outlet = outlet_at(work, sender->outlet);
    leave_line(work, outlet, sender);
    plan_departure(outlet, now);
}

/* Finds the port of the sender's next frame. False if failures have left it none. */
static bool route_next(const struct nic_work *work, struct rdma_sender *sender) {
    struct frame frame;
    memset(&frame, 0, BARE_FRAME_SIZE);
    frame.flow = sender->pace.number;
    frame.turn = sender->turn;
    sender->outlet = ports_route(work->ctx, &work->nic->ports, &frame);
    sender->route = frame.route;
    sender->routed_turn = frame.turn;
    return sender->outlet != NO_PORT;
}

void outlet_seat(const struct nic_work *work, struct rdma_sender *sender, wd_time now) {
    if (!rdma_sender_is_ready(work->plan, sender)) {
        outlet_unseat(work, sender, now);
        return;
    }
    const wd_time paced = sender->last_start + (wd_time)(sender->ticks_per_byte * sender->last_size + 0.5);
    const wd_time due = later_of(paced, now);
    if (sender->has_turn) {
        /* A flow that is due already keeps its place. */
        if (due == sender->due || (sender->due <= now && paced <= now))
            return;
        leave_line(work, outlet_at(work, sender->outlet), sender);
    } else if (!route_next(work, sender)) {
        if (!sender->has_alarm)
            timeouts_watch(work, sender, now);
        return;
    }
    struct outlet *outlet = outlet_at(work, sender->outlet);
    sender->has_turn = true;
    sender->due = due;
    join_line(work, outlet, sender, due);
    plan_departure(outlet, now);
}

static void transmit(const struct nic_work *work, struct outlet *outlet, uint32_t port, const struct frame *frame,
                     wd_time start) {
    outlet->free_at = ports_send(work->ctx, &work->nic->ports, port, frame, start);
}

/* Appends a copy of each of the first `count` replies that is paused, or of each that is not. */
static void copy_replies(const struct nic_work *work, struct outlet *outlet, uint32_t port, uint32_t count,
                         bool paused) {
    const size_t size = work->fabric->plan->frame_bytes;
    for (uint32_t i = 0; i < count; i++) {
        struct frame reply;
        memcpy(&reply, wd_fifo_at(work->ctx, &outlet->replies, i), size);
        if (is_paused(work, port, reply.priority) == paused)
            wd_fifo_push(work->ctx, &outlet->replies, &reply, size);
    }
}

/* All priorities share the line of replies, so those that may go must pass the paused ones. False if there are none. */
__attribute__((noinline)) static bool bring_unpaused_forward(const struct nic_work *work, struct outlet *outlet,
                                                             uint32_t port) {
    const uint32_t count = outlet->replies.count;
    copy_replies(work, outlet, port, count, false);
    if (outlet->replies.count == count)
        return false;
    copy_replies(work, outlet, port, count, true);
    for (uint32_t i = 0; i < count; i++)
        wd_fifo_pop(work->ctx, &outlet->replies);
    return true;
}

static void send_waiting_reply(const struct nic_work *work, struct outlet *outlet, uint32_t port) {
    const struct frame *reply = wd_fifo_at(work->ctx, &outlet->replies, 0);
    if (is_paused(work, port, reply->priority)) {
        outlet->replies_are_paused = work->plan->has_one_priority || !bring_unpaused_forward(work, outlet, port);
        return;
    }
    transmit(work, outlet, port, reply, wd_now(work->ctx));
    wd_fifo_pop(work->ctx, &outlet->replies);
}

/* With one priority a pause stops every flow, so the line can stay as it is. */
static void park_first(const struct nic_work *work, struct outlet *outlet, const struct rdma_sender *sender) {
    outlet->is_halted = work->plan->has_one_priority;
    if (outlet->is_halted)
        return;
    const struct turn turn = turn_of(sender);
    wd_fifo_push(work->ctx, &outlet->parked, &turn, sizeof turn);
    promote_next(work, outlet);
}

static void send_data(const struct nic_work *work, struct outlet *outlet, uint32_t port, wd_time now) {
    struct rdma_sender *sender = sender_of(work, outlet->first_flow);
    assert(sender && sender->has_turn && sender->outlet == port);
    if (is_paused(work, port, sender->priority)) {
        park_first(work, outlet, sender);
        return;
    }
    leave_line(work, outlet, sender);
    struct frame frame;
    if (rdma_sender_next(work, sender, now, &frame)) {
        /* A short frame that takes the place of a full one, which had nothing to send after all, may be late. */
        const bool is_short = frame.size < work->plan->format.full_size;
        transmit(work, outlet, port, &frame,
                 is_short ? later_of(now, wd_now(work->ctx) - slack_of(work, outlet, frame.size)) : now);
    }
    outlet_seat(work, sender, now);
}

void outlet_depart(const struct nic_work *work, uint32_t port) {
    struct outlet *outlet = outlet_at(work, port);
    const wd_time now = outlet->departure;
    if (has_reply_to_send(outlet))
        send_waiting_reply(work, outlet, port);
    else
        send_data(work, outlet, port, now);
    plan_departure(outlet, now);
}

void outlet_resume(const struct nic_work *work, uint32_t port) {
    struct outlet *outlet = outlet_at(work, port);
    outlet->is_halted = outlet->replies_are_paused = false;
    while (outlet->parked.count > 0) {
        const struct rdma_sender *sender =
            holder_of(work, *(const struct turn *)wd_fifo_at(work->ctx, &outlet->parked, 0));
        wd_fifo_pop(work->ctx, &outlet->parked);
        if (sender)
            join_line(work, outlet, sender, sender->due);
    }
    plan_departure(outlet, wd_now(work->ctx));
}

/* No data can overtake a reply, so it goes on the wire at once, behind what is there. But a pause could not hold it
 * back any more, so a reply that heeds pauses does that only if it is next. */
static bool must_wait(const struct nic_work *work, const struct outlet *outlet, uint32_t port,
                      const struct frame *reply) {
    if (!work->plan->replies_heed_pauses)
        return false;
    return has_reply_to_send(outlet) || is_paused(work, port, reply->priority) ||
           outlet->free_at - wd_now(work->ctx) > outlet_time(outlet, work->plan->format.full_size);
}

/* A container's items must have every byte set. */
__attribute__((noinline)) static void hold_reply(const struct nic_work *work, struct outlet *outlet,
                                                 const struct frame *reply) {
    const size_t size = work->fabric->plan->frame_bytes;
    const size_t used = frame_message_size(&work->fabric->format, reply->hop_count);
    wd_require(work->ctx, used <= size);
    struct frame held;
    memcpy(&held, reply, used);
    memset((char *)&held + used, 0, size - used);
    wd_fifo_push(work->ctx, &outlet->replies, &held, size);
}

void outlet_reply(const struct nic_work *work, struct frame *reply) {
    const uint32_t port = ports_route(work->ctx, &work->nic->ports, reply);
    if (port == NO_PORT)
        return;
    struct outlet *outlet = outlet_at(work, port);
    if (must_wait(work, outlet, port, reply)) {
        hold_reply(work, outlet, reply);
        outlet->replies_are_paused &= is_paused(work, port, reply->priority);
    } else {
        transmit(work, outlet, port, reply, wd_now(work->ctx));
    }
    plan_departure(outlet, wd_now(work->ctx));
}
