/* htsim's topology files: a fat-tree of two or three tiers, by the radixes and links of each tier. */
#include "network/loading.h"
#include "network/topology/hpcc_words.h"
#include "network/topology/topology.h"

#include <math.h>
#include <strings.h>

enum header_key { NODES, TIERS, PODSIZE, HEADER_KEYS };
static const char *const HEADER_NAMES[] = {"Nodes", "Tiers", "Podsize", NULL};

enum tier_key {
    SPEED,
    LINK_LATENCY,
    RADIX_DOWN,
    RADIX_UP,
    BUNDLE,
    OVERSUBSCRIBED,
    SWITCH_LATENCY,
    QUEUE_DOWN,
    QUEUE_UP,
    TIER_KEYS
};
static const char *const TIER_NAMES[] = {
    "Downlink_speed_Gbps", "Downlink_Latency_ns", "Radix_Down", "Radix_Up", "Bundle",
    "Oversubscribed",      "Switch_Latency_ns",   "Queue_Down", "Queue_Up", NULL};

struct setting {
    double value;
    size_t line; /* 0 if it is not given */
};

struct tree_file {
    wd_reader *input;
    const struct settings *settings;
    struct setting header[HEADER_KEYS];
    struct setting tiers[TIER_COUNT][TIER_KEYS];
    uint32_t tier_count, pods;
    uint32_t in_pod[TIER_COUNT]; /* as the `switches` of a tier_shape */
};

static double read_tier_value(const wd_reader *input, enum tier_key key, const char *word) {
    static const double LONGEST_LATENCY = 1e12;
    if (key == SPEED)
        return topology_check_rate(input, 1e9 * wd_reader_quantity(input, word, NULL, TIER_NAMES[key]));
    if (key != LINK_LATENCY && key != SWITCH_LATENCY)
        return (double)wd_reader_integer(input, word, TIER_NAMES[key], 1, key >= QUEUE_DOWN ? INT32_MAX : MOST_NODES);
    const double nanoseconds = wd_reader_quantity(input, word, NULL, TIER_NAMES[key]);
    if (nanoseconds < 0 || nanoseconds > LONGEST_LATENCY)
        wd_reader_refuse(input, "%s: %.40s is not between 0 and %g", TIER_NAMES[key], word, LONGEST_LATENCY);
    return nanoseconds;
}

static void keep(const wd_reader *input, struct setting *setting, const char *name, double value) {
    if (setting->line > 0)
        wd_reader_refuse(input, "%s is also on line %zu", name, setting->line);
    *setting = (struct setting){value, input->line};
}

static void read_lines(struct tree_file *file) {
    wd_reader *input = file->input;
    int64_t tier = -1;
    for (char *line = NULL; (line = wd_reader_statement(input));) {
        char *words[2];
        if (wd_reader_split(input, line, ' ', words, 2) != 2)
            wd_reader_refuse(input, "a line holds a key and one number");
        const int header_key = find_word(HEADER_NAMES, words[0]);
        const int tier_key = find_word(TIER_NAMES, words[0]);
        if (strcasecmp(words[0], "Tier") == 0)
            tier = wd_reader_integer(input, words[1], "Tier", 0, TIER_COUNT - 1);
        else if (header_key == TIERS)
            keep(input, &file->header[TIERS], words[0],
                 (double)wd_reader_integer(input, words[1], words[0], 2, TIER_COUNT));
        else if (header_key >= 0)
            keep(input, &file->header[header_key], words[0],
                 (double)wd_reader_integer(input, words[1], words[0], 1, MOST_NODES));
        else if (tier_key < 0)
            wd_reader_refuse(input, "\"%.40s\" is not a key of htsim's topologies", words[0]);
        else if (tier < 0)
            wd_reader_refuse(input, "%s must follow a line such as \"Tier 0\"", words[0]);
        else
            keep(input, &file->tiers[tier][tier_key], words[0],
                 read_tier_value(input, (enum tier_key)tier_key, words[1]));
    }
    input->line = 0;
}

/* For a key that is a count. Left out, it is 1. */
static uint32_t count_of(const struct tree_file *file, uint32_t tier, enum tier_key key) {
    return file->tiers[tier][key].line > 0 ? (uint32_t)file->tiers[tier][key].value : 1;
}

static const wd_reader *at_line_of(const struct tree_file *file, const struct setting *setting) {
    file->input->line = setting->line;
    return file->input;
}

