#include "support/program.h"

#include <string.h>

ProgramSuite(check);

Test(check, sound_models_pass) {
    static const char *const models[] = {"pingpong --set pairs=3 --set loss=0.3", "phold --set lps=16 --until 20",
                                         "phold --set lps=16 --set form=held --until 20",
                                         "devstone --set type=HO --set width=6 --set depth=5",
                                         ("'" CASES "random-3.json'")};
    for (size_t i = 0; i < sizeof models / sizeof *models; i++) {
        const struct outcome run = run_program(1, "check %s", models[i]);
        cr_assert(run.status == 0 && strstr(run.out, "agrees") && !strstr(run.out, " 0 rolled"), "%s%s", run.err,
                  run.out);
    }
    cr_assert_eq(run_fixture(2, "check faulty --set fault=stop").status, 0);
    cr_assert_eq(run_fixture(1, "check scribe").status, 0);
}

Test(check, the_kit_and_the_examples_pass) {
    static const char *const commands[] = {"warpdevs' check queueing --until 100",
                                           "warpdevs' check terrain --set size=16 --until 5",
                                           "warpdevs' check '" PROJECT_DIR "/examples/heated-room.json' --until 10",
                                           "warpdevs' check '" PROJECT_DIR "/examples/service-desks.json' --until 20",
                                           "examples/ring' check --until 0.01",
                                           "examples/circuit' check --set adders=2 --set bits=4 --until 50ns"};
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        const struct outcome run = run_shell("'" BUILD_DIR "/%s", commands[i]);
        cr_assert(run.status == 0 && strstr(run.out, "agrees"), "%s: %s", commands[i], run.err);
    }
}

#ifndef WD_SANITIZE /* whose own calls leave their bytes on the stack */
Test(check, padding_is_no_difference) {
    const struct outcome run = run_fixture(1, "check faulty --set fault=padding");
    cr_assert_eq(run.status, 0, "%s", run.err);
}
#endif

Test(check, tests_the_promise_of_latches) {
    cr_assert_eq(run_fixture(1, "check latcher").status, 0);
    assert_fails(run_fixture(1, "check latcher --set adds=1"), 1, "latches may not be what its atomics do");
    assert_fails(run_fixture(1, "check latcher --set cheats=1"), 1, "latches may not be what its atomics do");
    assert_fails(run_fixture(1, "check latcher --set offset=1"), 2, "latches[0] does not lie within the state");
}

static void assert_found(const char *slip, const char *message) {
    const struct outcome run = run_fixture(1, "check careless --set slip=%s", slip);
    assert_fails(run, 1, message);
    cr_assert_null(strstr(run.err, "crashed"), "%s", run.err);
}

Test(check, a_write_to_a_global) {
    cr_assert_eq(run_fixture(1, "check careless").status, 0);
    assert_fails(run_fixture(1, "check faulty --set fault=global"), 1,
                 "node[4] at time 3: its internal transition function changed a global or static variable");
    const char *counter =
        "station[2] at time 3: its internal transition function changed a global or static variable, \"served";
    assert_found("counter", counter);
    assert_found("counter_then_crash", counter);
    assert_found("thread_local", "changed a global or static variable, \"served_here");
    assert_found("table_in_init",
                 "station[0] at time 0: its init function changed a global or static variable, \"means");
    assert_found("buffer_in_print",
                 "station[2] at time 3: after its transition, a print, Select or wiring function changed");
    assert_found("total_in_report", "station[2] at time 60: its report function changed a global");
}

Test(check, a_write_to_other_memory) {
    assert_found("parameters", "station[2] at time 3: its internal transition function changed its parameters");
    assert_found("late_in_large_table", "by then, a function of the model had changed its parameters");
    assert_found("behind_global", "a second run gives other results");
}

Test(check, a_pointer_to_the_heap) {
    assert_found("heap_pointer", "station[2] at time 3: its state holds a pointer, at byte 8");
    assert_found("shared_heap_pointer", "station[2] at time 3: its state holds a pointer, at byte 8");
    assert_found("pointer_in_container", "station[2] at time 3: an item of its containers holds a pointer, at byte 0");
    assert_found("pointer_in_message", "station[2] at time 3: its message holds a pointer, at byte 16");
}

#ifndef WD_SANITIZE /* which keeps local variables elsewhere */
Test(check, bytes_that_were_never_set) {
    assert_found("unset_word", "station[2] at time 3: its message has bytes that were never set, from byte 8 on");
    assert_found("unset_half", "Before that, station[2] at time 3 had not set byte 4 of its message");
    assert_found("unset_number_column", "station[2] at time 3: the column count of its record was never set");
    assert_found("unset_text_column", "station[2] at time 3: the column name of its record was never set");
    const struct outcome padded = run_fixture(1, "check careless --set slip=padded_message");
    cr_assert_eq(padded.status, 0, "%s", padded.err);
}
#endif

Test(check, a_build_that_does_not_repeat) {
    assert_found("builds_anew", "came out differently when it was built a second time, in its couplings");
}

Test(check, a_model_file_from_a_pipe) {
    const struct outcome run = run_shell("cat '" CASES "ping-pong.json' | '" PROGRAM "' check /dev/stdin");
    cr_assert_eq(run.status, 0, "%s", run.err);
}

Test(check, a_pointer_in_state) {
    assert_fails(run_fixture(1, "check faulty --set fault=pointer"), 1,
                 "node[4] at time 3: its state holds a pointer, at byte 16");
    assert_fails(run_fixture(1, "check faulty --set fault=static_pointer"), 1,
                 "node[4] at time 3: its state holds a pointer, at byte 16");
}

Test(check, an_output_function_that_changes_state) {
    assert_fails(run_fixture(1, "check faulty --set fault=impure_output"), 1,
                 "node[4] at time 3: the output function changed the state");
}

Test(check, a_model_that_fails_in_both) {
    assert_fails(run_fixture(1, "check faulty --set fault=require"), 1, "node[4] at time 3: requirement failed");
}
