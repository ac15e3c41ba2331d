/* Seeded random scenarios under every transport, with lossy links and links that fail. WARPDEVS_SEEDS=FIRST,COUNT
 * replays a seed or goes further. */
#include "base/hash.h"
#include "network/run_network.h"

#include <stdlib.h>

ProgramSuite(random_fabrics);

struct scenario {
    uint64_t dice;
    const char *settings;
    bool has_pfc;
    bool is_flawless; /* no link loses a packet or fails */
};

static unsigned roll(struct scenario *scenario, size_t sides) {
    scenario->dice = hash_mix(scenario->dice, sides);
    return (unsigned)((scenario->dice >> 32) % sides);
}

static const char *pick_among(struct scenario *scenario, const char *const *choices, size_t count) {
    return choices[roll(scenario, count)];
}

#define PICK(scenario, ...)                                                                                            \
    pick_among(scenario, (const char *[]){__VA_ARGS__}, sizeof((const char *[]){__VA_ARGS__}) / sizeof(const char *))

static void add(struct scenario *scenario, const char *settings) {
    if (*settings != '\0')
        scenario->settings = text_format("%s %s", scenario->settings, settings);
}

enum { HOSTS = 6, FALLIBLE_LINKS = 5 };

/* Each has at least HOSTS hosts. Those of the rails have two ports, and those of the ring also forward. */
static const struct {
    const char *name, *links[FALLIBLE_LINKS];
} topologies[] = {
    {"fat-tree:4", {"0:16", "16:24", "17:25", "24:32", "26:33"}},
    {"leaf-spine:3x2x2", {"5:8", "6:9", "6:10", "7:9", "8:10"}},
    {"torus:3x3", {"9:10", "10:13", "9:12", "13:14", "1:10"}},
    {"rail:3x2x2 server_rate=400Gbps", {"0:6", "1:7", "6:8", "7:9", "2:11"}},
    {"dumbbell:3 core_rate=25Gbps", {"6:7", "6:7", "0:6", "1:6", "5:7"}},
    {"ring.gml", {"0:1", "1:2", "2:3", "4:5", "0:3"}},
};

static void write_ring(void) {
    const char *text = "edge [ source 0 target 3 ]";
    for (int node = 0; node < HOSTS; node++)
        text = text_format("%s node [ id %d ] edge [ source %d target %d ]", text, node, node, (node + 1) % HOSTS);
    file_write("ring.gml", text_format("graph [ %s ]", text));
}

/* In HPCC's form, which gives each flow a priority. */
static void write_flows(struct scenario *scenario) {
    const unsigned count = 5 + roll(scenario, 30);
    const unsigned priorities = 1 + roll(scenario, 3);
    const char *text = text_format("%u\n", count);
    for (unsigned flow = 0; flow < count; flow++) {
        const unsigned destination = roll(scenario, 1 + roll(scenario, HOSTS));
        const unsigned source = (destination + 1 + roll(scenario, HOSTS - 1)) % HOSTS;
        const unsigned priority = 3 + roll(scenario, priorities);
        const unsigned bytes = 1 + roll(scenario, 1U << roll(scenario, 20));
        text = text_format("%s%u %u %u 100 %u %.6f\n", text, source, destination, priority, bytes, flow * 1e-6);
    }
    file_write("flows.txt", text);
}

static void add_roce(struct scenario *scenario) {
    add(scenario, PICK(scenario, "transport=roce", "transport=roce", "transport=roce window=fixed", "cc=hpcc",
                       "cc=dcqcn ecn_min=5kB dcqcn_increase_interval=20us", "cc=dctcp", "cc=timely timely_low=5us"));
    add(scenario, PICK(scenario, "", "", "recovery=selective", "recovery=go-back-n"));
    add(scenario, PICK(scenario, "", "ack_priority=unpaused", "ack_priority=high"));
    add(scenario, PICK(scenario, "", "mtu=4000", "mtu=700 scheduling=strict"));
    scenario->has_pfc = roll(scenario, 4) > 0;
    if (scenario->has_pfc)
        add(scenario, PICK(scenario, "pfc=fixed pause_above=8kB", "buffer_share=0.0005"));
    else
        add(scenario, PICK(scenario, "pfc=off queue=20", "pfc=off queue=8 discipline=trim"));
}

/* Every link comes back, so every flow can finish. */
static void add_failures(struct scenario *scenario, const char *const *links) {
    const char *list = "";
    for (unsigned count = 1 + roll(scenario, 3); count > 0; count--) {
        const char *link = links[roll(scenario, FALLIBLE_LINKS)];
        const unsigned down = roll(scenario, 40);
        const unsigned up = down + 1 + roll(scenario, 150);
        list = text_format("%s,%s@%uus..%uus", list, link, down, up);
    }
    add(scenario, text_format("failures=%s", list + 1));
    add(scenario, PICK(scenario, "", "reroute_delay=3us", "reroute_delay=50us"));
}

