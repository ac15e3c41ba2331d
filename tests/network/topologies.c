/* Generated topologies, and the paths over any topology. */
#include "network/run_network.h"

ProgramSuite(topologies);

/* A flow of one byte sends SYN, ACK and data one way, and SYN-ACK and ACK the other. */
enum { PACKETS_OF_ONE_BYTE = 5 };

static double hops_between(const char *topology, int source, int destination) {
    file_write("one.csv", text_format("src,dst,bytes,start\n%d,%d,1,0\n", source, destination));
    return result_of(run_network("topology=%s flows=one.csv", topology), "packet_hops") / PACKETS_OF_ONE_BYTE;
}

Test(topologies, generators_have_their_sizes_and_distances) {
    static const struct {
        const char *name;
        int hosts, nodes, links, far_host, hops;
    } cases[] = {{"dumbbell:3", 6, 8, 7, 5, 3},
                 {"fat-tree:2", 2, 7, 6, 1, 6},
                 {"fat-tree:6", 54, 99, 162, 3, 4},
                 {"leaf-spine:200x3x2", 400, 603, 1000, 399, 4},
                 {"dragonfly:2x4x2", 72, 108, 162, 71, 5},
                 {"torus:4x5x3", 60, 120, 240, 37, 7},
                 {"torus:2x1x3", 6, 12, 15, 5, 4}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct outcome run = run_network("topology=%s flows=permutation bytes=1", cases[i].name);
        cr_assert_eq(result_of(run, "hosts"), cases[i].hosts, "%s", cases[i].name);
        cr_assert_eq(result_of(run, "nodes"), cases[i].nodes, "%s", cases[i].name);
        cr_assert_eq(result_of(run, "links"), cases[i].links, "%s", cases[i].name);
        cr_assert_eq(result_of(run, "flows_completed"), cases[i].hosts, "%s", cases[i].name);
        cr_assert_eq(hops_between(cases[i].name, 0, cases[i].far_host), cases[i].hops, "%s", cases[i].name);
    }
}

Test(topologies, bad_names_and_sizes_are_refused) {
    assert_fails(run_network("topology=fat-tree:5"), 2, "must be even");
    assert_fails(run_network("topology=fat-tree"), 2, "such as fat-tree:8");
    assert_fails(run_network("topology=leaf-spine:4x0x2"), 2, "such as leaf-spine:9x4x16");
    assert_fails(run_network("topology=fattree:4"), 2, "is not a file, nor one of");
    assert_fails(run_network("topology=fat-tree:1000"), 2, "the limits are");
    assert_fails(run_network("topology=torus:65536x65536x99999999999999999999"), 2, "the limits are");
    assert_fails(run_network("topology=torus:1"), 2, "needs two hosts");
}

Test(topologies, a_torus_routes_as_a_search_of_its_links_does) {
    const char *traffic = "flows=poisson bytes=1 duration=1ns load=30";
    const struct outcome formula = run_network("topology=torus:5x2x4 %s", traffic);
    cr_assert_gt(result_of(formula, "flows"), 1000);
    const struct outcome written = run_shell("{ echo 80 40 140; seq 40 79; awk -F, 'NR > 1 && $1 < $2 "
                                             "{ print $1, $2, $3, $4, 0 }' out/links.csv; } > torus.txt");
    cr_assert_eq(written.status, 0);
    cr_assert_eq(result_of(formula, "packet_hops"),
                 result_of(run_network("topology=torus.txt %s", traffic), "packet_hops"));
}

Test(topologies, a_search_that_would_take_hours_is_refused) {
    cr_assert_eq(run_shell("seq 150000 | awk 'BEGIN { print \"graph [\" } { print \"node [ id\", $1, \"]\" } "
                           "END { print \"edge [ source 1 target 2 ] ]\" }' > huge.gml")
                     .status,
                 0);
    assert_fails(run_network("topology=huge.gml"), 2, "150000 places among 150000 switches");
}

enum { NODES = 150, FAR = 1000 };

