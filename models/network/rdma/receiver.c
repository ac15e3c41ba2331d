/* A flow at its destination. Each data frame is turned into its own reply, so the control's fields and the telemetry go
 * back without being copied. */
#include "network/flow_report.h"
#include "network/rdma/nic.h"

/* Under go-back-N, a gap that lasts is reported again after this long. */
#define COMPLAINT_INTERVAL ((wd_time)(500e-6 * TICKS_PER_SECOND))

static struct rdma_receiver *edit_receiver(const struct nic_work *work, uint32_t flow) {
    return flow_table_edit(work->ctx, &work->nic->receivers, flow);
}

static uint8_t *completion_byte(const struct nic_work *work, uint32_t flow, uint8_t *bit) {
    const uint32_t position = work->fabric->routes[flow].receiver;
    *bit = (uint8_t)(1U << position % 8);
    return wd_array_edit(work->ctx, &work->nic->completed, position / 8);
}

/* A flow that was complete comes back as that, to answer a packet that was sent again. Returns whether it was. */
__attribute__((noinline)) static bool open_receiver(const struct nic_work *work, struct rdma_receiver *receiver,
                                                    const struct frame *frame) {
    receiver->packets = rdma_packet_count(work->plan, work->fabric->flows.items[frame->flow].bytes);
    uint8_t bit = 0;
    if (!(*completion_byte(work, frame->flow, &bit) & bit))
        return false;
    receiver->arrived.next = receiver->arrived.count = receiver->packets;
    receiver->turn = (uint16_t)wd_random_bits(work->ctx); /* or all such replies would take one path */
    return true;
}

__attribute__((noinline)) static void close_receiver(const struct nic_work *work, uint32_t flow, bool was_complete) {
    flow_table_remove(work->ctx, &work->nic->receivers, flow);
    if (was_complete)
        return;
    uint8_t bit = 0;
    uint8_t *byte = completion_byte(work, flow, &bit);
    *byte |= bit;
    progress_signal(work->ctx, &work->nic->progress, work->fabric->flows.items[flow].on_received);
}

static void deliver(const struct nic_work *work, uint32_t port, const struct frame *frame) {
    const int64_t payload = frame->size - (int64_t)work->plan->overhead;
    const wd_time on_wire = outlet_time(outlet_to_read(work, port), frame->size);
    work->nic->delivered_bytes += payload;
    work->nic->measured_bytes += payload_in_span(&work->fabric->queue.span, on_wire, payload, wd_now(work->ctx));
    if (frame->word != NO_TARGET)
        order_note_predecessor(work->ctx, &work->nic->progress.order,
                               work->fabric->flows.items[frame->flow].on_received, frame->word);
}

/* Takes the packet if it may. Returns the kind of the reply, or KIND_DATA for none. */
static enum frame_kind accept(const struct nic_work *work, uint32_t port, struct rdma_receiver *receiver,
                              const struct frame *frame) {
    const bool is_trimmed = frame->flags & FRAME_TRIMMED;
    if (is_trimmed && packet_set_has(work->ctx, &receiver->arrived, frame->number))
        return KIND_ACK;
    if (work->plan->is_selective && is_trimmed)
        return KIND_NACK;
    if (!work->plan->is_selective && (is_trimmed || frame->number > receiver->arrived.next)) {
        const bool lost_again = frame->number == receiver->arrived.next;
        if (receiver->has_complained && !lost_again && wd_now(work->ctx) - receiver->complained_at < COMPLAINT_INTERVAL)
            return KIND_DATA;
        receiver->has_complained = true;
        receiver->complained_at = wd_now(work->ctx);
        return KIND_NACK;
    }
    if (packet_set_add(work->ctx, &receiver->arrived, frame->number)) {
        receiver->has_complained = false;
        deliver(work, port, frame);
    }
    return KIND_ACK;
}

static void add_pull(const struct nic_work *work, struct outlet *outlet, struct rdma_receiver *receiver,
                     struct frame *reply) {
    reply->transport_flags |= REPLY_PULLS;
    reply->word = ++receiver->pulls;
    const double interval = outlet->ticks_per_byte * work->plan->pull_spacing;
    outlet->next_pull = wd_now(work->ctx) + (wd_time)interval;
}

