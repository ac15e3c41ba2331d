#include "cli/command.h"
#include "model/cursor.h"
#include "output/json.h"
#include "run/path_study.h"

#include <inttypes.h>

static const struct tick_scale PICOSECONDS = {1, -12, PICOSECONDS_IN_A_SECOND, true};

struct analysis {
    const char *ranks, *method, *latency, *cost, *profile, *json; /* the options */
    struct invocation *invocation;
    struct path_study study;
    struct path_findings findings;
};

static bool read_duration(struct invocation *invocation, const char *option, const char *text, double *picoseconds) {
    wd_time ticks = 0;
    const char *mistake = ticks_parse(&PICOSECONDS, text, &ticks);
    *picoseconds = (double)ticks;
    if (!mistake && ticks == WD_NEVER)
        mistake = "is not finite";
    return !mistake || job_fail(&invocation->job, STATUS_BAD_INPUT, "%s: \"%s\" %s", option, text, mistake);
}

static bool read_options(struct analysis *analysis) {
    struct invocation *invocation = analysis->invocation;
    double *cost = &analysis->study.cost;
    analysis->study.placement = read_placement(analysis->method, analysis->profile);
    if (!analysis->ranks && (analysis->latency || analysis->method))
        return job_fail(&invocation->job, STATUS_BAD_INPUT, "--latency and --partition need --ranks N");
    if (!read_paper_ranks(&invocation->job, analysis->ranks, &analysis->study.ranks) ||
        !read_duration(invocation, "--latency", analysis->latency ? analysis->latency : "2us",
                       &analysis->study.latency))
        return false;
    return !analysis->cost ||
           (read_duration(invocation, "--cost", analysis->cost, cost) &&
            (*cost > 0 || job_fail(&invocation->job, STATUS_BAD_INPUT, "--cost: it must be more than 0")));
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

static void put_duration(struct json *json, const char *key, double picoseconds) {
    json_put_rounded(json, key, in_seconds(picoseconds), 12);
}

static void print_json(const struct analysis *analysis, const char *busiest, bytes *text) {
    enum { LIMIT_DIGITS = 9 };
    const struct path_lengths *lengths = &analysis->findings.lengths;
    struct json json = json_begin(text);
    json_put_text(&json, "model", analysis->invocation->job.model->definition->name);
    json_put_count(&json, "transitions", analysis->findings.transitions);
    put_duration(&json, "work_seconds", lengths->work);
    json_new_line(&json);
    put_duration(&json, "path_seconds", lengths->free);
    json_put_rounded(&json, "speedup_limit", speedup_limit(lengths, lengths->free), LIMIT_DIGITS);
    json_new_line(&json);
    json_put_text(&json, "busiest_atomic", busiest);
    put_duration(&json, "busiest_atomic_seconds", lengths->busiest_atomic_work);
    if (analysis->ranks) {
        json_new_line(&json);
        json_open_object(&json, "partitioned");
        json_put_count(&json, "ranks", analysis->study.ranks);
        put_duration(&json, "latency_seconds", analysis->study.latency);
        put_duration(&json, "path_seconds", lengths->placed);
        json_new_line(&json);
        json_put_count(&json, "busiest_rank", lengths->busiest_rank);
        put_duration(&json, "busiest_rank_seconds", lengths->busiest_rank_work);
        json_put_rounded(&json, "speedup_limit", placed_limit(lengths), LIMIT_DIGITS);
        json_close_object(&json);
    }
    json_end(&json);
}

static void print_text(const struct analysis *analysis, const char *busiest, bytes *text) {
    const struct path_lengths *lengths = &analysis->findings.lengths;
    bytes_printf(text, "%s: %" PRIu64 " transitions, %.3g s of work\n",
                 analysis->invocation->job.model->definition->name, analysis->findings.transitions,
                 in_seconds(lengths->work));
    if (analysis->findings.transitions == 0)
        return;
    bytes_printf(text, "critical path         %.3g s\n", in_seconds(lengths->free));
    bytes_printf(text, "busiest atomic        %.3g s in %s\n", in_seconds(lengths->busiest_atomic_work), busiest);
    bytes_printf(text, "speedup limit         %.2f on any number of ranks\n", speedup_limit(lengths, lengths->free));
    if (!analysis->ranks)
        return;
    bytes_printf(text, "on %" PRIu32 " rank%s, with %.6g us of latency:\n", analysis->study.ranks,
                 analysis->study.ranks == 1 ? "" : "s", 1e6 * in_seconds(analysis->study.latency));
    bytes_printf(text, "critical path         %.3g s\n", in_seconds(lengths->placed));
    bytes_printf(text, "busiest rank          %.3g s on rank %" PRIu32 "\n", in_seconds(lengths->busiest_rank_work),
                 lengths->busiest_rank);
    bytes_printf(text, "speedup limit         %.2f, set by the %s\n", placed_limit(lengths),
                 lengths->placed > lengths->busiest_rank_work ? "critical path" : "busiest rank");
}

void critical_path_command(struct invocation *invocation) {
    struct analysis analysis = {.invocation = invocation};
    const struct command_option options[] = {
        {"ranks", "N", "also find the limit on this many ranks", &analysis.ranks},
        {"partition", "METHOD", PLACEMENT_METHODS, &analysis.method},
        {"latency", "WALL_TIME", "of a message between ranks; default 2us", &analysis.latency},
        {"cost", "WALL_TIME", "of every transition, as in 80ns; default: the mean of a plain run", &analysis.cost},
        {"profile", "FILE", "take each atomic's cost from this file of the profile command, and guide auto with it",
         &analysis.profile},
        {"json", NULL, "print one JSON object", &analysis.json},
        {0}};
    if (!invocation_load(invocation, options) || !read_options(&analysis) ||
        !study_critical_path(&invocation->job, &analysis.study, &analysis.findings))
        return;
    bytes busiest = {0};
    if (analysis.findings.transitions > 0)
        model_print_path(invocation->job.model, analysis.findings.lengths.busiest_atomic, NULL, &busiest);
    (analysis.json ? print_json : print_text)(&analysis, bytes_text(&busiest), &invocation->printout);
    bytes_free(&busiest);
}
