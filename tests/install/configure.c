/* A library that the build would fail on is refused when configuring. */
#include "support/program.h"

#include <string.h>

ProgramSuite(configure);

static void assert_refused(const char *environment, const char *options, const char *reason) {
    /* CMake wraps its messages. */
    const struct outcome outcome = run_shell("%s '" CMAKE "' -S '" PROJECT_DIR
                                             "' -B build %s >log 2>&1; status=$?; tr -s ' \\n' ' ' <log; exit $status",
                                             environment, options);
    cr_assert(outcome.status != 0 && strstr(outcome.out, reason), "%s", outcome.out);
}

Test(configure, an_old_hwloc_is_refused) {
    file_write("hwloc.pc", "Name: hwloc\nDescription: too old\nVersion: 2.0.4\n");
    assert_refused("PKG_CONFIG_PATH=\"$PWD\"", "", "2.0.4");
}

Test(configure, a_header_of_scotch_that_is_not_the_librarys_is_refused) {
    file_write("scotch.h", "#define SCOTCH_VERSION 6\ntypedef short SCOTCH_Num;\n"
                           "int SCOTCH_numSizeof(void);\nvoid SCOTCH_randomSeed(SCOTCH_Num);\n");
    assert_refused("", "-DSCOTCH_INCLUDE_DIR=\"$PWD\"", "have integers of different sizes");
}
