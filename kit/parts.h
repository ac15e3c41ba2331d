/* What the kit's parts share. */
#pragma once

#include <warpdevs.h>

#include <string.h>

/* A duration starts with its text, so a WD_TEXT field can stand for it. */
#define DURATION_FIELD(type, member)                                                                                   \
    .name = #member, .offset = offsetof(type, member) + offsetof(wd_duration, text), .kind = WD_TEXT

/* In `prepare`: replaces the parameters by `size` bytes that start with a copy of them. NULL counts as zeros. */
static inline void *part_own_parameters(wd_builder *builder, wd_component *component, size_t size) {
    void *copy = wd_alloc(builder, 1, size);
    if (component->parameters)
        memcpy(copy, component->parameters, component->type->parameters_size);
    component->parameters = copy;
    return copy;
}

/* In `prepare`: puts the prefix, which may be NULL, before the names of the component's observables. */
void part_prefix_observables(wd_builder *builder, wd_component *component, const char *prefix);

/* How a refusal refers to one of the component's parameters. */
static inline const char *part_parameter(wd_builder *builder, const wd_component *component, const char *name) {
    return wd_format(builder, "%s: parameter %s", component->origin, name);
}

static inline void part_check_warmup(wd_builder *builder, const wd_component *component, wd_time warmup) {
    if (warmup < 0 || warmup == WD_NEVER)
        wd_refuse(builder, "%s: it must be finite and not negative", part_parameter(builder, component, "warmup"));
}

/* A comma-separated list's items, trimmed. They last for the run. */
struct text_list {
    char **items;
    size_t count;
};

struct text_list text_list_read(wd_builder *builder, const char *text, const char *what);

/* A `print_output` for parts that pass jobs on. */
void job_print(wd_context *ctx, const wd_message *message);
