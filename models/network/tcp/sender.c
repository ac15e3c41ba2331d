/* Slow start (RFC 5681), SACK recovery (RFC 6675), timeouts (RFC 6298) and the response to ECN marks (RFC 3168). */
#include "network/tcp/sender.h"

#include <math.h>

enum { MOST_TIMEOUTS = 15, LONGEST_RTO_SECONDS = 60, LEAST_THRESHOLD = 2 };

static wd_time capped_rto(wd_context *ctx, double ticks) {
    const wd_time longest = wd_to_ticks(ctx, LONGEST_RTO_SECONDS);
    return ticks < (double)longest ? (wd_time)ticks : longest;
}

/* `min_rto` stands for the clock granularity G. Under a steady round trip the variation falls to nothing, and a bare
 * floor would then time out on any path that is longer than it. */
static void sample_rtt(wd_context *ctx, struct sender *sender, const struct tcp_options *options, wd_time rtt) {
    if (sender->smoothed_rtt == 0) {
        sender->smoothed_rtt = rtt;
        sender->rtt_variation = rtt / 2;
    } else {
        const wd_time error = rtt - sender->smoothed_rtt;
        sender->rtt_variation += ((error < 0 ? -error : error) - sender->rtt_variation) / 4;
        sender->smoothed_rtt += error / 8;
    }
    const double margin =
        sender->rtt_variation > options->min_rto / 4 ? 4 * (double)sender->rtt_variation : (double)options->min_rto;
    sender->rto = capped_rto(ctx, (double)sender->smoothed_rtt + margin);
}

static void restart_timer(wd_context *ctx, struct sender *sender) {
    wd_timer_set(ctx, &sender->timeout, sender->rto);
}

static void close_as(wd_context *ctx, struct sender *sender, enum sender_phase phase) {
    sender->phase = (uint8_t)phase;
    wd_timer_cancel(&sender->timeout);
    wd_fifo_clear(ctx, &sender->board.segments);
}

void sender_open(wd_context *ctx, struct sender *sender, const struct tcp_options *options, int64_t bytes) {
    sender->bytes = bytes;
    sender->window = (struct window){(double)options->initial_window, INFINITY};
    sender->rto = options->initial_rto;
    sender->opened_at = wd_now(ctx);
    sender->owes_control = true;
    restart_timer(ctx, sender);
}

static void establish(wd_context *ctx, struct sender *sender, const struct tcp_options *options) {
    if (sender->timeouts == 0)
        sample_rtt(ctx, sender, options, wd_now(ctx) - sender->opened_at);
    else /* RFC 6298, 5.7 */
        sender->rto = capped_rto(ctx, fmax(3 * (double)options->initial_rto, (double)sender->rto));
    if (sender->timeouts > 1) /* RFC 6928 forgives one lost SYN */
        sender->window.size = 1;
    sender->phase = SENDER_OPEN;
    sender->timeouts = 0;
    sender->owes_control = true;
    restart_timer(ctx, sender);
}

static void cut_window(struct sender *sender, const struct congestion_control *control, enum congestion_signal signal) {
    sender->window.threshold = fmax(control->reduce(&sender->control, &sender->window, signal), LEAST_THRESHOLD);
    sender->window.size = sender->window.threshold;
}

static void enter(struct sender *sender, enum sender_phase phase) {
    sender->phase = (uint8_t)phase;
    sender->recover = scoreboard_next(&sender->board);
}

static void adjust_window(struct sender *sender, const struct tcp_options *options, const struct acknowledgement *ack,
                          bool advances) {
    const struct congestion_control *control = congestion_controls[options->control];
    struct window *window = &sender->window;
    if (control->observe)
        control->observe(&sender->control, window, ack);
    const bool was_cutting = sender->phase == SENDER_AFTER_MARK || sender->phase == SENDER_RECOVERING;
    if (sender->board.acked >= sender->recover)
        sender->phase = SENDER_OPEN;
    if (scoreboard_has_loss(&sender->board) && sender->phase <= SENDER_AFTER_MARK) {
        if (sender->phase == SENDER_OPEN || control->needs_ecn)
            cut_window(sender, control, SIGNAL_LOSS);
        enter(sender, SENDER_RECOVERING);
        sender->owes_resend = sender->board.resent_end == sender->board.acked;
    } else if (ack->marked && sender->board.acked > sender->recover) {
        cut_window(sender, control, SIGNAL_MARK);
        enter(sender, SENDER_AFTER_MARK);
    } else if (!was_cutting && advances) {
        if (window->size < window->threshold)
            window->size += 1;
        else
            control->grow(&sender->control, window, ack);
    }
    /* Past the buffer the window would grow untested, and a cut would then change nothing. */
    const double greatest = options->buffer / SEGMENT_SIZE;
    window->size = window->size > greatest ? greatest : window->size >= 1 ? window->size : 1;
}

