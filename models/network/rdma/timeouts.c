/* Finds the packets that were lost without a trace. No packet has a timer of its own, and an acknowledgement moves
 * none. A flow is checked one timeout after the last packet that it had sent by its previous check, and whatever it had
 * sent by then must be acknowledged. So the loss of a flow's last packet is found after one timeout, and that of any
 * other within two. */
#include "network/rdma/nic.h"

enum { MOST_TIMEOUTS = 16 };

#define LONGEST_BACKOFF ((wd_time)(60 * TICKS_PER_SECOND))

static wd_time deadline_of(const struct rdma_sender *sender) {
    wd_time rto = sender->rto;
    for (uint32_t i = 0; i < sender->timeouts && rto < LONGEST_BACKOFF; i++)
        rto = earlier_of(2 * rto, LONGEST_BACKOFF);
    return sender->watched_since + earlier_of(rto, WD_NEVER - 1 - sender->watched_since);
}

__attribute__((noinline)) void timeouts_watch(const struct nic_work *work, struct rdma_sender *sender, wd_time now) {
    for (; sender->resent > 0; sender->resent--)
        wd_fifo_pop(work->ctx, &sender->resends);
    sender->watched_end = sender->pace.sent;
    sender->watched_since = now;
    sender->has_sent_since = false;
    sender->has_alarm = true;
    const wd_time alarm = later_of(deadline_of(sender), wd_now(work->ctx));
    wd_heap_push(work->ctx, &work->nic->alarms, alarm, &sender->flow, sizeof sender->flow);
    work->nic->next_alarm = earlier_of(work->nic->next_alarm, alarm);
}

/* Queues the watched packets that are neither acknowledged nor queued already, and returns their count. */
static uint32_t queue_lost_packets(const struct nic_work *work, struct rdma_sender *sender) {
    wd_context *ctx = work->ctx;
    struct packet_set *queued = &work->nic->scratch;
    queued->next = queued->count = sender->acknowledged.next;
    const uint32_t known = sender->resends.count;
    for (uint32_t i = 0; i < known; i++)
        packet_set_add(ctx, queued, *(const uint32_t *)wd_fifo_at(ctx, &sender->resends, i));
    for (uint32_t number = queued->next; number < sender->watched_end; number++)
        if (!packet_set_has(ctx, &sender->acknowledged, number) && !packet_set_has(ctx, queued, number))
            wd_fifo_push(ctx, &sender->resends, &number, sizeof number);
    wd_fifo_clear(ctx, &queued->far);
    *queued = (struct packet_set){0};
    return sender->resends.count - known;
}

static uint32_t count_lost_packets(const struct nic_work *work, struct rdma_sender *sender) {
    if (sender->acknowledged.next >= sender->watched_end)
        return 0;
    return work->plan->is_selective ? queue_lost_packets(work, sender)
                                    : sender->watched_end - sender->acknowledged.next;
}

/* False if the flow has given up. */
static bool time_out(const struct nic_work *work, struct rdma_sender *sender, uint32_t lost) {
    work->nic->timeouts++;
    if (++sender->timeouts == MOST_TIMEOUTS) {
        rdma_sender_close(work, sender, FLOW_GIVEN_UP);
        return false;
    }
    /* A lost packet brings no pull. With none lost, the last pull was, and one packet will bring a new one. */
    if (work->plan->is_ndp)
        sender->credit += lost > 0 ? lost : 1;
    rdma_sender_note_loss(work, sender, true);
    return true;
}

static void check(const struct nic_work *work, struct rdma_sender *sender) {
    const wd_time now = wd_now(work->ctx);
    const uint32_t lost = count_lost_packets(work, sender);
    const bool is_stuck = !sender->has_sent_since && !sender->has_turn;
    sender->has_alarm = false;
    if (lost > 0 || is_stuck) {
        if (!time_out(work, sender, lost))
            return;
        timeouts_watch(work, sender, now);
        outlet_seat(work, sender, now);
    } else if (sender->has_sent_since) {
        timeouts_watch(work, sender, sender->last_start);
    }
    /* Otherwise it only waits for its port, perhaps for ever in a deadlock. Its next packet sets the alarm again. */
}

__attribute__((noinline)) void timeouts_ring(const struct nic_work *work) {
    struct nic *nic = work->nic;
    while (nic->next_alarm <= wd_now(work->ctx)) {
        const uint32_t flow = *(const uint32_t *)wd_heap_top(work->ctx, &nic->alarms);
        wd_heap_pop(work->ctx, &nic->alarms);
        nic->next_alarm = nic->alarms.count > 0 ? wd_heap_top_priority(work->ctx, &nic->alarms) : WD_NEVER;
        struct rdma_sender *sender = sender_of(work, flow);
        if (sender)
            check(work, sender);
    }
}
