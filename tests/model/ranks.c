#include "support/program.h"

ProgramSuite(builds);

Test(builds, ranks_that_differ_refuse_to_run) {
    static const char *const cases[][2] = {{"count", "components"},
                                           {"target", "couplings"},
                                           {"delay", "couplings"},
                                           {"wire", "couplings"},
                                           {"select", "Select order"},
                                           {"parameter", "atomics' parameters"},
                                           {"more_loads", "calls of wd_load"},
                                           {"fewer_loads", "calls of wd_load"}};
    cr_assert_eq(run_fixture(3, "run fickle").status, 0);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(run_fixture(2, "run fickle --set in=%s", cases[i][0]), 2,
                     text_format("the ranks built different models: they differ in their %s.", cases[i][1]));
}