void sender_receive(wd_context *ctx, struct sender *sender, const struct tcp_options *options,
                    const struct packet *reply) {
    if (sender->phase == SENDER_CONNECTING)
        establish(ctx, sender, options);
    if (reply->flags & PACKET_SYN || sender_is_closed(sender))
        return;
    struct scoreboard *board = &sender->board;
    const bool advances = reply->number > board->acked;
    const struct delivery delivery = scoreboard_acknowledge(ctx, board, reply);
    if (bytes_before(sender->bytes, board->acked) == sender->bytes) {
        close_as(ctx, sender, SENDER_DONE);
        return;
    }
    const wd_time rtt = delivery.count > 0 && !delivery.ambiguous ? wd_now(ctx) - delivery.sent_at : 0;
    if (rtt > 0)
        sample_rtt(ctx, sender, options, rtt);
    if (advances) {
        sender->timeouts = 0;
        restart_timer(ctx, sender);
    }
    const struct acknowledgement ack = {.now = wd_to_units(ctx, wd_now(ctx)),
                                        .rtt = wd_to_units(ctx, rtt),
                                        .smoothed_rtt = wd_to_units(ctx, sender->smoothed_rtt),
                                        .delivered = delivery.count,
                                        .marked = reply->flags & PACKET_MARK_ECHO,
                                        .ends_round = board->acked > sender->round_end};
    if (ack.ends_round)
        sender->round_end = scoreboard_next(board);
    adjust_window(sender, options, &ack, advances);
}

void sender_time_out(wd_context *ctx, struct sender *sender, const struct tcp_options *options) {
    /* With short timeouts the count alone would give up on a path that is only slow. */
    if (sender->timeouts >= MOST_TIMEOUTS && sender->rto == capped_rto(ctx, INFINITY)) {
        close_as(ctx, sender, SENDER_GAVE_UP);
        return;
    }
    sender->timeouts++;
    sender->rto = capped_rto(ctx, 2 * (double)sender->rto);
    restart_timer(ctx, sender);
    if (sender->phase == SENDER_CONNECTING) {
        sender->owes_control = true;
        return;
    }
    if (sender->timeouts == 1)
        cut_window(sender, congestion_controls[options->control], SIGNAL_TIMEOUT);
    sender->window.size = 1;
    scoreboard_lose_all(&sender->board);
    enter(sender, SENDER_AFTER_TIMEOUT);
}

static bool may_send_new(const struct sender *sender, const struct tcp_options *options) {
    return bytes_before(sender->bytes, scoreboard_next(&sender->board)) < sender->bytes &&
           (sender->board.segments.count + 1.0) * SEGMENT_SIZE <= options->buffer;
}

bool sender_next(wd_context *ctx, struct sender *sender, const struct tcp_options *options, struct packet *packet) {
    struct scoreboard *board = &sender->board;
    const bool connecting = sender->phase == SENDER_CONNECTING;
    if (sender->owes_control) {
        sender->owes_control = false;
        *packet =
            connecting ? (struct packet){.size = SYN_SIZE, .flags = PACKET_SYN} : (struct packet){.size = HEADER_SIZE};
        return true;
    }
    if (connecting || sender_is_closed(sender) || (board->in_flight + 1 > sender->window.size && !sender->owes_resend))
        return false;
    sender->owes_resend = false;
    uint32_t number = 0;
    const bool resends = scoreboard_resend(ctx, board, &number);
    if (!resends && !may_send_new(sender, options))
        return false;
    if (!resends)
        number = scoreboard_send_new(ctx, board);
    else if (number == board->acked)
        restart_timer(ctx, sender);
    sender->retransmits += resends;
    const int64_t payload = bytes_before(sender->bytes, number + 1) - bytes_before(sender->bytes, number);
    *packet = (struct packet){.number = number,

                              .size = (uint16_t)(HEADER_SIZE + payload),
                              .flags = resends ? PACKET_DATA : PACKET_DATA | PACKET_ECN_CAPABLE,
                              .extra_count = sender->retransmits > 0,
                              .extras[0].retransmits = sender->retransmits};
    return true;
}
