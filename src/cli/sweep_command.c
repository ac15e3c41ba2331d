#include "cli/command.h"
#include "sweep/design.h"
#include "sweep/sweep.h"

#include <math.h>

/* With fewer, a point too often stops at an interval that is narrow by luck, and then covers less than 95%. */
enum { DEFAULT_REPLICATIONS_FOR_PRECISION = 20 };

struct given {
    text_list lists, precisions, shown;
    const char *replications, *most_replications, *ranks_per_run, *time_limit, *keep_files, *memory, *partition;
};

static bool read_precision(struct job *job, const char *text, struct sweep_config *config) {
    const char *equals = strrchr(text, '=');
    char *rest = NULL;
    const double width = equals && equals != text ? strtod(equals + 1, &rest) : 0;
    const bool is_relative = rest && strcmp(rest, "%") == 0;
    if (!rest || !isfinite(width) || width <= 0 || (*rest != '\0' && !is_relative))
        return job_fail(job, STATUS_BAD_INPUT,
                        "--precision: \"%s\" is not RESULT=WIDTH, such as delay=0.01 or delay=2%%", text);
    const size_t length = (size_t)(equals - text);
    VECTOR_PUSH(config->precisions) = (struct precision){memcpy(allocate_zeroed(length + 1, 1), text, length),
                                                         is_relative ? width / 100 : width, is_relative};
    return true;
}

static bool read_replications(struct job *job, const struct given *given, struct sweep_config *config) {
    for (size_t i = 0; i < given->precisions.count; i++)
        if (!read_precision(job, given->precisions.items[i], config))
            return false;
    const bool wants_precision = config->precisions.count > 0;
    if (given->most_replications && !wants_precision)
        return job_fail(job, STATUS_BAD_INPUT, "--max-replications needs --precision RESULT=WIDTH");
    if (!read_count(job, "--max-replications", given->most_replications, 2, &config->most_replications))
        return false;
    config->replications = wants_precision ? DEFAULT_REPLICATIONS_FOR_PRECISION : 1;
    if (given->most_replications)
        config->replications = MIN(config->replications, config->most_replications);
    if (!read_count(job, "--replications", given->replications, wants_precision ? 2 : 1, &config->replications))
        return false;
    if (given->most_replications && config->most_replications < config->replications)
        return job_fail(job, STATUS_BAD_INPUT, "--max-replications is less than --replications");
    return MAX(config->replications, config->most_replications) <= MOST_RUNS ||
           job_fail(job, STATUS_BAD_INPUT, "the sweep is too large: the limit is %d runs", MOST_RUNS);
}

static bool read_options(struct invocation *invocation, struct given *given, struct sweep_config *config) {
    struct job *job = &invocation->job;
    const struct command_option options[] = {
        {"vary", "NAME=LIST",
         "values and ranges, as in 1,2,5 or 0.1..0.9:0.1 or 1..1024:x2; repeat it for all combinations",
         .values = &given->lists},
        {"design", "FILE", "a CSV table with a column for each parameter and a row for each point",
         &config->design_path},
        {"replications", "N", "runs of each point, with seeds from --seed on; default 1, or 20 with --precision",
         &given->replications},
        {"precision", "RESULT=WIDTH", "replicate until its 95% interval is within this of its mean, as in 0.01 or 2%",
         .values = &given->precisions},
        {"max-replications", "N", "where --precision gives up; default 1000", &given->most_replications},
        {"out", "DIR", "for runs.csv and summary.csv; a sweep goes on from the runs that it holds", &config->out},
        {"show", "RESULT", "print this one; default: the first four that differ between runs", .values = &given->shown},
        {"keep-files", NULL, "write each run's own files too", &given->keep_files},
        {"sample", "TIME", "as --keep-files, with the observables at this interval", &config->run.sample.interval},
        {"sample-each", "PATHS", "also sample each atomic at and below these", &config->run.sample.each},
        {"branch", "DIR", "start every run from the checkpoint there", &config->run.checkpoint.resume},
        {"time-limit", "WALL_TIME", "fail a run that takes longer, as 90s or 15m", &given->time_limit},
        {"ranks-per-run", "N", "for runs that need several; default 1", &given->ranks_per_run},
        {"partition", "METHOD", PLACEMENT_METHODS, &given->partition},
        {"memory", "SIZE", "each rank's budget, such as 256M; default: its share of the node", &given->memory},
        {0}};
    if (!arguments_read(job, invocation_arguments(invocation), options, &config->model))
        return false;
    config->lists = given->lists.items;
    config->list_count = given->lists.count;
    config->shown = given->shown.items;
    config->shown_count = given->shown.count;
    config->keeps_files = given->keep_files || config->run.sample.interval;
    config->model.is_branch = config->run.checkpoint.resume != NULL;
    config->run.placement = read_placement(given->partition, NULL);
    if (!config->out || config->out[0] == '\0')
        return job_fail(job, STATUS_BAD_INPUT, "sweep needs --out DIR");
    return read_replications(job, given, config) &&
           read_count(job, "--ranks-per-run", given->ranks_per_run, 1, &config->ranks_per_run) &&
           read_wall_time(job, "--time-limit", given->time_limit, &config->time_limit) &&
           read_size(job, "--memory", given->memory, &config->run.memory);
}

void sweep_command(struct invocation *invocation) {
    struct given given = {0};
    struct sweep_config config = {.ranks_per_run = 1};
    if (read_options(invocation, &given, &config))
        sweep_run(&invocation->job, &config, &invocation->printout);
    for (size_t i = 0; i < config.precisions.count; i++)
        free(config.precisions.items[i].result);
    free(config.precisions.items);
    model_config_free(&config.model);
    free((void *)given.lists.items);
    free((void *)given.precisions.items);
    free((void *)given.shown.items);
}
