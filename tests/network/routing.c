/* Path choices, failures and the tables behind them. */
#include "network/run_network.h"

ProgramSuite(routing);

/* Host 0 on leaf 2 sends to host 1 on leaf 3, over the spines 4 and 5. Its 1,000 packets take 84 us. */
#define TWO_PATHS "topology=leaf-spine:2x2x1 rate=100Gbps flows=incast mtu=1000 min_rto=50us initial_rto=50us "

static int busier_spine(void) {
    return link_figure(2, 4, "packets") > link_figure(2, 5, "packets") ? 4 : 5;
}

/* In fat-tree:4, host 0 reaches the cores 32 to 35 through the switches 24 and 25. */
Test(routing, ecmp_takes_one_path_and_spraying_takes_all_in_turn) {
    for (int sprays = 0; sprays < 2; sprays++) {
        cr_assert_eq(run_network("transport=roce flows=incast:1 routing=%s", sprays ? "spray" : "ecmp").status, 0);
        int used = 0;
        for (int core = 0; core < 4; core++) {
            const double packets = link_figure(24 + core / 2, 32 + core, "packets");
            cr_assert(sprays ? packets == 250 : packets == 0 || packets == 1000);
            used += packets > 0;
        }
        cr_assert_eq(used, sprays ? 4 : 1);
    }
}

Test(routing, adaptive_routing_gives_each_path_what_it_can_carry) {
    file_write("uneven.txt", "6 4 6\n2 3 4 5\n0 2 100Gbps 1us 0\n1 3 100Gbps 1us 0\n2 4 80Gbps 1us 0\n"
                             "2 5 20Gbps 1us 0\n3 4 80Gbps 1us 0\n3 5 20Gbps 1us 0\n");
    const char *scenario = "topology=uneven.txt flows=incast bytes=4MB transport=roce";
    assert_within(result_of(run_network("%s routing=spray", scenario), "mean_fct"), 2000 * 1048 * 8 / 20e9, 0.02);
    assert_within(result_of(run_network("%s routing=adaptive", scenario), "mean_fct"), 4000 * 1048 * 8 / 100e9, 0.04);
    assert_within(link_figure(2, 4, "packets"), 3200.0, 0.01);
}

/* Each has hundreds of places at which flows end, and the rail more than a block's. The larger torus uses its formula.
 */
Test(routing, every_path_is_a_shortest_one) {
    static const char *const topologies[] = {"fat-tree:22",        "dragonfly:1x8x4", "rail:530x8x3x10",
                                             "leaf-spine:200x3x1", "torus:17x18",     "torus:12x12x12"};
    for (size_t i = 0; i < sizeof topologies / sizeof *topologies; i++) {
        const char *scenario = text_format("topology=%s transport=roce bytes=3kB", topologies[i]);
        const double hops = result_of(run_network("%s", scenario), "packet_hops");
        const struct outcome sprayed = run_network("%s routing=spray", scenario);
        cr_assert_eq(result_of(sprayed, "packet_hops"), hops, "%s", scenario);
        cr_assert_eq(result_of(sprayed, "flows_completed"), result_of(sprayed, "flows"), "%s", scenario);
    }
}

/* Every host of a rail has two ports, and so a row. A chunk for each 64 hosts in it would take 16 MiB for each of five
 * times. */
Test(routing, tables_do_not_grow_with_the_square_of_the_hosts) {
    const char *command = "run network --json --until 1ns --set topology=rail:2048x8x2x32 --set bytes=1";
    const char *failures = "";
    for (int host = 0; host < 4; host++)
        failures = text_format("%s%d:%d@%dus,", failures, host, 16384 + host, 1 + host);
    const struct outcome with = run_program(1, "%s --set routing=spray --set failures=%s", command, failures);
    const struct outcome without = run_program(1, "%s", command);
    cr_assert_lt(outcome_number(with, "run.peak_rss_bytes") - outcome_number(without, "run.peak_rss_bytes"), 30e6);
}

/* The leaf loses what is on the link as it fails, which is 1.08 us of packets, and all that it sends until it knows. */
Test(routing, a_failed_link_loses_packets_until_the_routes_follow) {
    cr_assert_eq(run_network(TWO_PATHS "transport=roce").status, 0);
    const int spine = busier_spine();
    for (int delay = 0; delay <= 20; delay += 20) {
        const struct outcome run =
            run_network(TWO_PATHS "transport=roce failures=2:%d@30us reroute_delay=%dus", spine, delay);
        cr_assert_leq(fabs(link_figure(2, spine, "losses") - (1.08384 + delay) / 0.08384), 1);
        cr_assert_eq(busier_spine(), 9 - spine);
        cr_assert_eq(result_of(run, "bytes_delivered"), 1e6);
    }
}

