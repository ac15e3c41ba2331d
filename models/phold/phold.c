/* PHOLD: a fixed number of jobs hop among LPs. */
#include <warpdevs.h>

enum { DELAYED, HELD };

struct phold {
    int64_t lps, events, work;
    double remote, mean;
    wd_time lookahead;
    int form;
};

struct lp {
    int64_t hops;
    int64_t unsent; /* delayed form: jobs to pass on at once */
    wd_heap jobs;   /* held form: their departure times */
};

static uint32_t draw_target(wd_context *ctx, const struct phold *phold) {
    return wd_bernoulli(ctx, phold->remote) ? (uint32_t)wd_random_below(ctx, (uint64_t)phold->lps) : wd_index(ctx);
}

static void take_job(wd_context *ctx, struct lp *lp) {
    const struct phold *phold = wd_parameters(ctx);
    if (phold->form == DELAYED) {
        lp->unsent++;
        return;
    }
    wd_timer departure;
    wd_timer_set(ctx, &departure, phold->lookahead + wd_to_ticks(ctx, wd_exponential(ctx, phold->mean)));
    wd_heap_push(ctx, &lp->jobs, wd_timer_deadline(departure), NULL, 0);
}

static void lp_init(wd_context *ctx, void *lp) {
    for (int64_t job = 0; job < ((const struct phold *)wd_parameters(ctx))->events; job++)
        take_job(ctx, lp);
}

static wd_time lp_time_advance(wd_context *ctx, const void *state) {
    const struct lp *lp = state;
    return lp->unsent > 0 ? 0 : lp->jobs.count > 0 ? wd_heap_top_priority(ctx, &lp->jobs) - wd_now(ctx) : WD_NEVER;
}

static void lp_output(wd_context *ctx, const void *state) {
    const struct phold *phold = wd_parameters(ctx);
    if (phold->form == HELD)
        wd_send_to(ctx, 0, draw_target(ctx, phold), 0, NULL, 0);
    for (int64_t job = 0; job < ((const struct lp *)state)->unsent; job++) {
        const uint32_t target = draw_target(ctx, phold);
        wd_send_to(ctx, 0, target, wd_to_ticks(ctx, wd_exponential(ctx, phold->mean)), NULL, 0);
    }
}

static void lp_internal(wd_context *ctx, void *state) {
    struct lp *lp = state;
    if (lp->unsent == 0)
        wd_heap_pop(ctx, &lp->jobs);
    lp->unsent = 0;
}

static void lp_external(wd_context *ctx, void *state, const wd_message *job) {
    struct lp *lp = state;
    const int64_t work = ((const struct phold *)wd_parameters(ctx))->work;
    for (uint64_t round = 0, noise = (uint64_t)lp->hops; round < (uint64_t)work; round++) {
        noise = noise * UINT64_C(6364136223846793005) + round;
        __asm__ volatile("" : "+r"(noise)); /* or the compiler drops the loop */
    }
    lp->hops++;
    take_job(ctx, lp);
}

static void lp_print(wd_context *ctx, const void *lp) {
    wd_print(ctx, "%lld", (long long)((const struct lp *)lp)->hops);
}

static void lp_observe(wd_context *ctx, const void *lp, double *values) {
    values[0] = (double)((const struct lp *)lp)->hops;
}

static void lp_report(wd_context *ctx, const void *lp) {
    wd_report_count(ctx, "hops", ((const struct lp *)lp)->hops);
}

static const wd_atomic lp_type = {
    .name = "LP",
    .inputs = WD_NAMES("in"),
    .outputs = WD_NAMES("out[]"),
    .state_size = sizeof(struct lp),
    .init = lp_init,
    .time_advance = lp_time_advance,
    .output = lp_output,
    .internal = lp_internal,
    .external = lp_external,
    .print_state = lp_print,
    .report = lp_report,
    .observables = (const wd_observable[]){{"hops"}, {0}},
    .observe = lp_observe,
};

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const struct phold *phold = parameters;
    wd_coupled *root = wd_coupled_new(builder, "PHOLD", NULL, NULL);
    wd_add_atomic_array(root, "lp", phold->lps, &lp_type, phold);
    wd_couple_delayed(root, "lp[i].out[j]", "lp[j].in", phold->form == DELAYED ? phold->lookahead : 0);
    return root;
}

const wd_model phold_model = {
    .name = "phold",
    .help = "jobs hop at random among LPs: the standard parallel benchmark",
    .until = "100",
    .parameters =
        (const wd_field[]){
            {WD_FIELD(struct phold, lps, WD_INTEGER), "1024", "atomics that pass jobs on", .min = 1, .max = 1e9},
            {WD_FIELD(struct phold, events, WD_INTEGER), "16", "jobs that each LP starts with", .max = 1e9},
            {WD_FIELD(struct phold, remote, WD_REAL), "0.25", "chance that a job goes to a random LP", .max = 1,
             .changeable = true},
            {WD_FIELD(struct phold, lookahead, WD_TIME), "0.1", "the fixed part of a hop's delay", .max = 1e7},
            {WD_FIELD(struct phold, mean, WD_REAL), "0.9", "the mean of its exponential part", .max = 1e7,
             .changeable = true},
            {WD_FIELD(struct phold, work, WD_INTEGER), "0", "rounds of busy arithmetic for each hop",
             .changeable = true},
            {WD_FIELD(struct phold, form, WD_CHOICE), "delayed", "jobs wait on the coupling, or in the LP",
             .choices = WD_NAMES("delayed", "held")},
            {0}},
    .parameters_size = sizeof(struct phold),
    .build = build,
};
