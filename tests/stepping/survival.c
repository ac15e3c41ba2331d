/* What would end the program only fails the simulation, in a host. Here the test itself is the host. */
#include "builtin.h"
#include "support/program.h"

#include <string.h>
#include <sys/resource.h>
#include <warpdevs/stepping.h>

ProgramSuite(survival);

#ifndef WD_SANITIZE /* which ends the process itself at such a request */
static wd_coupled *build_too_much(wd_builder *builder, const void *parameters) {
    wd_alloc(builder, (size_t)1 << 30, (size_t)1 << 20);
    return wd_coupled_new(builder, "Never", NULL, NULL);
}

Test(survival, memory_that_the_system_refuses) {
    static const wd_model greedy = {.name = "greedy", .build = build_too_much};
    wd_simulation *simulation = NULL;
    cr_assert_eq(wd_simulation_open(&simulation, NULL, WD_MODELS(&greedy), NULL), WD_FAILED);
    cr_assert(strstr(wd_simulation_error(simulation), "out of memory"), "%s", wd_simulation_error(simulation));
    cr_assert_eq(wd_simulation_advance(simulation, 1), WD_FAILED);
    wd_simulation_close(simulation);
    cr_assert_eq(wd_simulation_open(&simulation, NULL, builtin_models, WD_NAMES("pingpong")), WD_OK);
    wd_simulation_close(simulation);
}
#endif

Test(survival, a_limit_on_the_size_of_files) {
    cr_assert_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){10000, 10000}), 0);
    wd_simulation *simulation = NULL;
    const char *const *arguments = WD_NAMES("pingpong", "--until", "1e5", "--trace", "t.csv");
    cr_assert_eq(wd_simulation_open(&simulation, NULL, builtin_models, arguments), WD_OK);
    cr_assert_eq(wd_simulation_advance(simulation, WD_NEVER), WD_FAILED);
    cr_assert(strstr(wd_simulation_error(simulation), "File too large"), "%s", wd_simulation_error(simulation));
    wd_simulation_close(simulation);
}

Test(survival, two_simulations_on_one_output) {
    const char *const *arguments = WD_NAMES("pingpong", "--trace", "t.csv");
    wd_simulation *first = NULL;
    wd_simulation *second = NULL;
    cr_assert_eq(wd_simulation_open(&first, NULL, builtin_models, arguments), WD_OK);
    cr_assert_eq(wd_simulation_open(&second, NULL, builtin_models, arguments), WD_FAILED);
    cr_assert(strstr(wd_simulation_error(second), "still going writes t.csv"), "%s", wd_simulation_error(second));
    wd_simulation_close(second);
    cr_assert_eq(wd_simulation_finish(first), WD_OK);
    cr_assert_not_null(file_read("t.csv"));
    wd_simulation_close(first);
}