Test(routing, a_link_that_has_no_time_is_avoided_from_the_start) {
    const struct outcome run = run_network(TWO_PATHS "transport=ndp failures=4:2 reroute_delay=1ms");
    cr_assert(result_of(run, "losses") == 0 && link_figure(2, 5, "packets") == 1000);
}

/* The packets that are on the detour as the link recovers must find their way too. */
Test(routing, a_flow_returns_to_its_path_and_loses_nothing_by_that) {
    static const char *const transports[] = {"roce", "tcp"};
    for (size_t i = 0; i < 2; i++) {
        const char *scenario = text_format("rate=100Gbps mtu=1000 flows=incast:1 transport=%s", transports[i]);
        cr_assert_eq(run_network("%s", scenario).status, 0);
        const int above = link_figure(16, 24, "packets") > 0 ? 24 : 25;
        const struct outcome run = run_network("%s failures=16:%d@0..60us", scenario, above);
        cr_assert(link_figure(16, 24, "packets") > 20 && link_figure(16, 25, "packets") > 20);
        cr_assert(result_of(run, "drops") == 0 && result_of(run, "losses") == 0 && result_of(run, "retransmits") == 0);
    }
}

Test(routing, a_failure_moves_only_the_flows_that_it_hits) {
    const char *scenario = "topology=leaf-spine:2x4x32 transport=roce flows=pairs bytes=1000";
    cr_assert_eq(run_network("%s", scenario).status, 0);
    double before[4];
    for (int spine = 0; spine < 4; spine++)
        before[spine] = link_figure(64, 66 + spine, "packets");
    cr_assert_eq(run_network("%s failures=64:66", scenario).status, 0);
    cr_assert(before[0] > 0 && link_figure(64, 66, "packets") == 0);
    for (int spine = 1; spine < 4; spine++)
        cr_assert_geq(link_figure(64, 66 + spine, "packets"), before[spine]);
}

Test(routing, packets_with_no_path_are_dropped_and_flows_outlast_that) {
    static const char *const transports[] = {"roce", "ndp", "tcp"};
    for (size_t i = 0; i < 3; i++) {
        const struct outcome run =
            run_network(TWO_PATHS "transport=%s failures=2:4@30us..400us,2:5@30us..400us", transports[i]);
        cr_assert_gt(result_of(run, "drops"), 0);
        cr_assert(result_of(run, "bytes_delivered") == 1e6 && result_of(run, "mean_fct") > 400e-6);
    }
}

Test(routing, a_file_of_failures_means_the_same_as_a_list) {
    file_write("failures.csv", "dst,src,down (us),up (us)\n2,4,10,25\n4,2,20,40\n5,3,60,\n");
    const struct outcome listed = run_network(TWO_PATHS "transport=ndp failures=2:4@10us..40us,3:5@60us");
    cr_assert(link_figure(2, 4, "losses") > 0 && link_figure(5, 3, "losses") > 0);
    assert_same_result(listed, run_network(TWO_PATHS "transport=ndp failures=failures.csv"));
}

Test(routing, mistakes_in_failures_are_named) {
    file_write("late.csv", "src,dst,down,up\n16,24,1ms,2ms\n16,25,2ms,1ms\n");
    static const char *const cases[][2] = {
        {"0:1@1ms", "no link joins the nodes 0 and 1"},
        {"16:24@2ms..1ms", "later than it goes down"},
        {"16:24@soon", "the time of a failure"},
        {"16:24@1ms,7", "\"7\" is not a link's two nodes"},
        {"late.csv", "late.csv:3"},
        {"missing.csv", "missing.csv"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(run_network("failures=%s", cases[i][0]), 2, cases[i][1]);
}

Test(routing, tcp_follows_mtu) {
    for (int mtu = 100; mtu <= 10000; mtu *= 10) {
        const struct outcome run = run_network("flows=incast:1 bytes=200001 initial_window=10000 mtu=%d", mtu);
        cr_assert_eq(link_figure(0, 16, "packets"), 2 + ceil(200001.0 / mtu));
        assert_within(result_of(run, "mean_fct"), csv_number("out/flows.csv", 0, "ideal_fct"), 1e-12);
        cr_assert_eq(result_of(run, "bytes_delivered"), 200001);
    }
    assert_fails(run_network("mtu=9000 buffer=2000"), 2, "parameter buffer: it holds no full packet");
    assert_fails(run_network("mtu=16 bytes=1e12"), 2, "parameter mtu: with 16 B, a flow may have at most");
}

Test(routing, tcp_sprays_at_random_or_adapts) {
    cr_assert_eq(result_of(run_network(TWO_PATHS "routing=spray"), "bytes_delivered"), 1e6);
    assert_within(link_figure(2, 4, "packets"), link_figure(2, 5, "packets"), 0.2);
    cr_assert_eq(result_of(run_network("topology=leaf-spine:2x2x2 flows=pairs routing=adaptive"), "flows_completed"),
                 2);
    assert_within(link_figure(4, 6, "packets"), link_figure(4, 7, "packets"), 0.05);
}
