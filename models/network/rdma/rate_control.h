/* The interface of a congestion control for transport=roce. See docs/extending.md. */
#pragma once

#include "network/algorithm.h"
#include "network/ports/frame.h"

/* The limit of `state_size` and of `receiver_state_size`. That of `header_size` is MOST_HEADER_BYTES. */
enum { MOST_CONTROL_STATE = 4096 };

#define TICKS_PER_SECOND 1e12

/* A flow at its sender. Rates are in bit/s, and times in ticks. */
struct controlled_flow {
    /* The control sets these three. */
    double rate;   /* starts at `line_rate`, and is held between `min_rate` and that */
    double window; /* payload bytes that may be in flight; 0 leaves it to the parameter `window` */
    wd_time timer; /* when `expire` is to run: after `now`, or WD_NEVER */

    double line_rate, min_rate;
    double bdp; /* the base round trip in bytes */
    wd_time base_rtt;
    uint32_t number;   /* the flow's, as in flows.csv */
    uint32_t packets;  /* in the whole flow */
    uint32_t sent;     /* the number of the next packet, from 0 */
    uint16_t mtu;      /* the payload of a full packet */
    bool has_one_path; /* false if its packets are spread over several */
};

/* What each function of a control is given. */
struct control_call {
    wd_context *ctx;
    const void *parameters;
    void *state;                  /* this end's, for this flow: zeros at first, and without pointers */
    struct controlled_flow *flow; /* NULL at the receiver */
    wd_time now;                  /* of the call, which may be before wd_now */
};

/* A data packet at its receiver. */
struct data_packet {
    uint32_t flow, number;
    uint32_t size;       /* on the wire */
    bool is_marked;      /* by ECN */
    uint32_t open_flows; /* that this host is receiving, with this one */
    double line_rate;    /* of the link that it came by */
    uint32_t hop_count;
    const struct telemetry *hops;
};

/* An acknowledgement, be it positive or negative. */
struct feedback {
    uint32_t packet;       /* the one that it answers */
    uint32_t acknowledged; /* all packets before this one have arrived */
    uint32_t delivered;    /* packets that it is the first to acknowledge */
    bool is_marked;        /* the data packet had an ECN mark */
    const void *header;    /* the control's fields, as the receiver left them */
    uint32_t hop_count;
    const struct telemetry *hops; /* of the data packet, if the control uses telemetry */
};

/* Any function may be left out. A new rate or window applies at once, also to the packet that is waiting. */
struct rate_control {
    struct algorithm about;
    size_t state_size, receiver_state_size;
    size_t header_size; /* of its own fields, which lengthen every data packet and acknowledgement */
    bool uses_ecn, uses_telemetry;

    void (*start)(const struct control_call *call);
    /* As a data packet leaves. The header is zeroed. */
    void (*send)(const struct control_call *call, void *header);
    /* At the receiver, for each data packet. It may change the header, which goes back in the acknowledgement. */
    void (*receive)(const struct control_call *call, const struct data_packet *packet, void *header);
    void (*feedback)(const struct control_call *call, const struct feedback *feedback);
    /* The timer has run out, and is off. */
    void (*expire)(const struct control_call *call);
    /* A negative acknowledgement or a timeout makes the sender send again. */
    void (*loss)(const struct control_call *call, bool is_timeout);
};

/* For a step of the rate that has no default of its own, as it should grow with the link. */
static inline double given_or_share(double step, const struct controlled_flow *flow, double share_of_line_rate) {
    return step > 0 ? step : share_of_line_rate * flow->line_rate;
}

static inline double within_bounds(const struct controlled_flow *flow, double rate) {
    if (!(rate > flow->min_rate))
        return flow->min_rate;
    return rate < flow->line_rate ? rate : flow->line_rate;
}
