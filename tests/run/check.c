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

#ifndef WD_SANITIZE /* whose own calls leave their bytes on the stack */
Test(check, padding_is_no_difference) {
    const struct outcome run = run_fixture(1, "check faulty --set fault=padding");
    cr_assert_eq(run.status, 0, "%s", run.err);
}
#endif

Test(check, state_in_a_global) {
    const struct outcome run = run_fixture(1, "check faulty --set fault=global");
    assert_fails(run, 1, "node[4] at time 3: the kernel first differs");
    assert_fails(run, 1, "a global or static variable");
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
