/* Where a model file's inputs are found, and what a build remembers of them. */
#include "base/hash.h"
#include "builtin.h"
#include "model/model.h"
#include "modelfile/model_file.h"
#include "support/program.h"

ProgramSuite(input_paths);

static void write_model(const char *file) {
    cr_assert_eq(run_shell("mkdir -p study/data").status, 0);
    file_write("study/model.json",
               text_format("{\"root\": \"R\", \"types\": {\"R\": {\"components\": {\"g\": {\"type\": \"Generator\", "
                           "\"set\": {\"file\": \"%s\"}}}}}}",
                           file));
}

static double end_time_on(int ranks) {
    return outcome_number(run_program(ranks, "run study/model.json --json"), "end_time");
}

Test(input_paths, are_relative_to_the_model_file) {
    write_model("data/times");
    assert_fails(run_program(1, "run study/model.json"), 2, "study/data/times: No such file");
    file_write("study/data/times", "3\n");
    cr_assert_eq(end_time_on(2), 3);
    cr_assert_eq(outcome_number(run_shell("cd study && '" PROGRAM "' run model.json --json"), "end_time"), 3);
}

Test(input_paths, the_working_folder_comes_second) {
    write_model("times");
    file_write("times", "5\n");
    cr_assert_eq(end_time_on(1), 5);
    file_write("study/times", "7\n");
    const struct outcome both = run_program(1, "run study/model.json --json");
    cr_assert_eq(outcome_number(both, "end_time"), 7);
    cr_assert_not_null(strstr(both.err, "\"times\" is study/times, not the file of that name in the working folder"));
}

Test(input_paths, a_pipe_may_be_compressed) {
    write_model("/dev/stdin");
    cr_assert_eq(outcome_number(run_shell("echo 9 | gzip | '" PROGRAM "' run study/model.json --json"), "end_time"), 9);
}

Test(input_paths, a_build_lists_what_it_read) {
    write_model("times");
    file_write("study/times", "7\r\n");
    const struct model_file file = {"study/model.json", builtin_models};
    const wd_model definition = model_file_definition(&file);
    bytes refusal = {0};
    struct model *model = model_build(&(struct model_request){&definition, .argument = &file, .loads = true}, &refusal);
    cr_assert_not_null(model, "%s", bytes_text(&refusal));
    cr_assert_eq(model->inputs.count, 2);
    cr_assert_str_eq(model->inputs.items[0].path, "study/model.json");
    cr_assert_str_eq(model->inputs.items[1].path, "study/times");
    cr_assert(model->inputs.items[1].size == 3 && model->inputs.items[1].hash == hash_bytes("7\r\n", 3));
    model_free(model);
}
