/* A run that is checkpointed and resumed gives what an unbroken one does. */
#include "base/hash.h"
#include "builtin.h"
#include "support/program.h"

#include <signal.h>
#include <string.h>

ProgramSuite(resume);

#define OUTPUTS "--json --trace out/trace.csv --out out"

static void assert_same_folder(const char *expected, const char *actual) {
    const struct outcome comparison = run_shell("diff -rq %s %s", expected, actual);
    cr_assert_eq(comparison.status, 0, "%s%s", comparison.out, comparison.err);
}

static struct outcome run_unbroken(const char *program, const char *model) {
    return run_shell("rm -rf out whole ck* && '%s' run %s " OUTPUTS " && mv out whole", program, model);
}

static void check_built_in(const char *name) {
    static const char *const plans[][3] = {{"pingpong", "--set pairs=9 --set loss=0.3 --until 200", "77"},
                                           {"phold", "--set lps=32 --set form=held --until 8", "3"},
                                           {"devstone", "--set width=5 --set depth=5", "0"},
                                           {"queueing", "--set stages=3 --set lines=2 --until 300", "100"},
                                           {"life", "--set width=12 --set height=9 --set history=1 --until 12", "5"},
                                           {"sir", "--set side=7 --set history=1 --until 12", "5"},
                                           {"room", "--set rooms=3", "100"},
                                           {"terrain", "--set size=64 --set view=16 --set patch=8 --set steps=20", "9"},
                                           {"bgp", "--set topology=synthetic:60 --set withdraw_at=100", "0.1"},
                                           {"network", "--set bytes=20000 --set loss=0.01 --set pcap=0:16", "40us"}};
    size_t plan = 0;
    while (strcmp(plans[plan][0], name) != 0)
        cr_assert_lt(++plan, sizeof plans / sizeof *plans, "%s needs a line in this test", name);
    const char *model = text_format("%s %s", name, plans[plan][1]);
    const struct outcome whole = run_unbroken(PROGRAM, model);
    const struct outcome half = run_program(4, "run %s " OUTPUTS " --until %s --checkpoint ck", model, plans[plan][2]);
    cr_assert_str_eq(outcome_text(half, "ended"), "until", "%s", model);
    for (int ranks = 3; ranks >= 1; ranks -= 2) {
        assert_same_result(whole, run_program(ranks, "run %s " OUTPUTS " --resume ck --partition scatter", model));
        assert_same_folder("whole", "out");
    }
}

Test(resume, every_built_in_model) {
    for (const wd_model *const *model = builtin_models; *model; model++)
        check_built_in((*model)->name);
}

/* Starts the ranks, and runs `action` once a file has appeared. It can read their ids from the file pids. */
static struct outcome run_and(int ranks, const char *program, const char *arguments, const char *file,
                              const char *action) {
    return run_shell("rm -f pids; %s sh -c 'echo $$ >>pids; exec \"$0\" \"$@\"' '%s' run %s & job=$!; "
                     "until [ -e %s ] && [ \"$(cat pids | wc -l)\" = %d ]; do kill -0 $job || break; sleep 0.005; "
                     "done; %s; wait $job",
                     launcher(ranks), program, arguments, file, ranks, action);
}

static void check_signalled(const char *program, const char *model, int ranks) {
    const struct outcome whole = run_unbroken(program, model);
    const char *command = text_format("'%s' run %s " OUTPUTS " --checkpoint ck --partition scatter", program, model);
    const struct outcome half = run_frozen(ranks, command, "out", "kill -USR2 $(head -n 1 pids)");
    cr_assert_str_eq(outcome_text(half, "ended"), "checkpoint");
    cr_assert(outcome_number(half, "transitions.internal") > 0);
    cr_assert(outcome_number(half, "transitions.internal") < outcome_number(whole, "transitions.internal"));
    cr_assert_null(file_read("out/trace.csv"));
    for (int resumed_on = 3; resumed_on >= 1; resumed_on -= 2) {
        assert_same_result(whole,
                           run_shell("%s '%s' run %s " OUTPUTS " --resume ck", launcher(resumed_on), program, model));
        assert_same_folder("whole", "out");
    }
}

Test(resume, inside_a_zero_time_cascade) {
    check_signalled(PROGRAM, "devstone --set type=HO --set width=120 --set depth=12", 4);
    check_signalled(PROGRAM, "devstone --set type=HI --set width=200 --set depth=12", 1);
}

Test(resume, after_unsaved_work) {
    check_signalled(PROGRAM, "phold --set lps=64 --set lookahead=0.5 --until 150", 2);
}

Test(resume, a_chain_keeps_its_length) {
    const char *const model = "'" CASES "zero-time-loop.json' --max-chain 200000";
    const struct outcome whole = run_program(1, "run %s --trace whole.csv", model);
    const struct outcome half =
        run_frozen(1, text_format("'" PROGRAM "' run %s --json --trace o/t.csv --checkpoint ck", model), "o",
                   "kill -USR2 $(cat pids)");
    cr_assert_str_eq(outcome_text(half, "ended"), "checkpoint");
    assert_fails(run_program(1, "run %s --trace o/t.csv --resume ck", model), 1, whole.err);
    assert_same_file("whole.csv", "o/t.csv");
}

Test(resume, sigusr1_checkpoints_and_goes_on) {
    const char *const model = "phold --set lps=64 --set work=20000 --until 60 --json";
    const struct outcome whole = run_program(1, "run %s", model);
    assert_same_result(
        whole, run_and(2, PROGRAM, text_format("%s --checkpoint ck", model), "ck",
                       "kill -USR1 $(cat pids); until [ -e ck/checkpoint ]; do sleep 0.005; done; cp -r ck early"));
    /* It was taken before the end. */
    cr_assert_eq(run_program(1, "run %s --resume early --until 59", model).status, 0);
    assert_same_result(whole, run_program(1, "run %s --resume early", model));
}

