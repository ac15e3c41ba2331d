#include "support/pages.h"

#include <string.h>

ProgramSuite(install);

Test(install, the_tutorial_runs_as_it_is_written) {
    install();
    extract("tutorial.md");
    const struct outcome outcome = run_installed("sh -e all.sh");
    succeed(outcome);
    const char *rest = outcome.out;
    for (const char *line = file_read("all.text"); *line; line = strchr(line, '\n') + 1) {
        const char *shown = text_format("%.*s", (int)strcspn(line, "\n") + 1, line);
        rest = strstr(rest, shown);
        cr_assert(rest, "the tutorial shows \"%s\", but the output is\n%s", shown, outcome.out);
        rest += strlen(shown);
    }
}

Test(install, the_readme_shows_the_example_that_is_built) {
    cr_assert_not_null(strstr(file_read(PROJECT_DIR "/README.md"), file_read(PROJECT_DIR "/examples/ring.c")));
    cr_assert_gt(outcome_number(run_shell("%s '" BUILD_DIR "/examples/ring' run --until 5 --json", launcher(2)),
                                "transitions.internal"),
                 0);
}

Test(install, a_cmake_project_finds_the_package_and_may_use_our_inner_names) {
    install();
    extract("tutorial.md");
    extract("installing.md");
    succeed(
        run_shell("sed '/^include(FetchContent)/,$d' all.cmake > CMakeLists.txt && "
                  "echo 'add_executable(m EXCLUDE_FROM_ALL model.c)' >> CMakeLists.txt && cp experiment.c model.c && "
                  "echo 'int allocate, simulate, table_get;' >> model.c && "
                  "'" CMAKE "' -S . -B build -DCMAKE_C_COMPILER='" COMPILER "' -DCMAKE_PREFIX_PATH=\"$PWD/prefix\" && "
                  "'" CMAKE "' --build build"));
    assert_same_result(run_shell("build/model run --json --set pairs=4 --until 99"),
                       run_shell("%s build/model run --json --set pairs=4 --until 99", launcher(2)));
}

Test(install, the_libraries_export_all_of_the_api_and_nothing_else) {
    /* The functions, and then the objects of each extern statement. */
    succeed(run_shell("cat '" PROJECT_DIR "'/include/warpdevs.h '" PROJECT_DIR "'/include/warpdevs/*.h > headers && "
                      "{ grep -v '^#\\|^typedef\\|^template' headers | grep -o '\\bwd_[a-z_]*('; "
                      "tr -d '\\n' < headers | grep -o 'extern const [^;]*;' | grep -o 'wd_[a-z_]*[,;]'; } | "
                      "tr -d '(,;' | sort -u > declared"));
    cr_assert(strstr(file_read("declared"), "wd_simulation_open\n"));
    for (int shared = 0; shared <= 1; shared++) {
        /* Sanitizers add names with two underscores. */
        succeed(run_shell("nm --defined-only -g %s '" BUILD_DIR
                          "/libwarpdevs.%s' | awk 'NF == 3 && $3 !~ /^__/ { print $3 }' | "
                          "sort | diff declared -",
                          shared ? "-D" : "", shared ? "so" : "a"));
    }
}

Test(install, the_example_circuit_adds_unless_its_clock_is_too_fast) {
#define CIRCUIT "'" BUILD_DIR "/examples/circuit' run --json --set adders=2 --until 300ns"
    const struct outcome alone = run_shell(CIRCUIT);
    cr_assert(outcome_number(alone, "results.sums") == 58 && outcome_number(alone, "results.wrong") == 0);
    assert_same_result(alone, run_shell("%s " CIRCUIT " --partition scatter", launcher(2)));
    cr_assert(outcome_number(run_shell(CIRCUIT " --set period=1ns"), "results.wrong") > 0);
}
