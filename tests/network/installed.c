/* The library of models and the pages about fabrics, against an install. */
#include "network/run_network.h"
#include "support/pages.h"

#include <stdlib.h>

ProgramSuite(installed_models);

static void assert_runs_both_models(const char *program) {
    file_write("as.txt", "1|2|-1\n1|3|-1\n");
    const char *const runs[] = {"run network --json --set cc=hpcc --set flows=all-to-all --set bytes=3kB",
                                "run bgp --json --set topology=as.txt --set origin=2"};
    for (size_t i = 0; i < sizeof runs / sizeof *runs; i++)
        assert_same_result(run_program(1, "%s", runs[i]), run_shell("%s %s %s", launcher(2), program, runs[i]));
}

Test(installed_models, pkg_config_links_the_library) {
    install();
    extract("installing.md");
    succeed(run_installed("'" COMPILER "' -std=c11 -Wall -Wextra -Werror both.c "
                          "$(pkg-config --cflags --libs warpdevs-models) -o both"));
    assert_runs_both_models("./both");
}

Test(installed_models, cmake_links_either_library_and_our_inner_names_are_free) {
    install();
    extract("installing.md");
    file_write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.18)\nproject(both C)\n"
                                 "find_package(warpdevs 0.1 REQUIRED)\n"
                                 "foreach(kind models models_shared)\n"
                                 "    add_executable(${kind} both.c names.c)\n"
                                 "    target_link_libraries(${kind} PRIVATE warpdevs::${kind})\n"
                                 "endforeach()\n");
    file_write("names.c", "int allocate, flows_load, topology_load, group_by;\n");
    succeed(run_shell("'" CMAKE "' -S . -B build -DCMAKE_C_COMPILER='" COMPILER
                      "' -DCMAKE_PREFIX_PATH=\"$PWD/prefix\" && '" CMAKE "' --build build"));
    assert_runs_both_models("build/models");
    assert_runs_both_models("build/models_shared");
}

/* Each of the page's rows holds a case's names, and then its mean last finish in ms. */
static void assert_table_holds(const char *page, size_t row, const char *routing, const char *failures) {
    const char *names = text_format("| `%s` | `%s` | ", routing, failures);
    const char *shown = strstr(page, names);
    cr_assert_not_null(shown, "the page has no row %s", names);
    assert_within(1e3 * csv_number("sweep/summary.csv", row, "last_finish_mean"), strtod(shown + strlen(names), NULL),
                  0.1);
}

Test(installed_models, the_study_runs_as_it_is_written) {
    install();
    extract("fabric-study.md");
    succeed(run_installed("sh -e all.sh"));
    const char *page = file_read(PROJECT_DIR "/docs/fabric-study.md");
    for (size_t row = 0; row < 4; row++) {
        const bool is_sprayed = row >= 2;
        const bool has_failure = row % 2;
        assert_table_holds(page, row, is_sprayed ? "spray" : "ecmp", has_failure ? "16:20@500us" : "none");
        cr_assert_eq(csv_number("sweep/summary.csv", row, "flows_completed_mean"), 96);
        cr_assert_eq(csv_number("sweep/summary.csv", row, "pauses_mean") == 0, is_sprayed && !has_failure);
        cr_assert_eq(csv_number("sweep/summary.csv", row, "retransmits_mean") > 0, has_failure);
    }
    const char *plot = file_read("fabric-study.svg");
    cr_assert(plot && strstr(plot, "spray-failed") && strstr(plot, "port 16:23") && strstr(plot, "Port is paused"));
}
