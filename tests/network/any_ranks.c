/* Results and files are the same bytes however the network is spread out. */
#include "network/run_network.h"

ProgramSuite(network_ranks);

static void check_launches(const char *scenario, const char *busy_result) {
    const struct outcome alone = run_network("%s", scenario);
    cr_assert_gt(result_of(alone, busy_result), 0);
    cr_assert_eq(run_shell("mv out alone").status, 0);
    for (int ranks = 2; ranks <= 5; ranks += 3) {
        const struct outcome run =
            run_network_on(ranks, text_format("%s --partition=%s", scenario, ranks == 2 ? "block" : "scatter"));
        assert_same_result(alone, run);
        cr_assert_eq(outcome_number(run, "run.ranks"), ranks);
        cr_assert_gt(outcome_number(run, "run.remote_messages"), 0);
        cr_assert_eq(run_shell("diff -r alone out && rm -r out").status, 0);
    }
}

Test(network_ranks, under_loss) {
    check_launches("topology=fat-tree:4 tcp=cubic loss=0.005 bytes=200kB min_rto=1ms pcap=0:16,24:32", "losses");
}

Test(network_ranks, with_synchronous_incast) {
    check_launches("topology=leaf-spine:4x2x8 flows=incast tcp=dctcp queue=40 ecn=10 bytes=50kB", "timeouts");
}

Test(network_ranks, with_poisson_arrivals_cut_short) {
    file_write("sizes.txt", "0 0\n5000 60\n200000 100\n");
    check_launches("topology=torus:3x3 workload=sizes.txt load=0.6 queue=20 delay=0 --until=500us", "drops");
}

Test(network_ranks, with_many_senders_at_each_port_of_hosts_that_forward) {
    file_write("ring.gml", "graph [ node [ id 0 ] node [ id 1 ] node [ id 2 ] node [ id 3 ] node [ id 4 ] "
                           "edge [ source 0 target 1 ] edge [ source 1 target 2 ] edge [ source 2 target 3 ] "
                           "edge [ source 3 target 4 ] edge [ source 4 target 0 ] ]");
    check_launches("topology=ring.gml flows=poisson bytes=50kB load=1 duration=300us queue=20 min_rto=100us", "drops");
}

Test(network_ranks, the_reference_coordinator_agrees) {
    const struct outcome run = run_program(
        1, "check network --set topology=dumbbell:3 --set loss=0.01 --set queue=10 --set bytes=100kB --set tcp=cubic");
    cr_assert_eq(run.status, 0, "%s%s", run.out, run.err);
}
