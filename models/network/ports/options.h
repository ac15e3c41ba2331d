/* The parameters of ports, buffers and failures. */
#pragma once

#include "network/algorithm.h"

enum pfc_rule { PFC_OFF, PFC_DYNAMIC, PFC_FIXED };
enum scheduling { SCHEDULING_ROUND_ROBIN, SCHEDULING_STRICT };

/* The presets below, as numbers. */
#define DEFAULT_SWITCH_BUFFER 33554432
#define DEFAULT_BUFFER_SHARE 0.125

struct port_options {
    int pfc;        /* enum pfc_rule */
    int scheduling; /* enum scheduling */
    double switch_buffer, buffer_share;
    double pause_above, resume_below;
    /* One value for all links, or a list by rate such as "100Gbps:400kB,400Gbps:1600kB". */
    const char *ecn_min, *ecn_max, *ecn_chance;
    wd_time switch_latency;
    const char *failures;
    wd_time reroute_delay;
    const char *watched;
};

// clang-format off
#define PORT_SETTINGS \
    {NESTED_SETTING("pfc", ports.pfc, WD_CHOICE), "off", "priority flow control, by the kind of threshold; roce: dynamic", \
     .choices = WD_NAMES("off", "dynamic", "fixed")}, \
    {NESTED_SETTING("switch_buffer", ports.switch_buffer, WD_REAL), "33554432", \
     "roce and ndp: what the ports of a switch share", "B", 1e3, 1e15}, \
    {NESTED_SETTING("buffer_share", ports.buffer_share, WD_REAL), "0.125", \
     "roce and ndp: the part of the free buffer that one queue may take", .min = 1e-6, .max = 1e6}, \
    {NESTED_SETTING("pause_above", ports.pause_above, WD_REAL), NULL, "pfc=fixed: if not 15 payloads", "B", .max = 1e9}, \
    {NESTED_SETTING("resume_below", ports.resume_below, WD_REAL), NULL, "pfc=fixed: if not 0.8 of pause_above", "B", \
     .max = 1e9}, \
    {NESTED_SETTING("ecn_min", ports.ecn_min, WD_TEXT), NULL, \
     "roce: queue at which marks begin, as 400kB or 100Gbps:400kB,...; if not 4kB for each Gbps", \
     .changeable = true}, \
    {NESTED_SETTING("ecn_max", ports.ecn_max, WD_TEXT), NULL, \
     "roce: queue above which all is marked; if not 4 times ecn_min", .changeable = true}, \
    {NESTED_SETTING("ecn_chance", ports.ecn_chance, WD_TEXT), NULL, "roce: chance of a mark at ecn_max; if not 0.2", \
     .changeable = true}, \
    {NESTED_SETTING("scheduling", ports.scheduling, WD_CHOICE), "round-robin", \
     "roce and ndp: how priorities share a port", .choices = WD_NAMES("round-robin", "strict")}, \
    {NESTED_SETTING("switch_latency", ports.switch_latency, WD_TIME), "0", "what each switch adds to a hop", \
     .max = LONGEST_TIME}, \
    {NESTED_SETTING("failures", ports.failures, WD_TEXT), NULL, \
     "links that fail, as 16:24@1ms or 16:24@1ms..3ms with commas between, or a CSV file"}, \
    {NESTED_SETTING("reroute_delay", ports.reroute_delay, WD_TIME), "0", \
     "until routes follow a failure or a recovery"}, \
    {NESTED_SETTING("watch_ports", ports.watched, WD_TEXT), NULL, "ports to follow with --sample, such as 16:0,16:24"}
// clang-format on
