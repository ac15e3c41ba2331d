/* The parameters of the `network` model, some of which its parts for model files take too. */
#pragma once

#include "network/hpcc/options.h"
#include "network/link.h"
#include "network/ports/options.h"
#include "network/rdma/options.h"
#include "network/tcp/sender.h"
#include "network/traffic/options.h"

struct settings {
    const char *topology;
    double rate, core_rate; /* a core rate of 0 and a core delay of WD_NEVER are not set */
    wd_time delay, core_delay;
    double server_rate; /* likewise */
    wd_time server_delay;
    double loss;
    struct queue_options queue;

    const char *flows, *workload;
    double bytes, load;
    wd_time duration, spread;
    struct traffic_options traffic;
    struct hpcc_options hpcc;

    int transport; /* enum transport */
    struct tcp_options tcp;
    struct rdma_options rdma;
    struct port_options ports;
    struct chosen routing, discipline;
    const char *pcap, *watched_flows;

    int64_t flow; /* parts only */
    wd_time start;
};

/* Fills in the defaults that depend on other parameters, and returns a copy that has the chosen algorithms. */
const struct settings *settings_complete(wd_builder *builder, const struct settings *given);

/* In seconds: beyond any use, and far enough from overflow to add to. */
#define LONGEST_TIME 1e6

#define DEFAULT_INITIAL_WINDOW 10
#define DEFAULT_TCP_BUFFER 16777216

/* A default as the text that a field takes. */
#define PRESET(number) PRESET_TEXT(number)
#define PRESET_TEXT(number) #number

#define SETTING(member, kind_) WD_FIELD(struct settings, member, kind_)
#define NESTED_SETTING(name_, member, kind_)                                                                           \
    .name = (name_), .offset = offsetof(struct settings, member), .kind = (kind_)

/* The default queue is 3 MB of full packets: a quarter of the 12 MB that the ports of a Trident II switch share. */
// clang-format off
#define LINK_SETTINGS \
    {SETTING(rate, WD_REAL), "10Gbps", "of links, unless a file gives it", "bps", LEAST_RATE, GREATEST_RATE}, \
    {SETTING(delay, WD_TIME), "1us", "of links, unless a file gives it", .max = LONGEST_TIME}, \
    {SETTING(loss, WD_REAL), "0", "chance that a link loses a packet", .max = 1}, \
    {NESTED_SETTING("queue", queue.limit, WD_INTEGER), "2000", "room in each switch port's queue", "packets", \
     .max = 1e9, .former = "10000", .changeable = true}, \
    {NESTED_SETTING("ecn", queue.mark_at, WD_INTEGER), "0", "queue at which ECN marks; 0: never, or 65 for dctcp", \
     "packets", .max = 1e9, .changeable = true}, \
    {NESTED_SETTING("warmup", queue.span.start, WD_TIME), "0", "goodput and the links' figures leave out what precedes", \
     .max = LONGEST_TIME}, \
    {NESTED_SETTING("measure_until", queue.span.end, WD_TIME), NULL, "they end here, while the run goes on"}

#define TCP_SETTINGS \
    {SETTING(bytes, WD_REAL), "1MB", "size of a flow, unless a file gives it", "B", 1, MOST_FLOW_BYTES}, \
    {NESTED_SETTING("tcp", tcp.control, WD_CHOICE), "newreno", "congestion control", .choices = congestion_names}, \
    {NESTED_SETTING("initial_window", tcp.initial_window, WD_INTEGER), PRESET(DEFAULT_INITIAL_WINDOW), \
     "a flow's first window; ndp: 1.15 round trips", "segments", 1, 1e6}, \
    {NESTED_SETTING("buffer", tcp.buffer, WD_REAL), PRESET(DEFAULT_TCP_BUFFER), \
     "tcp: the most that a flow has unacknowledged", "B", SEGMENT_SIZE, 1 << 29}, \
    {NESTED_SETTING("min_rto", tcp.min_rto, WD_TIME), "200ms", "least retransmission timeout", .min = 1e-9, .max = 60}, \
    {NESTED_SETTING("initial_rto", tcp.initial_rto, WD_TIME), "1s", "timeout of a SYN", .min = 1e-9, .max = 60}
// clang-format on
