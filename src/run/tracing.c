#include "run/tracing.h"

#include "output/vcd.h"

bool read_time(struct job *job, const char *option, const char *text, wd_time *ticks) {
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

/* The first word of a list between commas, without the spaces around it. Leaves the rest of the list, or NULL. */
static const char *take_word(const char **list, size_t *length) {
    const char *word = *list + strspn(*list, " ");
    *length = strcspn(word, ",");
    *list = word[*length] == ',' ? word + *length + 1 : NULL;
    while (*length > 0 && word[*length - 1] == ' ')
        --*length;
    return word;
}

bool read_paths(struct job *job, const char *option, const char *paths, uint64_t **set) {
    if (paths)
        *set = allocate_zeroed(place_set_words(job->model), sizeof **set);
    for (size_t length = 0; paths;) {
        const char *path = take_word(&paths, &length);
        if (!place_set_choose(*set, job->model, path, length))
            return job_fail(job, STATUS_BAD_INPUT,
                            "%s: no atomic is at or below \"%.*s\"; describe shows the hierarchy", option, (int)length,
                            path);
    }
    return true;
}

static const char *const ROW_KIND_NAMES[ROW_KINDS] = {"init", "int", "ext", "con", "out"};

static bool is_word(const char *word, size_t length, const char *name) {
    return length == strlen(name) && strncasecmp(word, name, length) == 0;
}

/* Once the format is known. */
static bool read_kinds(struct job *job, const char *list, struct trace_plan *plan) {
    unsigned kinds = list ? 0 : trace_plan_usual_kinds(plan);
    for (size_t length = 0; list;) {
        const char *word = take_word(&list, &length);
        unsigned named = 0;
        for (enum row_kind kind = 0; kind < ROW_KINDS; kind++)
            if (is_word(word, length, ROW_KIND_NAMES[kind]) || is_word(word, length, "all"))
                named |= 1U << kind;
        if (named == 0)
            return job_fail(job, STATUS_BAD_INPUT, "--trace-kinds: \"%.*s\" is not init, out, int, ext, con or all",
                            (int)length, word);
        kinds |= named;
    }
    plan->unusual_kinds = kinds ^ trace_plan_usual_kinds(plan);
    return true;
}

static bool choose_format(struct job *job, const struct trace_config *trace, struct trace_plan *plan) {
    const char *extension = strrchr(trace->file, '.');
    const bool is_named_vcd = extension && strcasecmp(extension, ".vcd") == 0;
    plan->is_vcd = trace->format == TRACE_VCD || (trace->format == TRACE_AS_NAMED && is_named_vcd);
    uint32_t atomics = plan->chosen ? 0 : job->model->root->atomics;
    for (size_t word = 0; plan->chosen && word < place_set_words(job->model); word++)
        atomics += (uint32_t)__builtin_popcountll(plan->chosen[word]);
    return !plan->is_vcd || atomics <= MOST_VCD_ATOMICS ||
           job_fail(job, STATUS_BAD_INPUT, "a VCD trace holds up to %d atomics, not %u; choose some with --trace-only",
                    MOST_VCD_ATOMICS, atomics);
}

bool tracing_plan(struct job *job, const struct trace_config *trace, struct trace_plan *plan) {
    if (trace->file)
        return read_window(job, trace, plan) && read_paths(job, "--trace-only", trace->paths, &plan->chosen) &&
               choose_format(job, trace, plan) && read_kinds(job, trace->kinds, plan);
    return !(trace->paths || trace->kinds || trace->from || trace->until || trace->format != TRACE_AS_NAMED) ||
           job_fail(job, STATUS_BAD_INPUT, "the options that shape a trace need --trace FILE");
}
