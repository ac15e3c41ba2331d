/* What the kit's tests share. */
#pragma once

#include "support/program.h"

#include <math.h>
#include <string.h>

#define EXAMPLES PROJECT_DIR "/examples/"
#define run_kit_fixture(ranks, format, ...) run_shell("%s '" KIT_FIXTURES "' " format, launcher(ranks), ##__VA_ARGS__)

/* Runs one coupled model. Its JSON may be written with single quotes. */
static inline struct outcome run_parts(const char *components, const char *couplings, const char *options) {
    char *text = (char *)text_format("{'root': 'R', 'types': {'R': {'components': {%s}, 'couplings': [%s]}}}",
                                     components, couplings);
    for (char *quote = text; (quote = strchr(quote, '\''));)
        *quote = '"';
    file_write("model.json", text);
    return run_program(1, "run model.json --json --out out %s", options);
}

static inline double result(struct outcome run, const char *name) {
    return outcome_number(run, text_format("results.%s", name));
}

/* The run gives one result alone, on three ranks and under forced rollbacks. Returns the first. */
static inline struct outcome assert_exact(const char *program, const char *model) {
    const struct outcome alone = run_shell("'%s' run %s --json --out alone", program, model);
    const struct outcome run =
        run_shell("%s '%s' run %s --json --partition scatter --out together", launcher(3), program, model);
    assert_same_result(alone, run);
    cr_assert_gt(outcome_number(run, "run.remote_messages"), 0);
    cr_assert_eq(run_shell("diff -r alone together").status, 0);
    const struct outcome check = run_shell("'%s' check %s", program, model);
    cr_assert_eq(check.status, 0, "%s%s", check.out, check.err);
    return alone;
}
