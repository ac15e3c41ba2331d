/* Finds the packets that were lost without a trace. No packet has a timer of its own, and an acknowledgement moves
 * none. A flow is checked one timeout after the last packet that it had sent by its previous check, and whatever it had
 * sent by then must be acknowledged, unless the flow is still making progress. So the loss of a flow's last packet is
 * found after one timeout, and that of any other within two. */
#include "network/rdma/nic.h"
#include "network/routes/bits.h"

enum { MOST_TIMEOUTS = 16 };

#define LONGEST_BACKOFF ((wd_time)(60 * TICKS_PER_SECOND))

/* A backoff is up to a quarter shorter, by a hash of the flow, or flows that once collided would do so each time. */
static wd_time after_timeout(const struct rdma_sender *sender, wd_time since, uint32_t doublings) {
    wd_time rto = sender->rto;
    for (uint32_t i = 0; i < doublings && rto < LONGEST_BACKOFF; i++)
        rto = earlier_of(2 * rto, LONGEST_BACKOFF);
    if (doublings > 0)
        rto -= (wd_time)(scramble((uint64_t)sender->pace.number << 8 | doublings) % (uint64_t)(rto / 4 + 1));
    return since + earlier_of(rto, WD_NEVER - 1 - since);
}

static void check_at(const struct nic_work *work, struct rdma_sender *sender, wd_time time) {
    sender->has_alarm = true;
    nic_set_alarm(work, sender, ALARM_TIMEOUT, later_of(time, wd_now(work->ctx)));
}

__attribute__((noinline)) void timeouts_watch(const struct nic_work *work, struct rdma_sender *sender, wd_time now) {
    for (; sender->resent > 0; sender->resent--)
        wd_fifo_pop(work->ctx, &sender->resends);
    sender->watched_end = sender->pace.sent;
    sender->watched_since = now;
    sender->has_sent_since = false;
    check_at(work, sender, after_timeout(sender, now, 0)); /* an acknowledgement may end the backoff by then */
}

/* Once a flow has stalled, it does not wait again for the packets that were lost a little later. Those are all that it
 * has sent, if it has been silent for a timeout. Otherwise they lie further behind the replies than spraying explains.
 */
static uint32_t end_of_losses(const struct rdma_sender *sender, wd_time now) {
    if (after_timeout(sender, sender->last_start, 0) <= now)
        return sender->pace.sent;
    const double overtaken = sender->answered - ROUND_TRIPS_PER_TIMEOUT * sender->pace.bdp / sender->pace.mtu;
    return overtaken > sender->watched_end ? (uint32_t)overtaken : sender->watched_end;
}

/* Queues the lost packets that are neither acknowledged nor queued already, and returns their count. */
static uint32_t queue_lost_packets(const struct nic_work *work, struct rdma_sender *sender) {
    wd_context *ctx = work->ctx;
    struct packet_set *queued = &work->nic->scratch;
    queued->next = queued->count = sender->acknowledged.next;
    const uint32_t known = sender->resends.count;
    for (uint32_t i = 0; i < known; i++)
        packet_set_add(ctx, queued, *(const uint32_t *)wd_fifo_at(ctx, &sender->resends, i));
    const uint32_t end = end_of_losses(sender, wd_now(ctx));
    for (uint32_t number = queued->next; number < end; number++)
        if (!packet_set_has(ctx, &sender->acknowledged, number) && !packet_set_has(ctx, queued, number))
            wd_fifo_push(ctx, &sender->resends, &number, sizeof number);
    wd_fifo_clear(ctx, &queued->far);
    *queued = (struct packet_set){0};
    return sender->resends.count - known;
}

static bool has_overdue_packets(const struct rdma_sender *sender) {
    return sender->acknowledged.next < sender->watched_end;
}

static uint32_t count_lost_packets(const struct nic_work *work, struct rdma_sender *sender) {
    if (!has_overdue_packets(sender))
        return 0;
    return work->plan->is_selective ? queue_lost_packets(work, sender)
                                    : sender->watched_end - sender->acknowledged.next;
}

static void time_out(const struct nic_work *work, struct rdma_sender *sender, uint32_t lost) {
    const wd_time now = wd_now(work->ctx);
    work->nic->timeouts++;
    if (++sender->timeouts == MOST_TIMEOUTS) {
        rdma_sender_close(work, sender, FLOW_GIVEN_UP);
        return;
    }
    /* A lost packet brings no pull. With none lost, the last pull may have been, and one packet will bring a new one.
     */
    if (work->plan->is_ndp) {
        sender->credit += lost > 0 ? lost : 1;
        if (lost == 0 && sender->probes < MOST_TIMEOUTS)
            sender->probes++;
    }
    rdma_sender_note_loss(work, sender, true);
    timeouts_watch(work, sender, now);
    outlet_seat(work, sender, now);
}

void timeouts_check(const struct nic_work *work, struct rdma_sender *sender) {
    const wd_time now = wd_now(work->ctx);
    sender->has_alarm = false;
    /* Packets may only be in a long queue, for as long as the earlier ones keep arriving. */
    const wd_time stalled_at = has_overdue_packets(sender) ? after_timeout(sender, sender->last_progress, 0) : 0;
    const wd_time due = later_of(after_timeout(sender, sender->watched_since, sender->timeouts), stalled_at);
    if (now < due) {
        check_at(work, sender, due);
        return;
    }
    const uint32_t lost = count_lost_packets(work, sender);
    const bool is_stuck = !sender->has_sent_since && !sender->has_turn;
    /* In a large incast, an NDP flow waits long for every pull. It learns that, or it would add to the incast. */
    const wd_time probe_at = after_timeout(sender, sender->watched_since, sender->probes);
    if (lost > 0 || (is_stuck && now >= probe_at))
        time_out(work, sender, lost);
    else if (is_stuck)
        check_at(work, sender, probe_at);
    else if (sender->has_sent_since)
        timeouts_watch(work, sender, sender->last_start);
    /* Otherwise it only waits for its port, perhaps for ever in a deadlock. Its next packet sets the alarm again. */
}
