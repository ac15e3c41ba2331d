/* Bad usage gives one message and status 2, at any rank count. */
#include "support/program.h"

#include <string.h>

ProgramSuite(usage);

Test(usage, mistakes_are_named_once) {
    static const char *const mistakes[][2] = {
        {"frobnicate", "there is no command \"frobnicate\""},
        {"run", "run needs a model file, or one of pingpong, phold"},
        {"run pholt", "there is no model or file named \"pholt\""},
        {"run phold --untill 5", "unrecognized option '--untill'"},
        {"run phold lps=5", "each parameter needs its own --set"},
        {"run phold --set lps", "\"lps\" is not NAME=VALUE"},
        {"run phold --set lp=5", "phold has no parameter \"lp\"; it has lps, events"},
        {"run phold --set remote=2", "parameter remote: 2 is above the greatest value, 1"},
        {"run phold --set form=fast", "\"fast\" is not one of delayed, held"},
        {"run phold --until 1e-12", "--until: \"1e-12\""},
        {"run phold --until -1", "--until: \"-1\""},
        {"run phold --seed -1", "--seed: -1 is below"},
        {"run phold --max-chain 0", "--max-chain: 0 is below"},
        {"run phold --memory lots", "--memory: \"lots\" is not a size"},
        {"run phold --partition best", "best"},
        {"run missing.json", "missing.json"},
        {"run port.json", "port.json: types.Top"},
    };
    file_write("port.json",
               "{\"root\": \"Top\", \"types\": {\"A\": {\"initial\": \"s\", \"states\": {\"s\": {}}}, \"Top\": "
               "{\"components\": {\"a\": \"A\"}, \"couplings\": [{\"from\": \"a.x\", \"to\": \"a.y\"}]}}}");
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        assert_fails(run_program(1, "%s", mistakes[i][0]), 2, mistakes[i][1]);
        const struct outcome parallel = run_program(3, "%s", mistakes[i][0]);
        assert_fails(parallel, 2, mistakes[i][1]);
        cr_assert_null(strstr(parallel.err, "MPI_ABORT"));
    }
}

Test(usage, help_and_descriptions) {
    static const char *const answers[][2] = {
        {"--help", "  describe "},
        {"--version", "warpdevs 0."},
        {"run --help", "--trace=FILE"},
        {"models", "devstone "},
        {"describe phold --set lps=7", "lp[7]: LP"},
        {"describe phold", "lp[i].out[j] -> lp[j].in after 0.1"},
        {"run pingpong --until 10", "pingpong ran until time 10\n  acknowledged "}};
    for (size_t i = 0; i < sizeof answers / sizeof *answers; i++) {
        const struct outcome run = run_program(2, "%s", answers[i][0]);
        const char *found = strstr(run.out, answers[i][1]);
        cr_assert(run.status == 0 && found && !strstr(found + 1, answers[i][1]), "%s: %s", answers[i][0], run.out);
    }
}

Test(usage, names_stay_text_in_a_drawing) {
    file_write("odd.json",
               "{\"root\": \"T\\\"];&lt;\\\\N\", \"types\": {\"A\": {\"initial\": \"s\", \"states\": {\"s\": {}}}, "
               "\"T\\\"];&lt;\\\\N\": {\"components\": {\"a\": \"A\"}}}}");
    cr_assert_eq(run_program(1, "describe odd.json --dot odd.dot").status, 0);
    cr_assert(strstr(file_read("odd.dot"), "label=\"T\\\"];&amp;lt;\\\\N\\n"), "%s", file_read("odd.dot"));
}
