/* Checkpoints of release 0.1.0, in which a host queued whole windows at its own port. */
#include "network/run_network.h"

ProgramSuite(network_released);

#define STORED "'" PROJECT_DIR "/tests/network/format-1'"

static struct outcome resume(const char *arguments) {
    cr_assert_eq(run_shell("cp -r " STORED "/* .").status, 0);
    const struct outcome spread = run_program(3, "run %s --json --partition scatter", arguments);
    const struct outcome alone = run_program(1, "run %s --json --out out", arguments);
    assert_same_result(alone, spread);
    return alone;
}

static void assert_all_delivered(struct outcome run, double bytes) {
    cr_assert(result_of(run, "flows_completed") == 16 && result_of(run, "flows_unfinished") == 0);
    for (size_t row = 0; row < 16; row++)
        cr_assert_eq(csv_number("out/flows.csv", row, "delivered"), bytes);
    assert_within(result_of(run, "goodput") * outcome_number(run, "end_time"), 8 * 16 * bytes, 1e-12);
}

static double total_at_hosts(const char *column) {
    double total = 0;
    for (int host = 0; host < 16; host++)
        total += link_figure(host, 16 + host / 2, column);
    return total;
}

/* Taken at 100 us, amid losses. No host drops its own packets today, so those drops come from the stored state. */
Test(network_released, cubic_with_losses) {
    const struct outcome run =
        resume("network --set tcp=cubic --set queue=40 --set bytes=300kB --set min_rto=1ms --resume lossy-cubic");
    assert_all_delivered(run, 300e3);
    cr_assert_gt(total_at_hosts("drops"), 0);
}

/* Taken at 60 us. Nothing is lost, so the packets are those of an unbroken run of that release. */
Test(network_released, the_defaults_of_that_release) {
    const struct outcome run = resume("network --set bytes=200kB --resume defaults");
    assert_all_delivered(run, 200e3);
    cr_assert_eq(result_of(run, "packet_hops"), 24376);
    const double with_stored_queues = total_at_hosts("mean_queue");
    cr_assert_eq(run_network("bytes=200kB").status, 0);
    cr_assert_gt(with_stored_queues, 2 * total_at_hosts("mean_queue"));
}

/* Taken at 50 ms. The sender has no port of its own to wait for, so all is as in an unbroken run of that release. */
Test(network_released, parts_wired_by_hand) {
    const struct outcome run = resume("parts.json --resume parts");
    cr_assert_eq(result_of(run, "delivered"), 300e3);
    cr_assert_eq(result_of(run, "last_delivery"), 0.2500288);
    assert_within(result_of(run, "max_mean_queue"), 53.037058516129854, 1e-12);
}
