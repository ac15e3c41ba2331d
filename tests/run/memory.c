/* Memory stays bounded, whatever the model and the machine do. */
#include "run/machine_memory.h"
#include "support/program.h"

#include <string.h>

ProgramSuite(memory);

enum { MIB = 1 << 20 };

static void assert_peak_below(struct outcome run, double bytes) {
#ifndef WD_SANITIZE /* which keeps what is freed */
    cr_assert_lt(outcome_number(run, "run.peak_rss_bytes"), bytes, "%s", run.out);
#endif
}

Test(memory, a_fast_source_waits_for_a_slow_sink) {
    for (int delay = 0; delay <= 1000; delay += 1000) {
        const struct outcome run =
            run_workload(2, "run flood --until 200001 --set delay=%d --memory 64M --json --partition block", delay);
        cr_assert_eq(outcome_number(run, "results.received"), 200000 - delay);
        assert_peak_below(run, 64 * MIB);
    }
}

/* The trace goes into a pipe that is drained only once the rank has stopped, so the run cannot be over by then. */
Test(memory, a_paused_rank_holds_the_other_back) {
    enum { PIPE_BYTES = 64 << 10 };
    const char *const model = "run phold --set lookahead=0 --until 150 --memory 64M --json --trace-only 'lp[0],lp[1]'";
    const struct outcome alone = run_program(1, "%s --trace alone.csv", model);
    cr_assert_gt(strlen(file_read("alone.csv")), (size_t)2 * PIPE_BYTES);
    for (int paused = 0; paused < 2; paused++) {
        const struct outcome run = run_shell(
            "rm -f pipe state; mkfifo pipe; "
            "%s sh -c 'echo $$ >pid$OMPI_COMM_WORLD_RANK$PMI_RANK; exec \"$0\" \"$@\"' '" PROGRAM "' %s --trace pipe & "
            "job=$!; exec 3<pipe; read -r header <&3; rank=$(cat pid%d); kill -STOP $rank; "
            "until grep '^State:.T' /proc/$rank/status >state; do kill -0 $rank || exit; done; "
            "cat <&3 >/dev/null & sleep 1; kill -CONT $rank; wait $job",
            launcher(2), model, paused);
        assert_same_result(alone, run);
        cr_assert(strstr(file_read("state"), "stopped"), "the signal did not land");
        assert_peak_below(run, 64 * MIB);
    }
}

Test(memory, output_streams) {
    const struct outcome run =
        run_fixture(2, "run scribe --until 2e5 --out . --trace /dev/null --partition block --memory 32M --json");
    cr_assert_eq(outcome_number(run, "results.tally.count"), 1199997);
    assert_peak_below(run, 40 * MIB);
}

Test(memory, messages_of_any_length) {
    const char *const model = "run gossip --set peers=2 --set times=ties --set message=67108864 --until 5 --json";
    const struct outcome alone = run_workload(1, "%s", model);
    cr_assert_eq(outcome_number(alone, "results.heard"), 8);
    assert_same_result(alone, run_workload(2, "%s --partition scatter", model));
    assert_same_result(run_workload(1, "%s --set delay=1", model),
                       run_workload(2, "%s --set delay=1 --partition scatter", model));
}

Test(memory, large_states_are_doubled_only_where_there_is_room) {
    const char *const model = "run gossip --set peers=1200 --set state=65540 --until 5 --partition scatter --json";
    const struct outcome alone = run_workload(1, "%s", model);
    const struct outcome tight = run_workload(2, "%s --memory 64M --partition block", model);
    assert_same_result(alone, tight);
    assert_peak_below(tight, 64 * MIB);
    assert_same_result(alone, run_workload(2, "%s --memory 1G --partition block", model));
}

Test(memory, a_model_that_outgrows_its_budget) {
    for (int ranks = 1; ranks <= 2; ranks++) {
        const char *const options = "--until never --memory 32M --partition block";
        const struct outcome hoard = run_fixture(ranks, "run faulty --set fault=hoard %s", options);
        assert_fails(hoard, 1, text_format("out of memory: rank %d needs ", ranks - 1));
        assert_fails(hoard, 1, "its budget is 32.0 MiB. The largest users are containers ");
        assert_fails(hoard, 1, " in node[4])");
        assert_fails(run_fixture(ranks, "run faulty --set fault=spam %s", options), 1,
                     "largest users are pending events 3");
        assert_fails(run_program(ranks, "run phold --set lps=1e6 %s", options), 1, "out of memory: rank 0 needs ");
    }
}

Test(memory, the_cgroup_limit_is_the_least_on_the_way_up) {
    cr_assert_eq(run_shell("mkdir -p fs/job/step fs/memory/old && echo max >fs/job/step/memory.max && "
                           "echo 5000 >fs/job/memory.max && echo 7000 >fs/memory/old/memory.limit_in_bytes")
                     .status,
                 0);
    file_write("v2", "0::/job/step\n");
    file_write("v1", "5:cpu:/job\n4:memory:/old\n");
    file_write("free", "0::/\n");
    cr_assert_eq(cgroup_memory_limit("v2", "fs"), 5000);
    cr_assert_eq(cgroup_memory_limit("v1", "fs"), 7000);
    cr_assert_eq(cgroup_memory_limit("free", "fs"), SIZE_MAX);
}
