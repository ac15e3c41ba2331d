/* No command loses an input or an earlier result, and none that fails says that it has succeeded. */
#include "support/program.h"

#include <string.h>

ProgramSuite(outputs);

#define SHELL_PROGRAM "'" PROGRAM "' "
#define TRACED_RUN SHELL_PROGRAM "run pingpong --until 3e5 --trace o/t.csv >/dev/null"

Test(outputs, no_command_writes_over_its_input) {
    file_write("model.json", file_read(CASES "ping-pong.json"));
    cr_assert_eq(run_shell(SHELL_PROGRAM
                           "partition model.json --ranks 1 --output parts && " SHELL_PROGRAM
                           "profile model.json --output prof && " SHELL_PROGRAM
                           "run model.json --until 5 --checkpoint ck && ln -s parts link && ln parts hard && "
                           "cp parts t.partial && mkdir kept && cp -r model.json parts prof ck t.partial kept")
                     .status,
                 0);
    static const char *const mistakes[][2] = {
        {"run model.json --partition parts --trace parts", "--trace: parts is also an input"},
        {"run model.json --partition parts --trace link", "link is also an input"},
        {"run model.json --partition hard --trace kept/../parts", "parts is also an input"},
        {"run model.json --partition t.partial --trace t", "t.partial is also an input"},
        {"run model.json --profile prof --trace prof", "prof is also an input"},
        {"run model.json --resume ck --trace ck/checkpoint", "is a file of the checkpoint folder"},
        {"run model.json --checkpoint new --trace new/checkpoint", "is a file of the checkpoint folder"},
        {"profile model.json --partition parts --output parts", "--output: parts is also an input"},
        {"partition model.json --ranks 1 --partition parts --output parts", "parts is also an input"},
        {"partition model.json --ranks 2 --profile prof --output prof", "prof is also an input"},
        {"describe model.json --dot model.json", "--dot: model.json is the model's own file"},
        {"verify model.json --trace model.json", "--trace: model.json is the model's own file"}};
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++)
        assert_fails(run_program(1, "%s", mistakes[i][0]), 2, mistakes[i][1]);
    static const char *const inputs[] = {"model.json", "parts", "prof", "ck/checkpoint", "t.partial"};
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++)
        assert_same_file(text_format("kept/%s", inputs[i]), inputs[i]);
}

Test(outputs, two_outputs_on_one_path_are_refused) {
    assert_fails(run_fixture(2, "run scribe --out o --trace ./o/notes.csv"), 2, "is also written by --out");
    assert_fails(run_fixture(1, "run scribe --out o --trace o/notes.csv.partial"), 2, "is also written by --out");
    assert_fails(run_program(1, "verify '" CASES "ping-pong.json' --dot o/x --trace o/../o/x"), 2,
                 "is also written by --dot");
    cr_assert_str_empty(run_shell("ls -A o").out);
    cr_assert_eq(run_program(1, "verify '" CASES "ping-pong.json' --dot /dev/null --trace /dev/null").status, 0);
}

Test(outputs, a_second_run_on_one_output_is_refused) {
    cr_assert_eq(run_program(1, "run pingpong --until 3e5 --trace expected.csv").status, 0);
    const struct outcome both = run_frozen(1, TRACED_RUN, "o",
                                           SHELL_PROGRAM "run phold --until 1 --trace o/t.csv; echo $?; " SHELL_PROGRAM
                                                         "describe phold --dot o/t.csv; echo $?");
    cr_assert_eq(both.status, 0);
    cr_assert_str_eq(both.out, "2\n2\n");
    cr_assert(strstr(both.err, "a run that is still going writes o/t.csv"), "%s", both.err);
    assert_same_file("expected.csv", "o/t.csv");
}

/* As another run would on a file system with no locks. */
Test(outputs, a_partial_file_that_was_replaced_is_not_published) {
    assert_fails(run_frozen(1, TRACED_RUN, "o", "rm o/t.csv.partial; echo other >o/t.csv.partial"), 1,
                 "was removed or replaced during the run");
    cr_assert_null(file_read("o/t.csv"));
}

Test(outputs, earlier_results_outlast_a_failure) {
    cr_assert_eq(
        run_shell("'" FIXTURES "' run scribe --until 50 --out o --trace o/t.csv --checkpoint ck && cp -r o kept")
            .status,
        0);
    static const char *const failures[] = {"run scribe --until 1e5 --out o", "run scribe --until 1e5 --trace o/t.csv",
                                           "run scribe --until 1e5 --out o --trace o/t.csv --resume ck"};
    for (size_t i = 0; i < sizeof failures / sizeof *failures; i++)
        assert_fails(run_shell("ulimit -f 200; '" FIXTURES "' %s", failures[i]), 1, "File too large");
    assert_fails(run_fixture(1, "run faulty --set fault=require --trace o/t.csv"), 1, "o/t.csv.partial, so as not");
    cr_assert(strstr(file_read("o/t.csv.partial"), "node[4]"));
    assert_same_file("kept/notes.csv", "o/notes.csv");
    assert_same_file("kept/t.csv", "o/t.csv");
}

Test(outputs, a_private_result_stays_private) {
    const struct outcome run = run_shell("umask 022; touch t.csv; chmod 600 t.csv; " SHELL_PROGRAM
                                         "run pingpong --until 5 --trace t.csv >/dev/null && stat -c %%a t.csv");
    cr_assert_str_eq(run.out, "600\n");
}

Test(outputs, closed_standard_streams_are_not_reused) {
    cr_assert_not(run_fixture(1, "run scribe --out good --trace good.csv").err[0] == '\0', "the model must log");
    cr_assert_eq(run_fixture(1, "run scribe --out o --trace t.csv 2>&- <&-").status, 0);
    assert_same_file("good.csv", "t.csv");
    assert_same_file("good/notes.csv", "o/notes.csv");
    assert_fails(run_program(1, "run pingpong --until 5 --trace u.csv >&-"), 1, "cannot write to standard output");
    cr_assert_null(strstr(file_read("u.csv"), "digest"));
}

Test(outputs, a_model_that_calls_exit_has_failed) {
    assert_fails(run_shell(WITHOUT_LEAK_CHECK " '" FIXTURES "' run sloppy --set exit_at=5"), 1,
                 "the model called exit");
    cr_assert_neq(run_fixture(2, "run sloppy --set exit_at=5").status, 0);
}

Test(outputs, the_digest_covers_the_results) {
    const struct outcome one = run_fixture(1, "run sloppy --json");
    const struct outcome other = run_fixture(1, "run sloppy --json --set figure=1.0000000000000002");
    cr_assert_str_eq(outcome_text(one, "transitions_hash"), outcome_text(other, "transitions_hash"));
    cr_assert_str_neq(outcome_text(one, "digest"), outcome_text(other, "digest"));
    assert_same_result(one, run_fixture(2, "run sloppy --json"));
}