static struct scenario draw_scenario(unsigned seed) {
    struct scenario scenario = {hash_mix(1, seed), text_format("--seed=%u min_rto=100us", seed)};
    const unsigned topology = roll(&scenario, sizeof topologies / sizeof *topologies);
    write_ring();
    write_flows(&scenario);
    add(&scenario, text_format("topology=%s", topologies[topology].name));
    add(&scenario, PICK(&scenario, "rate=100Gbps", "rate=100Gbps delay=0", "rate=25Gbps delay=300ns"));
    add(&scenario,
        PICK(&scenario, "flows=flows.txt", "flows=flows.txt", "flows=incast bytes=100001",
             "flows=all-reduce bytes=99kB", "flows=all-reduce:tree bytes=50kB", "flows=all-to-all:2 bytes=20kB"));
    add(&scenario, PICK(&scenario, "routing=ecmp", "routing=ecmp", "routing=spray", "routing=adaptive"));
    if (seed % 4 == 0)
        add(&scenario, PICK(&scenario, "initial_rto=100us queue=30", "initial_rto=100us tcp=dctcp ecn=10"));
    else if (seed % 4 == 1)
        add(&scenario,
            PICK(&scenario, "transport=ndp", "transport=ndp mtu=500 queue=2", "transport=ndp initial_window=1"));
    else
        add_roce(&scenario);
    const unsigned flaws = roll(&scenario, 5);
    scenario.is_flawless = flaws == 0;
    if (flaws >= 3)
        add(&scenario, "loss=0.003");
    if (flaws >= 1 && flaws <= 3)
        add_failures(&scenario, topologies[topology].links);
    return scenario;
}

struct seeds {
    unsigned first, end;
};

static struct seeds seeds_to_try(unsigned usual_count) {
    char *range = getenv("WARPDEVS_SEEDS");
    if (!range)
        return (struct seeds){0, usual_count};
    const unsigned first = (unsigned)strtoul(range, &range, 10);
    return (struct seeds){first, first + (*range ? (unsigned)strtoul(range + 1, NULL, 10) : 1)};
}

static void check_delivery(const struct scenario *scenario, struct outcome run) {
    cr_assert_eq(run.status, 0, "%s: %s", scenario->settings, run.err);
    if (scenario->has_pfc) {
        cr_assert_eq(csv_sum("out/links.csv", "drops"), 0, "%s", scenario->settings);
        if (result_of(run, "deadlocks") > 0) {
            const bool has_rings = strstr(scenario->settings, "torus") || strstr(scenario->settings, "ring.gml");
            cr_assert(has_rings || strstr(scenario->settings, "failures"), "%s", scenario->settings);
            return;
        }
    }
    const double bytes = csv_sum("out/flows.csv", "bytes");
    cr_assert_eq(result_of(run, "flows_completed"), result_of(run, "flows"), "%s", scenario->settings);
    cr_assert_eq(result_of(run, "bytes_delivered"), bytes, "%s", scenario->settings);
    cr_assert_eq(csv_sum("out/flows.csv", "delivered"), bytes, "%s", scenario->settings);
    const bool may_discard = strstr(scenario->settings, "go-back-n") && !strstr(scenario->settings, "ecmp");
    if (scenario->has_pfc && scenario->is_flawless && !may_discard)
        cr_assert_eq(result_of(run, "retransmits"), 0, "%s", scenario->settings);
}

Test(random_fabrics, each_byte_arrives_once_and_pfc_drops_nothing) {
    enum { USUAL_COUNT = 200, TROUBLES = 5 };
    static const char *const troubles[TROUBLES] = {"pauses", "trims", "drops", "losses", "timeouts"};
    unsigned runs_with[TROUBLES] = {0};
    const struct seeds seeds = seeds_to_try(USUAL_COUNT);
    for (unsigned seed = seeds.first; seed < seeds.end; seed++) {
        const struct scenario scenario = draw_scenario(seed);
        const struct outcome run = run_network("%s", scenario.settings);
        check_delivery(&scenario, run);
        for (size_t i = 0; i < TROUBLES; i++)
            runs_with[i] += result_of(run, troubles[i]) > 0;
    }
    for (size_t i = 0; i < TROUBLES && seeds.end - seeds.first >= USUAL_COUNT; i++)
        cr_assert_geq(runs_with[i], USUAL_COUNT / 20, "few runs had %s", troubles[i]);
}

Test(random_fabrics, the_reference_coordinator_agrees) {
    const struct seeds seeds = seeds_to_try(16);
    for (unsigned seed = seeds.first; seed < seeds.end; seed++) {
        const struct scenario scenario = draw_scenario(seed);
        const struct outcome run = run_program(1, "check network%s", as_options(scenario.settings));
        cr_assert_eq(run.status, 0, "%s: %s%s", scenario.settings, run.out, run.err);
    }
}

/* Each part of the run has from one to five ranks. */
static void check_checkpoint(unsigned seed) {
    const char *settings = text_format("%s watch_flows=all --sample=1ms --until=20ms", draw_scenario(seed).settings);
    const struct outcome whole = run_network("%s", settings);
    cr_assert_eq(run_shell("rm -rf whole stored && mv out whole").status, 0);
    const double middle = result_of(whole, "p50_fct") * 0.8;
    const struct outcome first = run_network_on(
        1 + (int)(seed % 5), text_format("%s --until=%.9f --checkpoint=stored --partition=scatter", settings, middle));
    cr_assert_gt(result_of(first, "flows_unfinished"), 0, "%s", settings);
    assert_same_result(whole, run_network_on(1 + (int)((seed + 2) % 5), text_format("%s --resume=stored", settings)));
    cr_assert_eq(run_shell("diff -r whole out && rm -r out").status, 0, "%s", settings);
}

Test(random_fabrics, any_ranks_and_a_checkpoint_change_nothing) {
    const struct seeds seeds = seeds_to_try(8);
    for (unsigned seed = seeds.first; seed < seeds.end; seed++)
        check_checkpoint(seed);
}
