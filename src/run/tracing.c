#include "run/tracing.h"

#include "output/vcd.h"

static bool read_time(struct invocation *invocation, const char *option, const char *text, wd_time *ticks) {
    const char *problem = text ? ticks_parse(&invocation->model->scale, text, ticks) : NULL;
    return !problem || invocation_fail(invocation, STATUS_BAD_INPUT, "%s: \"%s\" %s", option, text, problem);
}

static bool read_window(struct tracing *tracing, struct invocation *invocation) {
    struct trace_plan *plan = &tracing->plan;
    const char *until = tracing->until && strcmp(tracing->until, "never") != 0 ? tracing->until : NULL;
    if (!read_time(invocation, "--trace-from", tracing->from, &plan->from) ||
        !read_time(invocation, "--trace-until", until, &plan->before))
        return false;
    return !until || plan->from < plan->before ||
           invocation_fail(invocation, STATUS_BAD_INPUT, "--trace-until: %s is not after the trace's start", until);
}

static bool read_paths(struct tracing *tracing, struct invocation *invocation) {
    for (const char *next = tracing->paths; next;) {
        const char *path = next + strspn(next, " ");
        size_t length = strcspn(path, ",");
        next = path[length] == ',' ? path + length + 1 : NULL;
        while (length > 0 && path[length - 1] == ' ')
            length--;
        if (!trace_plan_choose(&tracing->plan, invocation->model, path, length))
            return invocation_fail(invocation, STATUS_BAD_INPUT,
                                   "--trace-only: no atomic is at or below \"%.*s\"; describe shows the hierarchy",
                                   (int)length, path);
    }
    return true;
}

static bool read_format(struct tracing *tracing, struct invocation *invocation) {
    const char *extension = strrchr(tracing->file, '.');
    const char *format = tracing->format ? tracing->format : extension ? extension + 1 : "";
    tracing->plan.is_vcd = strcasecmp(format, "vcd") == 0;
    if (tracing->format && !tracing->plan.is_vcd && strcasecmp(format, "csv") != 0)
        return invocation_fail(invocation, STATUS_BAD_INPUT, "--trace-format: \"%s\" is not csv or vcd", format);
    uint32_t atomics = tracing->plan.chosen ? 0 : invocation->model->root->atomics;
    for (size_t word = 0; tracing->plan.chosen && word <= invocation->model->root->atomics / 64; word++)
        atomics += (uint32_t)__builtin_popcountll(tracing->plan.chosen[word]);
    return !tracing->plan.is_vcd || atomics <= MOST_VCD_ATOMICS ||
           invocation_fail(invocation, STATUS_BAD_INPUT,
                           "a VCD trace holds up to %d atomics, not %u; choose some with --trace-only",
                           MOST_VCD_ATOMICS, atomics);
}

bool tracing_plan(struct tracing *tracing, struct invocation *invocation) {
    if (tracing->file)
        return read_window(tracing, invocation) && read_paths(tracing, invocation) && read_format(tracing, invocation);
    return !(tracing->paths || tracing->from || tracing->until || tracing->format) ||
           invocation_fail(invocation, STATUS_BAD_INPUT, "the options that shape a trace need --trace FILE");
}