static void queue_for_pull(const struct nic_work *work, struct outlet *outlet, uint32_t flow) {
    wd_heap_push(work->ctx, &outlet->pulls, work->fabric->flows.items[flow].pull_order, &flow, sizeof flow);
}

/* Each arrival, whole or trimmed, earns a pull. The reply carries it if one may go now. */
static void earn_pull(const struct nic_work *work, uint32_t port, struct rdma_receiver *receiver, struct frame *reply) {
    struct outlet *outlet = outlet_at(work, port);
    if (outlet->pulls.count == 0 && outlet->next_pull <= wd_now(work->ctx))
        add_pull(work, outlet, receiver, reply);
    else if (receiver->owed_pulls++ == 0)
        queue_for_pull(work, outlet, reply->flow);
}

static void send_reply(const struct nic_work *work, struct rdma_receiver *receiver, struct frame *reply) {
    reply->size = (uint16_t)work->plan->reply_size;
    reply->flags = work->plan->reply_flags;
    reply->turn = receiver->turn++;
    outlet_reply(work, reply);
}

static void tell_control(const struct nic_work *work, uint32_t port, struct rdma_receiver *receiver,
                         struct frame *frame) {
    const struct control_call call = {work->ctx, work->plan->options.control.parameters, receiver->control, NULL,
                                      wd_now(work->ctx)};
    const struct data_packet packet = {.flow = frame->flow,
                                       .number = frame->number,
                                       .size = frame->size,
                                       .is_marked = frame->flags & FRAME_MARKED,
                                       .open_flows = flow_table_count(&work->nic->receivers),
                                       .line_rate = fabric_link(work->fabric, work->nic->ports.first_port + port)->rate,
                                       .hop_count = frame->hop_count,
                                       .hops = frame_hops(&work->fabric->format, frame)};
    work->plan->control->receive(&call, &packet, frame->header);
}

void rdma_receiver_take_data(const struct nic_work *work, uint32_t port, struct frame *frame) {
    const struct rdma_plan *plan = work->plan;
    struct rdma_receiver *receiver = edit_receiver(work, frame->flow);
    const bool was_complete = receiver->packets == 0 && open_receiver(work, receiver, frame);
    const bool is_marked = frame->flags & FRAME_MARKED;
    if (plan->control->receive)
        tell_control(work, port, receiver, frame);
    frame->kind = (uint8_t)accept(work, port, receiver, frame);
    if (frame->kind == KIND_DATA)
        return;
    const bool is_complete = receiver->arrived.next == receiver->packets;
    frame->word = receiver->arrived.next;
    frame->transport_flags = is_marked ? REPLY_ECHOES_MARK : 0;
    if (plan->is_ndp && !is_complete)
        earn_pull(work, port, receiver, frame);
    send_reply(work, receiver, frame);
    if (is_complete)
        close_receiver(work, frame->flow, was_complete);
}

void rdma_receiver_pull(const struct nic_work *work, uint32_t port) {
    struct outlet *outlet = outlet_at(work, port);
    const uint32_t flow = *(const uint32_t *)wd_heap_top(work->ctx, &outlet->pulls);
    struct rdma_receiver *receiver = edit_receiver(work, flow);
    if (receiver->packets == 0) { /* it has been completed meanwhile */
        flow_table_remove(work->ctx, &work->nic->receivers, flow);
        wd_heap_pop(work->ctx, &outlet->pulls);
        return;
    }
    if (--receiver->owed_pulls == 0 || outlet->pulls.count > 1) {
        wd_heap_pop(work->ctx, &outlet->pulls);
        if (receiver->owed_pulls > 0)
            queue_for_pull(work, outlet, flow);
    }
    struct frame pull;
    memset(&pull, 0, BARE_FRAME_SIZE);
    pull.flow = flow;
    pull.kind = KIND_PULL;
    add_pull(work, outlet, receiver, &pull);
    send_reply(work, receiver, &pull);
}
