#include "runtime/watchdog.h"

/* A speculative transition may run this long, and this many times as long as those that are known to end. Without the
 * second rule, a model whose transitions are all slow could never run in parallel. */
static const double least_patience = 0.005;
static const double patience_factor = 4;
/* A transition is named at this age, and again each time that its age has grown by this factor. */
static const double age_to_name = 5;
static const double naming_factor = 4;

/* The sums of counts are reported in a phase too, but by no atomic. */
static bool is_in_atomic(const wd_context *ctx) {
    return ctx->phase != PHASE_NONE && ctx->atomic;
}

static bool is_still_running(const struct watchdog *watchdog, const wd_context *ctx) {
    return is_in_atomic(ctx) && ctx->atomic == watchdog->atomic && ctx->now == watchdog->now &&
           ctx->atomic->progress.digest == watchdog->digest;
}

static void start_timing(struct watchdog *watchdog, const wd_context *ctx, double clock) {
    *watchdog = (struct watchdog){.longest = MAX(watchdog->longest, watchdog->age), .first_seen = clock};
    if (!is_in_atomic(ctx))
        return;
    watchdog->atomic = ctx->atomic;
    watchdog->now = ctx->now;
    watchdog->digest = ctx->atomic->progress.digest;
}

enum verdict watchdog_look(struct watchdog *watchdog, const wd_context *ctx, double clock) {
    if (!is_still_running(watchdog, ctx)) {
        start_timing(watchdog, ctx, clock);
        return VERDICT_LET_RUN;
    }
    watchdog->age = clock - watchdog->first_seen;
    if (watchdog->age >= MAX(age_to_name, naming_factor * watchdog->age_when_named)) {
        watchdog->age_when_named = watchdog->age;
        return VERDICT_NAME;
    }
    if (ctx->is_speculative && watchdog->age >= MAX(least_patience, patience_factor * watchdog->longest))
        return VERDICT_POSTPONE;
    return VERDICT_LET_RUN;
}

void watchdog_forget(struct watchdog *watchdog) {
    /* Patience that one slow transition earned would otherwise be spent in full on every later loop. */
    *watchdog = (struct watchdog){.longest = watchdog->longest / 2};
}
