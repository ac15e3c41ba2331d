#include "run/tracing.h"

#include "output/vcd.h"

static bool read_time(struct job *job, const char *option, const char *text, wd_time *ticks) {
    const char *problem = text ? ticks_parse(&job->model->scale, text, ticks) : NULL;
    return !problem || job_fail(job, STATUS_BAD_INPUT, "%s: \"%s\" %s", option, text, problem);
}

static bool read_window(struct job *job, const struct trace_config *trace, struct trace_plan *plan) {
    const char *until = trace->until && strcmp(trace->until, "never") != 0 ? trace->until : NULL;
    if (!read_time(job, "--trace-from", trace->from, &plan->from) ||
        !read_time(job, "--trace-until", until, &plan->before))
        return false;
    return !until || plan->from < plan->before ||
           job_fail(job, STATUS_BAD_INPUT, "--trace-until: %s is not after the trace's start", until);
}

static bool read_paths(struct job *job, const struct trace_config *trace, struct trace_plan *plan) {
    for (const char *next = trace->paths; next;) {
        const char *path = next + strspn(next, " ");
        size_t length = strcspn(path, ",");
        next = path[length] == ',' ? path + length + 1 : NULL;
        while (length > 0 && path[length - 1] == ' ')
            length--;
        if (!trace_plan_choose(plan, job->model, path, length))
            return job_fail(job, STATUS_BAD_INPUT,
                            "--trace-only: no atomic is at or below \"%.*s\"; describe shows the hierarchy",
                            (int)length, path);
    }
    return true;
}

static bool choose_format(struct job *job, const struct trace_config *trace, struct trace_plan *plan) {
    const char *extension = strrchr(trace->file, '.');
    const bool is_named_vcd = extension && strcasecmp(extension, ".vcd") == 0;
    plan->is_vcd = trace->format == TRACE_VCD || (trace->format == TRACE_AS_NAMED && is_named_vcd);
    uint32_t atomics = plan->chosen ? 0 : job->model->root->atomics;
    for (size_t word = 0; plan->chosen && word <= job->model->root->atomics / 64; word++)
        atomics += (uint32_t)__builtin_popcountll(plan->chosen[word]);
    return !plan->is_vcd || atomics <= MOST_VCD_ATOMICS ||
           job_fail(job, STATUS_BAD_INPUT, "a VCD trace holds up to %d atomics, not %u; choose some with --trace-only",
                    MOST_VCD_ATOMICS, atomics);
}

bool tracing_plan(struct job *job, const struct trace_config *trace, struct trace_plan *plan) {
    if (trace->file)
        return read_window(job, trace, plan) && read_paths(job, trace, plan) && choose_format(job, trace, plan);
    return !(trace->paths || trace->from || trace->until || trace->format != TRACE_AS_NAMED) ||
           job_fail(job, STATUS_BAD_INPUT, "the options that shape a trace need --trace FILE");
}
