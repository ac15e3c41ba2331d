/* The sending end of a TCP connection. Any call that changes it may make it ready, and its owner then takes its
 * packets with sender_next as the port has room for them. */
#pragma once

#include "network/tcp/congestion.h"
#include "network/tcp/scoreboard.h"

struct tcp_options {
    int control; /* a position in congestion_controls */
    int64_t initial_window;
    double buffer; /* bytes that may be unacknowledged */
    wd_time min_rto, initial_rto;
    /* The model sets these, as `control` may be beyond the list there. The parts for model files do not. */
    const struct congestion_control *chosen;
    const void *control_parameters;
    uint32_t mtu; /* 0 for SEGMENT_SIZE */
};

static inline uint32_t tcp_segment_size(const struct tcp_options *options) {
    return options->mtu > 0 ? options->mtu : SEGMENT_SIZE;
}

static inline const struct congestion_control *tcp_control(const struct tcp_options *options) {
    return options->chosen ? options->chosen : congestion_controls[options->control];
}

enum sender_phase {
    SENDER_CONNECTING,
    SENDER_OPEN,
    SENDER_AFTER_MARK, /* these three last until `recover` is acknowledged */
    SENDER_RECOVERING,
    SENDER_AFTER_TIMEOUT,
    SENDER_DONE, /* these two hold no memory */
    SENDER_GAVE_UP,
};

struct sender {
    int64_t bytes;
    struct window window;
    struct scoreboard board;
    wd_timer timeout; /* off while nothing is in flight, as waiting for the port is no sign of loss */
    wd_time rto, smoothed_rtt, rtt_variation, opened_at;
    uint32_t recover, round_end, retransmits;
    uint8_t phase;
    uint8_t timeouts;  /* in a row */
    bool owes_control; /* the SYN, or the handshake's last ACK */
    bool owes_resend;  /* fast retransmit, which ignores the window */
    union {
        double alignment;
        char bytes[CONGESTION_STATE_SIZE];
    } control;
    uint32_t filled_end; /* the window was last full with the segments before this one */
};

static inline bool sender_is_closed(const struct sender *sender) {
    return sender->phase >= SENDER_DONE;
}

/* Starts from zeros. */
void sender_open(struct sender *sender, const struct tcp_options *options, int64_t bytes);
void sender_receive(wd_context *ctx, struct sender *sender, const struct tcp_options *options,
                    const struct packet *reply);
/* Call when `timeout` runs out. */
void sender_time_out(wd_context *ctx, struct sender *sender, const struct tcp_options *options);
/* False if sender_next is sure to give nothing. */
bool sender_is_ready(const struct sender *sender, const struct tcp_options *options);
/* False when it has nothing more to send for now. The packet's flow and step are left 0. */
bool sender_next(wd_context *ctx, struct sender *sender, const struct tcp_options *options, struct packet *packet);
