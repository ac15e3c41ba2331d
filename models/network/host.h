/* The state of a host, which the files that run it, report on it and migrate it share. */
#pragma once

#include "network/node.h"
#include "network/tcp/receiver.h"
#include "network/traffic/schedule.h"

struct connection {
    struct sender sender;
    wd_timer alarm; /* its entry in `alarms` that counts */
    bool waits;     /* it is among those that wait for its port */
};

/* An item of the forwarder's `transmitters`. */
struct host_port {
    struct transmitter transmitter;
    wd_time last_turn; /* when a sender last handed it a packet */
    wd_fifo waiting;   /* flows that have a packet for it, in the order of their turns */
    bool is_listed;    /* in the host's `turns` */
};

struct host {
    struct forwarder forwarder;
    wd_array receivers;
    wd_map connections; /* open ones, by flow */
    /* Flows by when to look at their timeouts. Most acknowledgements move a timeout later, which leaves this alone. */
    wd_heap alarms;
    /* Ports for which senders wait, by their next turn. A turn only ever moves later, so an entry is put right when it
     * comes to the top. A host with one port does without. */
    wd_heap turns;
    uint32_t next_flow; /* a position in the fabric's outgoing flows */
    uint32_t gave_up;
    wd_time next_start;
    wd_time next_turn; /* the earliest that is due at any port */
    int64_t measured_bytes, retransmits, timeouts, syn_timeouts;
};

/* A host's state in a run whose flows wait for others. */
struct waiting_host {
    struct host host;
    struct progress progress;
    wd_map starts; /* of the flows from and to this host that a signal has started */
};

void host_report(wd_context *ctx, const void *state);
void host_observe(wd_context *ctx, const void *state, double *values);
extern const wd_series host_flow_series;
