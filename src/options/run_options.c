#include "options/run_options.h"

#include "options/values.h"

static bool read_trace_format(struct job *job, const char *text, enum trace_format *format) {
    if (!text)
        return true;
    *format = strcasecmp(text, "vcd") == 0 ? TRACE_VCD : TRACE_CSV;
    return *format == TRACE_VCD || strcasecmp(text, "csv") == 0 ||
           job_fail(job, STATUS_BAD_INPUT, "--trace-format: \"%s\" is not csv or vcd", text);
}

static bool read_both_lists(struct job *job, struct arguments arguments, const struct command_option *first,
                            const struct command_option *second, struct model_config *model) {
    VECTOR(struct command_option) both = {0};
    for (; first->name; first++)
        VECTOR_PUSH(both) = *first;
    for (; second && second->name; second++)
        VECTOR_PUSH(both) = *second;
    VECTOR_PUSH(both) = *first;
    const bool is_read = arguments_read(job, arguments, both.items, model);
    free(both.items);
    return is_read;
}

bool run_options_read(struct job *job, struct arguments arguments, enum checkpoint_use use,
                      const struct command_option *more, struct run_options *options) {
    /* The list starts with the options for writing checkpoints, and then those for reading them. */
    static const size_t left_out[] = {[CHECKPOINTS_READ] = 3, [CHECKPOINTS_UNUSED] = 6};
    struct run_config *run = &options->run;
    struct {
        const char *every, *wall_time, *branch, *drop, *json, *format, *partition, *profile, *memory;
    } given = {0};
    const struct command_option list[] = {
        {"checkpoint", "DIR", "keep a checkpoint here: now and then, on SIGUSR1, SIGUSR2 and SIGTERM, and at --until",
         &run->checkpoint.folder},
        {"checkpoint-every", "WALL_TIME", "as 90s, 15m or 1:30:00; default 10m", &given.every},
        {"wall-time", "WALL_TIME", "end with a checkpoint this long after the start", &given.wall_time},
        {"resume", "DIR", "go on from the checkpoint there, with its run's options unless given",
         &run->checkpoint.resume},
        {"branch", "DIR", "start a new run there, with another --seed or changeable parameters", &given.branch},
        {"drop-outputs", NULL, "resume without the run's --out and --trace, unless given", &given.drop},
        {"json", NULL, "print one JSON object", &given.json},
        {"trace", "FILE", "write every output and transition as CSV, or as VCD to NAME.vcd", &run->trace.file},
        {"trace-only", "PATHS", "trace only at and below these, as in pod0/host[3],pod*/switch", &run->trace.paths},
        {"trace-kinds", "KINDS", "trace only these rows: init, out, int, ext, con; all adds the initial states",
         &run->trace.kinds},
        {"trace-from", "TIME", "trace from this time on", &run->trace.from},
        {"trace-until", "TIME", "trace until just before this time", &run->trace.until},
        {"trace-format", "FORMAT", "csv or vcd, whatever the file's name", &given.format},
        {"out", "DIR", "write the model's own files here", &run->out},
        {"sample", "TIME", "write the model's observables at this interval, to samples.csv under --out",
         &run->sample.interval},
        {"sample-from", "TIME", "leave out the samples before this time", &run->sample.from},
        {"sample-each", "PATHS", "also write the values of each atomic at and below these; * for all",
         &run->sample.each},
        {"partition", "METHOD", PLACEMENT_METHODS, &given.partition},
        {"profile", "FILE", "guide auto with this file from the profile command", &given.profile},
        {"memory", "SIZE", "each rank's budget, such as 256M; default: its share of the node", &given.memory},
        {0}};
    if (!read_both_lists(job, arguments, list + left_out[use], more, &options->model))
        return false;
    options->json = given.json != NULL;
    run->placement = read_placement(given.partition, given.profile);
    run->checkpoint.drops_outputs = given.drop != NULL;
    if ((given.every || given.wall_time) && !run->checkpoint.folder)
        return job_fail(job, STATUS_BAD_INPUT, "%s needs --checkpoint DIR",
                        given.every ? "--checkpoint-every" : "--wall-time");
    if (given.drop && !run->checkpoint.resume)
        return job_fail(job, STATUS_BAD_INPUT, "--drop-outputs needs --resume DIR");
    if (given.branch && run->checkpoint.resume)
        return job_fail(job, STATUS_BAD_INPUT,
                        "give either --resume or --branch; a branch's own checkpoint is resumed");
    options->model.is_branch = given.branch != NULL;
    if (given.branch)
        run->checkpoint.resume = given.branch;
    return read_wall_time(job, "--checkpoint-every", given.every, &run->checkpoint.interval) &&
           read_wall_time(job, "--wall-time", given.wall_time, &run->checkpoint.wall_time) &&
           read_trace_format(job, given.format, &run->trace.format) &&
           read_size(job, "--memory", given.memory, &run->memory);
}