Test(resume, sigterm_ends_the_run_with_a_checkpoint) {
    const char *const model = "phold --set lps=64 --set work=20000 --until 30 --json";
    const struct outcome whole = run_program(1, "run %s", model);
    for (int ranks = 1; ranks <= 2; ranks++) {
        const char *folder = text_format("ck%d", ranks);
        const struct outcome half =
            run_frozen(ranks, text_format("'" PROGRAM "' run %s --checkpoint %s --checkpoint-every 1ms", model, folder),
                       folder, "kill -TERM $(tail -n 1 pids)");
        cr_assert_str_eq(outcome_text(half, "ended"), "checkpoint");
        assert_same_result(whole, run_program(1, "run phold --json --resume %s", folder));
    }
    const struct outcome unprepared =
        run_frozen(1, text_format("'" PROGRAM "' run %s --trace o/t.csv", model), "o", "kill -TERM $(cat pids)");
    cr_assert_eq(unprepared.status, 128 + SIGTERM);
}

Test(resume, a_folder_is_locked_while_its_run_goes_on) {
    const struct outcome outcome = run_and(
        1, PROGRAM, "pingpong --until never --checkpoint ck --checkpoint-every 50ms >/dev/null", "ck/checkpoint",
        "'" PROGRAM "' run pingpong --resume ck --checkpoint ck; echo $?; kill -TERM $(cat pids)");
    cr_assert_str_eq(outcome.out, "2\n");
    cr_assert_not_null(strstr(outcome.err, "a run that is still going uses ck"));
    cr_assert_str_eq(run_shell("ls ck").out, "checkpoint\n");
}

Test(resume, a_wall_time_ends_the_run_with_a_checkpoint) {
    const char *const model = "run phold --set lps=64 --until 400 --json";
    const struct outcome whole = run_program(1, "%s", model);
    cr_assert_str_eq(outcome_text(run_program(2, "%s --checkpoint ck --wall-time 1ms", model), "ended"), "checkpoint");
    assert_same_result(whole, run_program(1, "run phold --json --resume ck --checkpoint ck --wall-time 1h"));
    assert_fails(run_program(1, "%s --wall-time 1h", model), 2, "--wall-time needs --checkpoint");
}

Test(resume, a_new_run_spares_the_files_of_a_suspended_one) {
    const char *model = "phold --set lps=4 --set events=1 --set work=100000 --until 2000";
    run_unbroken(PROGRAM, model);
    cr_assert_str_eq(outcome_text(run_program(1, "run %s " OUTPUTS " --checkpoint ck --wall-time 1ms", model), "ended"),
                     "checkpoint");
    assert_fails(run_program(1, "run phold --until 0.1 " OUTPUTS), 2,
                 "trace.csv.partial belongs to a run that has written");
    cr_assert_eq(run_program(2, "run %s --resume ck", model).status, 0);
    assert_same_folder("whole", "out");
    cr_expect_neq(run_shell("test -k out/trace.csv").status, 0);
}

Test(resume, after_kills_at_random_moments) {
    const char *kills = getenv("WARPDEVS_KILLS");
    const uint64_t count = kills ? strtoull(kills, NULL, 10) : 8;
    const char *model =
        text_format("gossip --set peers=2000 --set state=1000 --set records=1 --set container=map --set items=5 "
                    "--set delay=0.2 --until %d",
                    12 * (int)count);
    const struct outcome whole = run_unbroken(WORKLOADS, model);
    int killed = 0;
    int in_mid_write = 0;
    for (uint64_t kill = 0; kill < count; kill++) {
        const bool resumes = run_shell("rm -f ck/*.partial; test -e ck/checkpoint").status == 0;
        const char *arguments = text_format("%s " OUTPUTS " --checkpoint ck --checkpoint-every 5ms %s", model,
                                            resumes ? "--resume ck" : "");
        /* mpirun can hang if a rank dies while it starts, so the run first gets to a checkpoint of its own. */
        const char *action =
            text_format("until [ ck/checkpoint -nt pids ] || ! kill -0 $job; do sleep 0.002; done; "
                        "sleep 0.0%02d; %s kill -KILL $(cat pids)",
                        (int)(hash_mix(1, kill) % 30),
                        kill % 2 ? "until set -- ck/*.partial; [ -e \"$1\" ] || ! kill -0 $job; do :; done;" : "");
        killed += run_and(1 + (int)(hash_mix(2, kill) % 3), WORKLOADS, arguments, "ck/checkpoint", action).status != 0;
        in_mid_write += run_shell("ls ck/*.partial").status == 0;
    }
    cr_log_info("%d killed, %d of them in mid-write", killed, in_mid_write);
    cr_assert(killed > 0 && in_mid_write > 0);
    assert_same_result(whole, run_workload(2, "run %s " OUTPUTS " --checkpoint ck --resume ck", model));
    assert_same_folder("whole", "out");
}

Test(resume, the_rate_leaves_out_earlier_transitions) {
    cr_assert_eq(run_program(1, "run phold --until 1 --checkpoint ck").status, 0);
    cr_assert_not_null(
        strstr(run_program(1, "run phold --until 1 --resume ck").out, ", 0 million transitions a second"));
}

Test(resume, outputs_follow_to_new_paths) {
    const struct outcome whole = run_unbroken(FIXTURES, "keeper");
    cr_assert_eq(run_fixture(1, "run keeper --until 90 --checkpoint ck --trace first.csv --out first").status, 0);
    assert_same_result(whole, run_fixture(2, "run keeper --resume ck " OUTPUTS));
    assert_same_folder("whole", "out");
    cr_assert_not_null(file_read("first.csv"));
}
