#include "analysis/critical_path.h"
#include "base/clock.h"
#include "model/cursor.h"
#include "output/json.h"
#include "output/output.h"
#include "run/machine_memory.h"
#include "run/main_loop.h"
#include "run/placement.h"

#include <inttypes.h>

/* Costs are kept in picoseconds, so that sums of given ones are exact. */
static const struct tick_scale PICOSECONDS = {1, -12, 1e12, true};

struct analysis {
    const char *ranks, *latency, *cost, *json; /* the options */
    struct placement placement;
    struct invocation *invocation;
    struct path_costs costs;
    uint64_t transitions;
    double seconds; /* of the last run */
    struct path_lengths lengths;
};

static bool read_duration(struct invocation *invocation, const char *option, const char *text, double *picoseconds) {
    wd_time ticks = 0;
    const char *mistake = ticks_parse(&PICOSECONDS, text, &ticks);
    *picoseconds = (double)ticks;
    if (!mistake && ticks == WD_NEVER)
        mistake = "is not finite";
    return !mistake || invocation_fail(invocation, STATUS_BAD_INPUT, "%s: \"%s\" %s", option, text, mistake);
}

static bool read_options(struct analysis *analysis, double *cost) {
    struct invocation *invocation = analysis->invocation;
    if (!analysis->ranks && (analysis->latency || analysis->placement.method))
        return invocation_fail(invocation, STATUS_BAD_INPUT, "--latency and --partition need --ranks N");
    if (!read_paper_ranks(invocation, analysis->ranks, &analysis->costs.ranks) ||
        !read_duration(invocation, "--latency", analysis->latency ? analysis->latency : "2us",
                       &analysis->costs.latency))
        return false;
    return !analysis->cost ||
           (read_duration(invocation, "--cost", analysis->cost, cost) &&
            (*cost > 0 || invocation_fail(invocation, STATUS_BAD_INPUT, "--cost: it must be more than 0")));
}

/* With no `path`, this is the plain sequential run. */
static bool run_alone(struct analysis *analysis, struct critical_path *path) {
    struct invocation *invocation = analysis->invocation;
    struct output output;
    output_init(&output, invocation->model, invocation->max_chain);
    const struct lp_options options = {.model = path ? critical_path_model(path) : invocation->model,
                                       .sink = &output.sink,
                                       .max_chain = invocation->max_chain,
                                       .memory_budget = analysis->placement.memory};
    bool is_bad_input = false;
    struct lp *lp = lp_new(&options, &invocation->problem, &is_bad_input);
    invocation->status = is_bad_input ? STATUS_BAD_INPUT : STATUS_DONE;
    if (lp) {
        if (path)
            critical_path_attach(path, lp);
        crash_guard_watch(analysis->placement.guard, lp_context(lp));
        lp_initialise(lp);
        const double start = clock_seconds();
        simulate(invocation, lp, NULL, NULL);
        analysis->seconds = clock_seconds() - start;
        crash_guard_watch(analysis->placement.guard, NULL);
        analysis->transitions = lp_counts(lp).internal + lp_counts(lp).external;
        const bytes *failure = output.problem.count > 0 ? &output.problem : lp_abort_reason(lp);
        bytes_append_all(&invocation->problem, failure);
    }
    lp_free(lp);
    output_free(&output);
    return invocation_agree(invocation);
}

/* An atomic that the profile never saw at work gets the mean. */
static bool take_profile_costs(struct analysis *analysis, double *costs) {
    struct invocation *invocation = analysis->invocation;
    const uint32_t atomics = invocation->model->root->atomics;
    struct profile profile = profile_new(invocation->model);
    const bool was_read =
        profile_read(&profile, invocation->model, analysis->placement.profile_path, &invocation->problem);
    struct activity all = {0};
    for (uint32_t place = 0; place < atomics; place++) {
        all.transitions += profile.activities[place].transitions;
        all.nanoseconds += profile.activities[place].nanoseconds;
    }
    all.transitions = MAX(all.transitions, 1);
    for (uint32_t place = 0; place < atomics; place++) {
        const struct activity activity = profile.activities[place].transitions > 0 ? profile.activities[place] : all;
        costs[place] = 1e3 * activity_nanoseconds(activity) / (double)activity.transitions;
    }
    profile_free(&profile);
    invocation->status = was_read ? STATUS_DONE : STATUS_BAD_INPUT;
    return was_read;
}

/* `cost` is 0 unless it was given. */
static bool find_costs(struct analysis *analysis, double cost, double *costs) {
    if (!analysis->cost && analysis->placement.profile_path)
        return take_profile_costs(analysis, costs);
    if (!analysis->cost) {
        if (!run_alone(analysis, NULL))
            return false;
        cost = MAX(analysis->seconds * PICOSECONDS.per_unit / (double)MAX(analysis->transitions, 1), 1);
    }
    for (uint32_t place = 0; place < analysis->invocation->model->root->atomics; place++)
        costs[place] = cost;
    return true;
}

static uint32_t *find_owners(struct analysis *analysis) {
    struct machine machine = machine_of_nodes(NULL, 1, analysis->costs.ranks);
    struct workload workload;
    uint32_t *owners = place_on_paper(analysis->invocation, analysis->placement, &machine, &workload);
    workload_free(&workload);
    machine_free(&machine);
    return owners;
}

static double speedup_limit(const struct path_lengths *lengths, double longest) {
    return longest > 0 ? lengths->work / longest : 1;
}

