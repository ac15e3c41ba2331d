/* Where a mean over time ends. */
#include "runtime/lone_atomic.h"

#include <criterion/criterion.h>

Test(span, it_is_the_first_of_the_limit_and_what_the_run_covers) {
    struct lone_atomic *lone = lone_atomic_new();
    wd_context *ctx = &lone->context;
    wd_level level = {0};
    ctx->now = 10;
    wd_level_set(ctx, &level, 4);
    ctx->now = 20;
    cr_assert(wd_span_end(ctx, WD_NEVER) == 20 && wd_span_end(ctx, 15) == 15 && wd_span_end(ctx, 30) == 20);
    cr_assert_eq(wd_level_mean(ctx, &level), 2);
    ctx->passive_until = 40;
    cr_assert(wd_span_end(ctx, WD_NEVER) == 40 && wd_span_end(ctx, 30) == 30 && wd_span_end(ctx, 50) == 40);
    cr_assert_eq(wd_level_mean(ctx, &level), 3);
    ctx->passive_until = WD_NEVER;
    cr_assert(wd_span_end(ctx, WD_NEVER) == 20 && wd_span_end(ctx, 50) == 50);
    lone_atomic_free(lone);
}
