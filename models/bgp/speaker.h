/* A BGP speaker for one prefix, with customer, peer and provider policies. */
#pragma once

#include "bgp/as_graph.h"

enum { WITHDRAW_AT_ONCE, WITHDRAW_PACED };

/* The parameters of an array of speakers, in which element i speaks for graph->ases[i]. */
struct bgp_speakers {
    const struct as_graph *graph;
    wd_time mrai, processing;
    double jitter;
    int withdrawals;
};

/* in[s] and out[s] are session s. An update is an AS path of uint32_t, nearest first; an empty one withdraws.
 * `originate` takes a bool: whether this AS owns the prefix from now on. */
extern const wd_atomic bgp_speaker;

/* A hidden result: the tick at which any speaker's route last changed. */
#define BGP_LAST_CHANGE "_last_change"
