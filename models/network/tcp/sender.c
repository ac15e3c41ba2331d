/* Slow start (RFC 5681), SACK recovery (RFC 6675), timeouts (RFC 6298) and the response to ECN marks (RFC 3168). */
#include "network/tcp/sender.h"

#include <math.h>

enum { MOST_TIMEOUTS = 15, LONGEST_RTO_SECONDS = 60, LEAST_THRESHOLD = 2 };

static int64_t bytes_in(const struct sender *sender, const struct tcp_options *options, uint32_t segments) {
    return bytes_before(sender->bytes, segments, tcp_segment_size(options));
}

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

void sender_open(struct sender *sender, const struct tcp_options *options, int64_t bytes) {
    sender->bytes = bytes;
    sender->window = (struct window){(double)options->initial_window, INFINITY};
    sender->rto = options->initial_rto;
    sender->owes_control = true;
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
    wd_timer_cancel(&sender->timeout);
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
    const struct congestion_control *control = tcp_control(options);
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
    } else if (!was_cutting && advances && ack->window_used) {
        /* A window that grew while the port set the pace would be untested, and a cut would change nothing. */
        if (window->size < window->threshold)
            window->size += 1;
        else
            control->grow(&sender->control, window, ack);
    }
    /* The same goes for a window beyond the buffer. */
    const double greatest = options->buffer / tcp_segment_size(options);
    window->size = window->size > greatest ? greatest : window->size >= 1 ? window->size : 1;
}

INLINES_ITS_CALLS void sender_receive(wd_context *ctx, struct sender *sender, const struct tcp_options *options,
                                      const struct packet *reply) {
    if (sender->phase == SENDER_CONNECTING)
        establish(ctx, sender, options);
    if (reply->flags & PACKET_SYN || sender_is_closed(sender))
        return;
    struct scoreboard *board = &sender->board;
    const bool advances = reply->number > board->acked;
    const bool window_used = board->acked < sender->filled_end;
    const struct delivery delivery = scoreboard_acknowledge(ctx, board, reply);
    if (bytes_in(sender, options, board->acked) == sender->bytes) {
        close_as(ctx, sender, SENDER_DONE);
        return;
    }
    const wd_time rtt = delivery.count > 0 && !delivery.ambiguous ? wd_now(ctx) - delivery.sent_at : 0;
    if (rtt > 0)
        sample_rtt(ctx, sender, options, rtt);
    if (advances) {
        sender->timeouts = 0;
        sender->owes_resend = false;
        if (board->segments.count > 0)
            restart_timer(ctx, sender);
        else
            wd_timer_cancel(&sender->timeout);
    }
    const struct acknowledgement ack = {.parameters = options->control_parameters,
                                        .now = wd_to_units(ctx, wd_now(ctx)),
                                        .rtt = wd_to_units(ctx, rtt),
                                        .smoothed_rtt = wd_to_units(ctx, sender->smoothed_rtt),
                                        .delivered = delivery.count,
                                        .marked = reply->flags & PACKET_MARK_ECHO,
                                        .ends_round = board->acked > sender->round_end,
                                        .window_used = window_used};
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
    wd_timer_cancel(&sender->timeout);
    if (sender->phase == SENDER_CONNECTING) {
        sender->owes_control = true;
        return;
    }
    if (sender->timeouts == 1)
        cut_window(sender, tcp_control(options), SIGNAL_TIMEOUT);
    sender->window.size = 1;
    scoreboard_lose_all(&sender->board);
    enter(sender, SENDER_AFTER_TIMEOUT);
}

static bool may_send_new(const struct sender *sender, const struct tcp_options *options) {
    return bytes_in(sender, options, scoreboard_next(&sender->board)) < sender->bytes &&
           (sender->board.segments.count + 1.0) * tcp_segment_size(options) <= options->buffer;
}

static bool window_is_full(const struct sender *sender) {
    return sender->board.in_flight + 1 > sender->window.size;
}

/* Segments before this that are not SACKed may be sent again when there is no new data to send. */
static uint32_t suspect_end(const struct sender *sender) {
    return sender->phase == SENDER_RECOVERING ? sender->board.highest[0] : 0;
}

bool sender_is_ready(const struct sender *sender, const struct tcp_options *options) {
    const struct scoreboard *board = &sender->board;
    if (sender_is_closed(sender))
        return false;
    if (sender->owes_control)
        return true;
    if (sender->phase == SENDER_CONNECTING || (window_is_full(sender) && !sender->owes_resend))
        return false;
    return may_send_new(sender, options) || board->resent_end < board->lost_end ||
           board->resent_end < suspect_end(sender);
}

static struct packet next_control(wd_context *ctx, struct sender *sender) {
    sender->owes_control = false;
    if (sender->phase != SENDER_CONNECTING)
        return (struct packet){.size = HEADER_SIZE};
    sender->opened_at = wd_now(ctx);
    restart_timer(ctx, sender);
    return (struct packet){.size = SYN_SIZE, .flags = PACKET_SYN};
}

enum choice { SEND_NOTHING, SEND_NEW, SEND_AGAIN };

/* Rules (1) to (3) of RFC 6675's NextSeg: a lost segment, new data, or else a gap that has too few SACKed segments
 * above it to count as lost. The last spares a timeout when the loss is near the end of a flow. */
static enum choice choose_segment(wd_context *ctx, struct sender *sender, const struct tcp_options *options,
                                  uint32_t *number) {
    struct scoreboard *board = &sender->board;
    if (scoreboard_resend(ctx, board, board->lost_end, number))
        return SEND_AGAIN;
    if (may_send_new(sender, options)) {
        *number = scoreboard_send_new(ctx, board);
        return SEND_NEW;
    }
    return scoreboard_resend(ctx, board, suspect_end(sender), number) ? SEND_AGAIN : SEND_NOTHING;
}

bool sender_next(wd_context *ctx, struct sender *sender, const struct tcp_options *options, struct packet *packet) {
    if (!sender_is_ready(sender, options))
        return false;
    if (sender->owes_control) {
        *packet = next_control(ctx, sender);
        return true;
    }
    sender->owes_resend = false;
    uint32_t number = 0;
    const enum choice choice = choose_segment(ctx, sender, options, &number);
    if (choice == SEND_NOTHING)
        return false;
    if (number == sender->board.acked)
        restart_timer(ctx, sender);
    if (window_is_full(sender))
        sender->filled_end = scoreboard_next(&sender->board);
    sender->retransmits += choice == SEND_AGAIN;
    const int64_t payload = bytes_in(sender, options, number + 1) - bytes_in(sender, options, number);
    *packet = (struct packet){.number = number,
                              .size = (uint16_t)(HEADER_SIZE + payload),
                              .flags = choice == SEND_AGAIN ? PACKET_DATA : PACKET_DATA | PACKET_ECN_CAPABLE,
                              .extra_count = sender->retransmits > 0,
                              .extras[0].retransmits = sender->retransmits};
    return true;
}
