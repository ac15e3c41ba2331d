/* A forecast with a fixed cost does not depend on this machine's speed or load, so these tests time nothing. */
#include "support/program.h"

#include <stdlib.h>
#include <string.h>

/* The first forecast builds the program with SimGrid's compiler. That build has no sanitizers, so the sanitized tests
 * would only repeat the plain ones. */
#ifdef WD_SANITIZE
#define IS_SANITIZED true
#else
#define IS_SANITIZED false
#endif
TestSuite(forecast, .init = scratch_enter, .fini = scratch_leave, .timeout = 1200, .disabled = IS_SANITIZED);

#define FORECAST "'" PROJECT_DIR "/scripts/forecast' study --cost 70ns "
#define SMALL_PHOLD "run phold --set lps=32768 --set events=1 --set remote=0.5 --until 8"

/* The JSON of the forecast's run on so many hosts. */
static struct outcome forecast(int hosts, const char *options) {
    const struct outcome study = run_shell(FORECAST "--hosts %d %s -- '" PROGRAM "' " SMALL_PHOLD, hosts, options);
    cr_assert_eq(study.status, 0, "%s", study.err);
    return run_shell("cat study/runs/ranks-%d-repeat-1.json", hosts);
}

Test(forecast, sixteen_hosts_speed_phold_up) {
    forecast(16, "");
    const double speedup = strtod(run_shell("tail -n 1 study/runs.csv | cut -d, -f7").out, NULL);
    /* It is about 12. */
    cr_expect_geq(speedup, 8, "the simulated speedup is %g", speedup);
    cr_expect_leq(speedup, 16);
}

Test(forecast, nodes_of_several_cores_give_the_native_result) {
    assert_same_result(run_program(1, SMALL_PHOLD " --json"), forecast(8, "--cores 4"));
    cr_expect_str_eq(run_shell("uniq -c study/hosts | xargs").out, "4 host0 4 host1\n");
}