static void require_keys(struct tree_file *file) {
    for (enum header_key key = NODES; key < HEADER_KEYS; key++)
        if (file->header[key].line == 0)
            wd_reader_refuse(file->input, "%s is missing", HEADER_NAMES[key]);
    file->tier_count = (uint32_t)file->header[TIERS].value;
    for (uint32_t tier = 0; tier < TIER_COUNT; tier++) {
        const enum tier_key last_needed = tier + 1 < file->tier_count ? RADIX_UP : RADIX_DOWN;
        for (enum tier_key key = SPEED; key < TIER_KEYS; key++) {
            const struct setting *setting = &file->tiers[tier][key];
            if (tier >= file->tier_count && setting->line > 0)
                wd_reader_refuse(at_line_of(file, setting), "there is no tier %u, as Tiers is %u", tier,
                                 file->tier_count);
            if (tier < file->tier_count && key <= last_needed && setting->line == 0)
                wd_reader_refuse(file->input, "tier %u has no %s", tier, TIER_NAMES[key]);
            if (key >= QUEUE_DOWN && setting->line > 0 && file->settings->transport == TRANSPORT_TCP)
                wd_reader_refuse(at_line_of(file, setting), "%s: a queue in bytes needs the transport roce or ndp",
                                 TIER_NAMES[key]);
            if ((key == RADIX_UP || key == QUEUE_UP) && tier + 1 == file->tier_count && setting->line > 0)
                wd_reader_refuse(at_line_of(file, setting), "%s: the top tier has no links upwards", TIER_NAMES[key]);
        }
    }
    if (count_of(file, TIER_TOR, BUNDLE) != 1)
        wd_reader_refuse(at_line_of(file, &file->tiers[TIER_TOR][BUNDLE]), "Bundle: a host has one link, as in htsim");
}

static uint32_t divide(const struct tree_file *file, const struct setting *whole, const char *name, uint32_t part,
                       const char *part_name) {
    if ((uint32_t)whole->value % part != 0)
        wd_reader_refuse(at_line_of(file, whole), "%s is not a multiple of %s, %u", name, part_name, part);
    return (uint32_t)whole->value / part;
}

/* The radixes downwards and the oversubscription follow from the rest, so they only check it. */
static void check_tier(const struct tree_file *file, uint32_t tier) {
    const uint32_t below = tier == TIER_AGGREGATION ? file->in_pod[TIER_TOR] : file->pods;
    const double links = (double)below * count_of(file, tier, BUNDLE);
    const struct setting *lower = file->tiers[tier - 1];
    const struct setting *radix = &file->tiers[tier][RADIX_DOWN];
    const double speedup = file->tiers[tier][SPEED].value / lower[SPEED].value;
    /* htsim leaves the links' speeds out of the one figure, and counts them into the other. */
    if (radix->value != links && radix->value * speedup != links)
        wd_reader_refuse(at_line_of(file, radix), "Radix_Down: the tier below and Bundle give %.0f", links);
    const double ratio = lower[RADIX_DOWN].value / lower[RADIX_UP].value;
    const struct setting *stated = &lower[OVERSUBSCRIBED];
    if (stated->line > 0 && stated->value != floor(ratio) && stated->value * speedup != ratio)
        wd_reader_refuse(at_line_of(file, stated), "Oversubscribed: the radixes and speeds give %g", ratio / speedup);
}

static struct tree_shape shape_of(struct tree_file *file) {
    file->pods = divide(file, &file->header[NODES], "Nodes", (uint32_t)file->header[PODSIZE].value, "Podsize");
    if (file->tier_count == 2 && file->pods != 1)
        wd_reader_refuse(at_line_of(file, &file->header[PODSIZE]), "Podsize: two tiers make one pod of all the nodes");
    struct tree_shape shape = {file->pods, count_of(file, TIER_TOR, RADIX_DOWN)};
    file->in_pod[TIER_TOR] =
        divide(file, &file->header[PODSIZE], "Podsize", shape.hosts_per_tor, "tier 0's Radix_Down");
    for (uint32_t tier = 1; tier < file->tier_count; tier++) {
        file->in_pod[tier] = divide(file, &file->tiers[tier - 1][RADIX_UP], "Radix_Up", count_of(file, tier, BUNDLE),
                                    "the next tier's Bundle");
        check_tier(file, tier);
    }
    static const struct setting of_hosts[TIER_KEYS] = {{0}};
    const double ticks = wd_ticks_per_unit(file->input->builder) / 1e9;
    for (uint32_t tier = 0; tier < file->tier_count; tier++) {
        /* A packet comes to a switch over one link and leaves over another, so each takes half of its latency. */
        const struct setting *keys = file->tiers[tier];
        const struct setting *below = tier > 0 ? file->tiers[tier - 1] : of_hosts;
        const double switches = keys[SWITCH_LATENCY].value + below[SWITCH_LATENCY].value;
        shape.tiers[tier] = (struct tier_shape){file->in_pod[tier],
                                                count_of(file, tier, BUNDLE),
                                                keys[SPEED].value,
                                                llround((keys[LINK_LATENCY].value + switches / 2) * ticks),
                                                (uint32_t)below[QUEUE_UP].value,
                                                (uint32_t)keys[QUEUE_DOWN].value};
    }
    return shape;
}

bool is_htsim_topology(const char *text) {
    return starts_with_setting(text, HEADER_NAMES) && strcasestr(text, "Tier");
}

struct topology topology_read_htsim(wd_reader *input, const struct settings *settings) {
    struct tree_file file = {input, settings};
    read_lines(&file);
    require_keys(&file);
    const struct tree_shape shape = shape_of(&file);
    return topology_of_tree(input->builder, settings, &shape);
}
