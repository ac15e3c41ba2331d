/* A sender and a receiver joined by hand, against RFC 6675 as it is written. */
#include "network/tcp/receiver.h"
#include "network/tcp/sender.h"
#include "runtime/lone_atomic.h"

#include <criterion/criterion.h>

enum { SEGMENTS = 10, MOST_PACKETS = 4 * SEGMENTS };

struct exchange {
    wd_context *ctx;
    struct tcp_options options;
    struct sender sender;
    struct receiver receiver;
    unsigned losses; /* a bit for each segment whose first copy is lost */
    unsigned copies[SEGMENTS];
    bool arrived[SEGMENTS];
    struct packet wire[MOST_PACKETS];
    size_t sent, received;
};

/* The RFC's SetPipe, in segments. Acknowledgements arrive at once, so the sender knows all that has arrived. */
static uint32_t pipe_of(const struct exchange *exchange) {
    uint32_t pipe = 0;
    unsigned arrived_above = 0;
    for (int number = SEGMENTS - 1; number >= 0; number--) {
        if (exchange->arrived[number])
            arrived_above++;
        else if (exchange->copies[number] > 0)
            pipe += (uint32_t)(arrived_above < DUPLICATE_THRESHOLD) + (uint32_t)(exchange->copies[number] > 1);
    }
    return pipe;
}

static void send_all(struct exchange *exchange) {
    for (struct packet packet; sender_next(exchange->ctx, &exchange->sender, &exchange->options, &packet);) {
        if (packet.flags & PACKET_DATA && exchange->copies[packet.number]++ == 0 &&
            exchange->losses >> packet.number & 1)
            continue;
        cr_assert_lt(exchange->sent, MOST_PACKETS);
        exchange->wire[exchange->sent++] = packet;
    }
    cr_assert_not(sender_is_ready(&exchange->sender, &exchange->options));
}

/* Runs until only a timeout could help. */
static void run_exchange(struct exchange *exchange) {
    sender_open(&exchange->sender, &exchange->options, (int64_t)SEGMENTS * SEGMENT_SIZE);
    send_all(exchange);
    while (exchange->received < exchange->sent) {
        const struct packet *packet = &exchange->wire[exchange->received++];
        struct packet reply;
        if (packet->flags & PACKET_DATA)
            exchange->arrived[packet->number] = true;
        if (receiver_receive(exchange->ctx, &exchange->receiver, packet, &reply))
            sender_receive(exchange->ctx, &exchange->sender, &exchange->options, &reply);
        send_all(exchange);
        cr_assert_eq(exchange->sender.board.in_flight, pipe_of(exchange), "with the losses %#x", exchange->losses);
    }
}

/* Rule (3) mends the gaps with fewer than three segments above them. Only a lost tail, or too few arrivals to start a
 * recovery, is left to the timer. */
Test(recovery, every_pattern_of_loss_in_one_window) {
    struct lone_atomic *lone = lone_atomic_new();
    if (setjmp(lone->context.escape))
        cr_assert_fail("%s", bytes_text(&lone->error));
    lone->context.undo = NULL;
    for (unsigned losses = 0; losses < 1U << SEGMENTS; losses++) {
        struct exchange exchange = {
            .ctx = &lone->context,
            .options = {.initial_window = SEGMENTS, .buffer = 1e6, .min_rto = 1000, .initial_rto = 1000},
            .losses = losses};
        run_exchange(&exchange);
        const int lost = __builtin_popcount(losses);
        const bool recovers = lost == 0 || (SEGMENTS - __builtin_ctz(losses) - lost >= DUPLICATE_THRESHOLD &&
                                            losses >> (SEGMENTS - 1) == 0);
        cr_assert_eq(exchange.sender.phase == SENDER_DONE, recovers, "with the losses %#x", losses);
        if (recovers)
            cr_assert_eq(exchange.sender.retransmits, (uint32_t)lost);
        else
            cr_assert_neq(wd_timer_deadline(exchange.sender.timeout), WD_NEVER);
        wd_fifo_clear(exchange.ctx, &exchange.sender.board.segments);
        wd_fifo_clear(exchange.ctx, &exchange.receiver.held);
    }
    lone_atomic_free(lone);
}
