/* The expected values were measured with ns-3 3.37. docs/network.md gives its settings. */
#include "network/run_network.h"

ProgramSuite(against_ns3);

Test(against_ns3, one_flow_finishes_at_the_same_nanosecond) {
    static const struct {
        const char *rate, *core_rate, *bytes;
        double fct;
    } cases[] = {{"100Mbps", "10Mbps", "10kB", 0.044549600}, {"100Mbps", "10Mbps", "1MB", 0.874256480},
                 {"100Mbps", "10Mbps", "10MB", 8.281328480}, {"1Gbps", "1Gbps", "10kB", 0.036108928},
                 {"1Gbps", "1Gbps", "1MB", 0.180908992},     {"1Gbps", "1Gbps", "10MB", 0.279983824}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct outcome run =
            run_network("topology=dumbbell:1 delay=1ms core_delay=10ms queue=10000 rate=%s core_rate=%s bytes=%s",
                        cases[i].rate, cases[i].core_rate, cases[i].bytes);
        assert_within(result_of(run, "mean_fct"), cases[i].fct, 1e-10);
    }
}

Test(against_ns3, dumbbell_goodput) {
    static const struct {
        const char *tcp;
        int queue, flows;
        double megabits, mean_queue;
    } cases[] = {{"newreno", 100, 1, 29.16, 55.5}, {"newreno", 100, 2, 29.16, 58.1}, {"newreno", 25, 1, 26.24, 5.9},
                 {"newreno", 25, 2, 26.57, 6.7},   {"cubic", 100, 1, 29.16, 72.3},   {"cubic", 25, 1, 28.84, 13.4},
                 {"cubic", 25, 2, 29.10, 15.9}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const struct outcome run =
            run_network("topology=dumbbell:%d tcp=%s queue=%d rate=1Gbps delay=1ms core_rate=30Mbps "
                        "core_delay=18ms bytes=1GB spread=1 warmup=20 --until=60",
                        cases[i].flows, cases[i].tcp, cases[i].queue);
        assert_within(result_of(run, "goodput"), cases[i].megabits * 1e6, 0.03);
        /* Two CUBIC flows are in the Reno-friendly region, which that release lacks. */
        if (strcmp(cases[i].tcp, "cubic") != 0 || cases[i].flows == 1)
            assert_within(result_of(run, "max_mean_queue"), cases[i].mean_queue, 0.15);
    }
}

/* Against ns-3 with its growth held to one segment's worth for each acknowledgement, as docs/network.md explains. */
Test(against_ns3, eight_flows_in_a_short_queue) {
    const struct outcome run = run_network("topology=dumbbell:8 queue=25 rate=1Gbps delay=1ms core_rate=30Mbps "
                                           "core_delay=18ms bytes=1GB spread=1 warmup=20 --until=60");
    assert_within(result_of(run, "goodput"), 26.84e6, 0.01);
    assert_within(result_of(run, "max_mean_queue"), 8.9, 0.05);
    assert_within(result_of(run, "drops"), 727, 0.1);
}

Test(against_ns3, dctcp_keeps_the_queue_near_its_threshold) {
    static const struct {
        const char *core_rate, *rate;
        int ecn, flows;
        double megabits, mean_queue;
    } cases[] = {{"1Gbps", "10Gbps", 20, 1, 972, 18.8},
                 {"1Gbps", "10Gbps", 20, 2, 972, 18.9},
                 {"10Gbps", "40Gbps", 65, 2, 9717, 60.8}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const int flows = cases[i].flows;
        const struct outcome run = run_network("topology=dumbbell:%d tcp=dctcp queue=250 ecn=%d core_rate=%s rate=%s "
                                               "delay=10us core_delay=30us bytes=1GB warmup=0.1 --until=0.2",
                                               flows, cases[i].ecn, cases[i].core_rate, cases[i].rate);
        assert_within(result_of(run, "goodput"), cases[i].megabits * 1e6, 0.03);
        assert_within(link_figure(2 * flows, 2 * flows + 1, "mean_queue"), cases[i].mean_queue, 0.15);
        cr_assert_eq(result_of(run, "drops"), 0);
    }
}

/* The permutation and ECMP's choices are random on both sides. */
Test(against_ns3, fat_tree_permutation) {
    const struct outcome run = run_network("topology=fat-tree:8");
    cr_assert_eq(result_of(run, "flows_completed"), 128);
    cr_assert_eq(result_of(run, "drops"), 0);
    assert_within(result_of(run, "packet_hops"), 0.99e6, 0.05);
    assert_within(result_of(run, "mean_fct"), 1.755e-3, 0.15);
}