static uint32_t next_random(uint64_t *state, uint32_t bound) {
    *state = *state * UINT64_C(6364136223846793005) + 1;
    return (uint32_t)(*state >> 33) % bound;
}

/* The first `switches` nodes forward. The graph has loops, parallel links, and hosts with no link or several. */
static void write_random_graph(uint64_t *random, uint32_t switches, uint32_t links, int distances[NODES][NODES]) {
    const char *text = text_format("%d %u %u\n", NODES, switches, links);
    for (uint32_t node = 0; node < switches; node++)
        text = text_format("%s%u ", text, node);
    for (size_t a = 0; a < NODES; a++)
        for (size_t b = 0; b < NODES; b++)
            distances[a][b] = FAR;
    for (uint32_t link = 0; link < links; link++) {
        const uint32_t a = next_random(random, NODES);
        const uint32_t b = next_random(random, link % 4 ? switches : NODES);
        distances[a][b] = distances[b][a] = 1;
        text = text_format("%s\n%u %u 1Gbps 1us 0", text, a, b);
    }
    file_write("graph.txt", text);
    for (size_t via = 0; via < switches; via++)
        for (size_t a = 0; a < NODES; a++)
            for (size_t b = 0; b < NODES; b++)
                if (distances[a][via] + distances[via][b] < distances[a][b])
                    distances[a][b] = distances[a][via] + distances[via][b];
}

Test(topologies, paths_are_as_short_as_floyd_and_warshall_find) {
    for (uint64_t seed = 1; seed <= 6; seed++) {
        uint64_t random = seed;
        const uint32_t switches = 10 * (uint32_t)seed;
        int distances[NODES][NODES];
        write_random_graph(&random, switches, 200 + 30 * (uint32_t)seed, distances);
        const char *flows = "src,dst,bytes,start\n";
        int hops = 0;
        int unreachable = 0;
        for (int flow = 0; flow < 400; flow++) {
            const uint32_t a = switches + next_random(&random, NODES - switches);
            const uint32_t b = switches + next_random(&random, NODES - switches);
            if (a == b)
                continue;
            flows = text_format("%s%u,%u,1,0\n", flows, a, b);
            unreachable += distances[a][b] == FAR;
            hops += distances[a][b] == FAR ? 0 : distances[a][b];
        }
        file_write("flows.csv", flows);
        const struct outcome run = run_network("topology=graph.txt flows=flows.csv");
        cr_assert(hops > 0 && unreachable > 0);
        cr_assert_eq(result_of(run, "packet_hops"), PACKETS_OF_ONE_BYTE * hops);
        cr_assert_eq(result_of(run, "flows_unreachable"), unreachable);
    }
}

Test(topologies, ecmp_spreads_flows_evenly_and_keeps_each_on_one_path) {
    enum { FIRST_LEAF = 800, FIRST_SPINE = 802 };
    cr_assert_eq(run_network("topology=leaf-spine:2x4x400 flows=pairs bytes=7300").status, 0);
    for (int spine = FIRST_SPINE; spine < FIRST_SPINE + 4; spine++) {
        const double flows = link_figure(FIRST_LEAF, spine, "packets") / 7;
        cr_assert_eq(flows, round(flows));
        assert_within(flows, 100, 0.3);
    }
}

Test(topologies, a_flow_with_no_path_is_reported) {
    file_write("islands.txt", "4 0 2\n0 1 1Gbps 1us 0\n2 3 1Gbps 1us 0\n");
    file_write("flows.csv", "src,dst,bytes,start\n0,1,5,0\n0,3,5,0\n");
    const struct outcome run = run_network("topology=islands.txt flows=flows.csv");
    cr_assert_str_eq(outcome_text(run, "ended"), "passive");
    cr_assert_not_null(strstr(run.err, "1 of 2 flows have no path and never start; the first is from node 0 to 3"));
    cr_assert_not_null(strstr(file_read("out/flows.csv"), "\n0,3,5,0,,0,0,,1\n"));
}