static double placed_limit(const struct path_lengths *lengths) {
    return speedup_limit(lengths, MAX(lengths->placed, lengths->busiest_rank_work));
}

static double in_seconds(double picoseconds) {
    return picoseconds / PICOSECONDS.per_unit;
}

static void print_json(const struct analysis *analysis, const char *busiest, bytes *text) {
    const struct path_lengths *lengths = &analysis->lengths;
    bytes_append_text(text, "{\"model\": ");
    json_append_text(text, analysis->invocation->model->definition->name);
    bytes_printf(text, ", \"transitions\": %" PRIu64 ", \"work_seconds\": %.12g,\n", analysis->transitions,
                 in_seconds(lengths->work));
    bytes_printf(text,
                 " \"path_seconds\": %.12g, \"speedup_limit\": %.9g,\n \"busiest_atomic\": ", in_seconds(lengths->free),
                 speedup_limit(lengths, lengths->free));
    json_append_text(text, busiest);
    bytes_printf(text, ", \"busiest_atomic_seconds\": %.12g", in_seconds(lengths->busiest_atomic_work));
    if (analysis->ranks)
        bytes_printf(text,
                     ",\n \"partitioned\": {\"ranks\": %" PRIu32
                     ", \"latency_seconds\": %.12g, \"path_seconds\": %.12g,\n"
                     "  \"busiest_rank\": %" PRIu32 ", \"busiest_rank_seconds\": %.12g, \"speedup_limit\": %.9g}",
                     analysis->costs.ranks, in_seconds(analysis->costs.latency), in_seconds(lengths->placed),
                     lengths->busiest_rank, in_seconds(lengths->busiest_rank_work), placed_limit(lengths));
    bytes_append_text(text, "}\n");
}

static void print_text(const struct analysis *analysis, const char *busiest, bytes *text) {
    const struct path_lengths *lengths = &analysis->lengths;
    bytes_printf(text, "%s: %" PRIu64 " transitions, %.3g s of work\n", analysis->invocation->model->definition->name,
                 analysis->transitions, in_seconds(lengths->work));
    if (analysis->transitions == 0)
        return;
    bytes_printf(text, "critical path         %.3g s\n", in_seconds(lengths->free));
    bytes_printf(text, "busiest atomic        %.3g s in %s\n", in_seconds(lengths->busiest_atomic_work), busiest);
    bytes_printf(text, "speedup limit         %.2f on any number of ranks\n", speedup_limit(lengths, lengths->free));
    if (!analysis->ranks)
        return;
    bytes_printf(text, "on %" PRIu32 " rank%s, with %.6g us of latency:\n", analysis->costs.ranks,
                 analysis->costs.ranks == 1 ? "" : "s", 1e6 * in_seconds(analysis->costs.latency));
    bytes_printf(text, "critical path         %.3g s\n", in_seconds(lengths->placed));
    bytes_printf(text, "busiest rank          %.3g s on rank %" PRIu32 "\n", in_seconds(lengths->busiest_rank_work),
                 lengths->busiest_rank);
    bytes_printf(text, "speedup limit         %.2f, set by the %s\n", placed_limit(lengths),
                 lengths->placed > lengths->busiest_rank_work ? "critical path" : "busiest rank");
}

static void trace_and_print(struct analysis *analysis) {
    struct invocation *invocation = analysis->invocation;
    struct critical_path *path = critical_path_new(invocation->model, analysis->costs);
    if (run_alone(analysis, path)) {
        analysis->lengths = critical_path_lengths(path);
        bytes busiest = {0};
        if (analysis->transitions > 0)
            model_print_path(invocation->model, analysis->lengths.busiest_atomic, NULL, &busiest);
        (analysis->json ? print_json : print_text)(analysis, bytes_text(&busiest), &invocation->printout);
        bytes_free(&busiest);
    }
    critical_path_free(path);
}

void critical_path_command(struct invocation *invocation) {
    struct analysis analysis = {
        .placement.memory = default_memory_budget(1), .invocation = invocation, .costs.ranks = 1};
    const struct command_option options[] = {
        {"ranks", "N", "also find the limit on this many ranks", &analysis.ranks},
        {"partition", "METHOD", PLACEMENT_METHODS, &analysis.placement.method},
        {"latency", "WALL_TIME", "of a message between ranks; default 2us", &analysis.latency},
        {"cost", "WALL_TIME", "of every transition, as in 80ns; default: the mean of a plain run", &analysis.cost},
        {"profile", "FILE", "take each atomic's cost from this file of the profile command, and guide auto with it",
         &analysis.placement.profile_path},
        {"json", NULL, "print one JSON object", &analysis.json},
        {0}};
    double cost = 0;
    if (!invocation_load(invocation, options) || !read_options(&analysis, &cost) ||
        !model_may_fit(invocation, analysis.placement.memory))
        return;
    analysis.placement.guard = crash_guard_new(invocation->program);
    uint32_t *owners = analysis.ranks ? find_owners(&analysis) : NULL;
    double *costs = allocate(invocation->model->root->atomics * sizeof *costs);
    analysis.costs.owners = owners;
    analysis.costs.transition = costs;
    if ((owners || !analysis.ranks) && find_costs(&analysis, cost, costs))
        trace_and_print(&analysis);
    free(costs);
    free(owners);
    crash_guard_free(analysis.placement.guard);
}
