/* Checkpoints that earlier releases wrote. Never replace these files: they stand for what users have stored. */
#include "support/program.h"

ProgramSuite(stored_checkpoints);

#define FORMAT_1 PROJECT_DIR "/tests/checkpoint/format-1"
#define FORMAT_2 PROJECT_DIR "/tests/checkpoint/format-2"
#define FORMAT_3 PROJECT_DIR "/tests/checkpoint/format-3"

/* Later releases may add figures. */
static void assert_has_figures(const char *name, json_t *expected, struct outcome outcome) {
    cr_assert_eq(outcome.status, 0, "%s: %s", name, outcome.err);
    static const char *const groups[] = {"transitions", "results"};
    for (size_t i = 0; i < sizeof groups / sizeof *groups; i++) {
        const char *key = NULL;
        json_t *value = NULL;
        json_object_foreach(json_object_get(expected, groups[i]), key, value) {
            cr_assert_eq(outcome_number(outcome, text_format("%s.%s", groups[i], key)), json_number_value(value),
                         "%s: %s", name, key);
        }
    }
}

static const char *text_in(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

static void check_built_in(const char *folder, const char *name, json_t *expected, int ranks, const char *options) {
    assert_has_figures(name, expected,
                       run_shell("cd '%s' && %s '" PROGRAM "' run %s --until %s --resume %s --json %s", folder,
                                 launcher(ranks), text_in(expected, "model"), text_in(expected, "until"), name,
                                 options));
}

/* Returns the expected figures, which the caller releases. */
static json_t *check_built_ins(const char *folder) {
    json_t *all = json_load_file(text_format("%s/expected.json", folder), 0, NULL);
    cr_assert_gt(json_object_size(all), 0);
    const char *name = NULL;
    json_t *expected = NULL;
    json_object_foreach(all, name, expected) {
        check_built_in(folder, name, expected, 1, "");
        check_built_in(folder, name, expected, 3, text_in(expected, "settings"));
    }
    return all;
}

Test(stored_checkpoints, format_1_of_the_built_in_models) {
    json_t *all = check_built_ins(FORMAT_1);
    check_built_in(FORMAT_1, "pingpong", json_object_get(all, "pingpong"), 2, "--partition pingpong.partition");
    check_built_in(FORMAT_1, "pingpong", json_object_get(all, "pingpong"), 3, "--profile pingpong.profile");
    json_decref(all);
}

Test(stored_checkpoints, format_3_of_the_cell_spaces_and_fabrics) {
    json_decref(check_built_ins(FORMAT_3));
}

static void check_keeper(const char *folder) {
    const struct outcome whole = run_fixture(1, "run keeper --json --out whole");
    for (int ranks = 1; ranks <= 2; ranks++) {
        assert_same_result(whole, run_shell("cp '%s/keeper/sums.csv' . && %s '" FIXTURES
                                            "' run keeper --json --out . --resume '%s/keeper'",
                                            folder, launcher(ranks), folder));
        assert_same_file("whole/sums.csv", "sums.csv");
    }
}

static void check_model_file(const char *folder, const char *name, int until) {
    const char *const model = text_format("run '" CASES "%s.json' --json --until %d", name, until);
    const struct outcome whole = run_program(1, "%s", model);
    for (int ranks = 1; ranks <= 2; ranks++)
        assert_same_result(whole, run_program(ranks, "%s --resume '%s/%s'", model, folder, name));
}

Test(stored_checkpoints, format_1) {
    check_keeper(FORMAT_1);
    check_model_file(FORMAT_1, "ping-pong-lossy", 500);
}

/* These also hold an opening and trials, so they fail if a release comes to hash those differently. */
Test(stored_checkpoints, format_2) {
    check_keeper(FORMAT_2);
    check_model_file(FORMAT_2, "ping-pong-lossy", 500);
}

Test(stored_checkpoints, format_3_of_a_model_file_with_parallel_atomics) {
    check_model_file(FORMAT_3, "parallel-random-4", 20);
}

/* The first was written with a log.csv in the working folder, and the second with none. */
Test(stored_checkpoints, format_1_of_a_model_file_that_names_its_output) {
    file_write("log.csv", "earlier\n");
    const char *const model = "run '" FORMAT_1 "/recorder.json' --until 60 --json";
    const struct outcome whole = run_program(1, "%s", model);
    assert_same_result(whole, run_program(1, "%s --resume '" FORMAT_1 "/recorder-with-log'", model));
    assert_same_result(whole, run_program(1, "%s --resume '" FORMAT_1 "/recorder'", model));
}
