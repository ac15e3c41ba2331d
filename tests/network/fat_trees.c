/* Oversubscribed fat-trees, rails, and the topology files of htsim and SimAI. */
#include "network/run_network.h"

ProgramSuite(fat_trees);

#define LINKS "out/links.csv"

static size_t links_between(int from, int to) {
    size_t count = 0;
    const char *row = text_format("\n%d,%d,", from, to);
    for (const char *rest = file_read(LINKS); (rest = strstr(rest, row)); rest++)
        count++;
    return count;
}

Test(fat_trees, oversubscription_adds_hosts_and_no_switches) {
    const struct outcome run = run_network("topology=fat-tree:4x3 bytes=1kB");
    cr_assert(result_of(run, "hosts") == 48 && result_of(run, "nodes") == 68 && result_of(run, "links") == 80);
    cr_assert_eq(result_of(run, "flows_completed"), 48);
    cr_assert(links_between(5, 48) == 1 && links_between(6, 49) == 1);
}

Test(fat_trees, a_rail_joins_the_gpus_that_have_one_place_in_their_servers) {
    file_write("flows", "src,dst,bytes,start\n0,1,1000,0\n2,4,1000,0\n3,7,1000,0\n");
    const struct outcome run = run_network("topology=rail:4x2x1 server_rate=800Gbps server_delay=25ns flows=flows");
    cr_assert(result_of(run, "hosts") == 8 && result_of(run, "nodes") == 15 && result_of(run, "links") == 18);
    enum { EVEN_RAIL = 8, ODD_RAIL, SPINE, FIRST_SERVER };
    cr_assert(link_figure(0, FIRST_SERVER, "rate") == 800e9 && link_figure(0, FIRST_SERVER, "delay") == 25e-9);
    cr_assert(link_figure(FIRST_SERVER, 1, "packets") > 0 && link_figure(0, EVEN_RAIL, "packets") == 0);
    cr_assert(link_figure(EVEN_RAIL, 4, "packets") > 0 && link_figure(ODD_RAIL, 7, "packets") > 0);
    cr_assert(link_figure(EVEN_RAIL, SPINE, "packets") == 0 && link_figure(ODD_RAIL, SPINE, "packets") == 0);

    cr_assert_eq(result_of(run_network("topology=rail:4x2x1x2 flows=flows"), "nodes"), 17);
    cr_assert(links_between(2, 8) == 1 && links_between(4, 10) == 1 && link_figure(8, 12, "packets") > 0);
    assert_fails(run_network("topology=rail:4x2x1x3"), 2, "4 servers do not make units of 3");
}

#define TIER(number, radixes) "Tier " #number "\nDownlink_speed_Gbps 10\nDownlink_Latency_ns 1000\n" radixes
#define TWO_TIERS "Nodes 8\nTiers 2\nPodsize 8\n\n" TIER(0, "Radix_Down 4\nRadix_Up 2\n")

Test(fat_trees, a_topo_file_can_be_the_generated_tree) {
    file_write("tree", "# K is 4\r\nnodes 16\r\nTiers 3\r\nPodsize\t4 \r\n" TIER(0, "Radix_Down 2\nRadix_Up 2\n")
                           TIER(1, "Radix_Down 2\nRadix_Up 2\nOversubscribed 1\n") TIER(2, "RADIX_DOWN 4"));
    const struct outcome generated = run_network("topology=fat-tree:4 bytes=20kB");
    const char *links = file_read(LINKS);
    cr_assert_str_eq(outcome_text(run_network("topology=tree bytes=20kB"), "digest"),
                     outcome_text(generated, "digest"));
    cr_assert_str_eq(file_read(LINKS), links);
}

Test(fat_trees, a_topo_file_gives_bundles_and_the_switches_latencies) {
    file_write("flows", "src,dst,bytes,start\n0,7,1000,0\n");
    file_write("tree", TWO_TIERS "Oversubscribed 2\n" TIER(1, "Radix_Down 4\nBundle 2\n"));
    const double plain = result_of(run_network("topology=tree flows=flows"), "mean_fct");
    cr_assert(links_between(8, 10) == 2 && links_between(9, 10) == 2 && csv_rows(LINKS) == 24);
    file_write("tree", TWO_TIERS "Switch_Latency_ns 100\n" TIER(1, "Radix_Down 4\nBundle 2\nSwitch_Latency_ns 35\n"));
    /* The SYN, its answer and the data each pass three switches. */
    assert_within(result_of(run_network("topology=tree flows=flows"), "mean_fct") - plain, 3 * 235e-9, 1e-6);
}

Test(fat_trees, mistakes_in_a_topo_file_are_refused_with_their_line) {
    static const char *const cases[][2] = {
        {TWO_TIERS, "tree: tier 1 has no Downlink_speed_Gbps"},
        {TWO_TIERS TIER(1, "Radix_Down 3\n"), "tree:13: Radix_Down: the tier below and Bundle give 2"},
        {TWO_TIERS "Oversubscribed 4\n" TIER(1, "Radix_Down 2\n"),
         "tree:10: Oversubscribed: the radixes and speeds give 2"},
        {TWO_TIERS TIER(1, "Radix_Down 6\nBundle 3\n"), "tree:9: Radix_Up is not a multiple of the next tier's Bundle"},
        {TWO_TIERS TIER(1, "Radix_Down 2\nRadix_Up 2\n"), "tree:14: Radix_Up: the top tier has no links upwards"},
        {TWO_TIERS TIER(1, "Radix_Down 2\n") TIER(2, ""), "tree:15: there is no tier 2"},
        {TWO_TIERS "Radix_Up 2\n", "tree:10: Radix_Up is also on line 9"},
        {TWO_TIERS "Colour 2\n", "tree:10: \"Colour\" is not a key"},
        {TWO_TIERS "Queue_Up 9000\n", "tree:10: Queue_Up: a queue in bytes needs the transport roce or ndp"},
        {TWO_TIERS "Bundle\n", "tree:10: a line holds a key and one number"},
        {"Nodes 8\nTiers 2\nRadix_Up 2\n", "tree:3: Radix_Up must follow a line such as"},
        {"Nodes 8\nTiers 2\n", "tree: Podsize is missing"},
        {"Nodes 4\nConnections 1\n0->2 start 0 size 9\n", "looks like htsim's format"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        file_write("tree", cases[i][0]);
        assert_fails(run_network("topology=tree"), 2, cases[i][1]);
    }
}

Test(fat_trees, simai_sends_within_a_server_over_its_nvswitch) {
    file_write("servers", "4 2 1 1 4 A100\n2 3\n0 2 2400Gbps 0.000025ms 0\n1 2 2400Gbps 0.000025ms 0\n"
                          "0 3 400Gbps 0.0005ms 0\n1 3 400Gbps 0.0005ms 0\n");
    for (int is_roce = 0; is_roce < 2; is_roce++) {
        const struct outcome run = run_network("topology=servers transport=%s flows=poisson bytes=10kB duration=2us",
                                               is_roce ? "roce" : "tcp");
        cr_assert(result_of(run, "hosts") == 2 && result_of(run, "flows_completed") > 20);
        cr_assert(link_figure(0, 2, "rate") == 2.4e12 && link_figure(0, 2, "delay") == 25e-9);
        cr_assert(link_figure(0, 3, "packets") == 0 && link_figure(1, 3, "packets") == 0);
    }
}
