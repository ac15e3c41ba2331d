/* The parameters of the transports roce and ndp. */
#pragma once

#include "network/algorithm.h"

enum transport { TRANSPORT_TCP, TRANSPORT_ROCE, TRANSPORT_NDP };
enum window_rule { WINDOW_NONE, WINDOW_FIXED, WINDOW_SCALED };
enum base_rtt_rule { BASE_RTT_LONGEST, BASE_RTT_OWN };
enum ack_priority { ACKS_SAME, ACKS_UNPAUSED, ACKS_HIGH };
enum recovery { RECOVERY_GO_BACK_N, RECOVERY_SELECTIVE };

enum { GREATEST_MTU = 64000 };

struct rdma_options {
    int64_t mtu, header, ack_size; /* in bytes */
    struct chosen control;
    int window;   /* enum window_rule */
    int base_rtt; /* enum base_rtt_rule */
    int ack_priority;
    int recovery;
    int is_paced;
    double min_rate, pull_rate;
};

#define DEFAULT_HEADER 48
#define DEFAULT_ACK_SIZE 60
#define DEFAULT_MIN_RATE 1e9
#define DEFAULT_PULL_RATE 0.99

// clang-format off
#define RDMA_SETTINGS \
    {SETTING(transport, WD_CHOICE), "tcp", "the protocol of all flows", .choices = WD_NAMES("tcp", "roce", "ndp")}, \
    {NESTED_SETTING("cc", rdma.control.position, WD_CHOICE), "none", "roce: congestion control"}, \
    {NESTED_SETTING("mtu", rdma.mtu, WD_INTEGER), "1460", "payload of a full packet; roce: 1000, ndp: 4000", "B", \
     16, GREATEST_MTU}, \
    {NESTED_SETTING("header", rdma.header, WD_INTEGER), PRESET(DEFAULT_HEADER), \
     "roce: headers of a data packet; ndp: 64", "B", 16, 500}, \
    {NESTED_SETTING("ack_size", rdma.ack_size, WD_INTEGER), PRESET(DEFAULT_ACK_SIZE), \
     "roce: size of an acknowledgement; ndp: 64", "B", 16, 500}, \
    {NESTED_SETTING("window", rdma.window, WD_CHOICE), "none", \
     "roce: a bandwidth-delay product, fixed or scaled by the rate", .choices = WD_NAMES("none", "fixed", "scaled")}, \
    {NESTED_SETTING("base_rtt", rdma.base_rtt, WD_CHOICE), "longest", \
     "roce: windows and controls use the longest round trip, or the flow's own", .choices = WD_NAMES("longest", "own")}, \
    {NESTED_SETTING("ack_priority", rdma.ack_priority, WD_CHOICE), "same", \
     "acknowledgements share the queues of data, do so but leave a paused host, or pass all data; ndp: high", \
     .choices = WD_NAMES("same", "unpaused", "high")}, \
    {NESTED_SETTING("recovery", rdma.recovery, WD_CHOICE), "go-back-n", \
     "roce: how losses are repaired; selective unless routing is ecmp", .choices = WD_NAMES("go-back-n", "selective")}, \
    {NESTED_SETTING("pacing", rdma.is_paced, WD_CHOICE), "on", "roce: off leaves only the window", .choices = OFF_OR_ON}, \
    {NESTED_SETTING("min_rate", rdma.min_rate, WD_REAL), PRESET(DEFAULT_MIN_RATE), \
     "roce: no control slows a flow below this", "bps", LEAST_RATE, GREATEST_RATE}, \
    {NESTED_SETTING("pull_rate", rdma.pull_rate, WD_REAL), PRESET(DEFAULT_PULL_RATE), \
     "ndp: the share of its link that a receiver asks for", .min = 0.01, .max = 10, .changeable = true}
// clang-format on
