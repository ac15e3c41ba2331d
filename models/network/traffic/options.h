/* The parameters of collectives and of other simulators' files. */
#pragma once

#include <warpdevs.h>

enum host_order { ORDER_CONSECUTIVE, ORDER_STRIDED, ORDER_RANDOM };
enum ring_wait { RING_WAITS_RECEIVED, RING_WAITS_ACKNOWLEDGED };
enum start_unit { START_UNIT_AUTO, START_UNIT_MICROSECONDS, START_UNIT_PICOSECONDS };

struct traffic_options {
    int64_t group_size; /* 0 is all hosts */
    int host_order;
    int64_t chunks;
    int ring_waits;
    int start_unit;
};

// clang-format off
#define TRAFFIC_SETTINGS \
    {NESTED_SETTING("group_size", traffic.group_size, WD_INTEGER), "0", "collectives: hosts in each group; 0: all", \
     .max = 1e9}, \
    {NESTED_SETTING("host_order", traffic.host_order, WD_CHOICE), "consecutive", \
     "collectives: how the hosts are dealt to the groups", .choices = WD_NAMES("consecutive", "strided", "random")}, \
    {NESTED_SETTING("chunks", traffic.chunks, WD_INTEGER), "1", "tree all-reduce: the parts that follow each other", \
     .min = 1, .max = 1e6}, \
    {NESTED_SETTING("ring_waits", traffic.ring_waits, WD_CHOICE), "received", \
     "ring all-reduce: a chunk goes on once it is this", .choices = WD_NAMES("received", "acknowledged")}, \
    {NESTED_SETTING("start_unit", traffic.start_unit, WD_CHOICE), "auto", "of the starts in htsim's connection matrix", \
     .choices = WD_NAMES("auto", "us", "ps")}
// clang-format on
