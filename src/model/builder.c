/* The life of a build, and the services that a model's `build` function can use. */
#include "model/builder.h"

#include "base/hash.h"
#include "model/input_cache.h"

#include <math.h>

/* What precedes the memory that wd_scratch returns. */
union temporary {
    size_t position; /* in the builder's temporaries */
    max_align_t alignment;
};

static size_t checked_product(wd_builder *builder, size_t count, size_t size) {
    size_t total = 0;
    if (__builtin_mul_overflow(count, size, &total) || total > PTRDIFF_MAX / 2)
        wd_refuse(builder, "the model asks for %zu items of %zu bytes, which no machine holds", count, size);
    return total;
}

void *wd_alloc(wd_builder *builder, size_t count, size_t size) {
    return pool_take_zeroed(&builder->model->memory, checked_product(builder, count, size));
}

void *wd_scratch(wd_builder *builder, void *old, size_t count, size_t size) {
    const size_t total = sizeof(union temporary) + checked_product(builder, count, size);
    union temporary *block = old ? reallocate((union temporary *)old - 1, total) : allocate_zeroed(1, total);
    if (!old) {
        block->position = builder->temporaries.count;
        VECTOR_PUSH(builder->temporaries) = NULL;
    }
    builder->temporaries.items[block->position] = block;
    return block + 1;
}

void builder_free_temporaries(wd_builder *builder, size_t kept) {
    while (builder->temporaries.count > kept)
        free(builder->temporaries.items[--builder->temporaries.count]);
}

const char *builder_copy_text(wd_builder *builder, const char *text, size_t length) {
    return memcpy(wd_alloc(builder, length + 1, 1), text, length);
}

const char *wd_format(wd_builder *builder, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    builder->scratch.count = 0;
    bytes_vprintf(&builder->scratch, format, arguments);
    va_end(arguments);
    return builder_copy_text(builder, builder->scratch.items, builder->scratch.count);
}

void builder_escape(wd_builder *builder) {
    longjmp(*builder->escape, 1);
}

void wd_refuse(wd_builder *builder, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    bytes_vprintf(builder->refusal, format, arguments);
    va_end(arguments);
    builder_escape(builder);
}

void wd_notice(wd_builder *builder, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    bytes_vprintf(&builder->model->notices, format, arguments);
    va_end(arguments);
    bytes_append_char(&builder->model->notices, '\n');
}

uint32_t builder_find_name(const wd_builder *builder, const void *scope, const char *name, size_t length) {
    const uint64_t found = table_get(&builder->names, table_name_key((uintptr_t)scope, name, length));
    return found ? (uint32_t)(found - 1) : NOT_FOUND;
}

bool builder_add_name(wd_builder *builder, const void *scope, const char *name, size_t length, uint32_t position) {
    const size_t before = builder->names.count;
    table_put(&builder->names, table_name_key((uintptr_t)scope, name, length), (uint64_t)position + 1);
    return builder->names.count > before;
}

void builder_set_tick(wd_builder *builder, const char *tick, const char *what) {
    const char *problem = tick_scale_parse(tick, &builder->model->scale);
    if (problem)
        wd_refuse(builder, "%s: \"%s\" %s", what, tick, problem);
}

wd_time wd_parse_time(wd_builder *builder, const char *text, const char *what) {
    wd_time ticks = WD_NEVER;
    const char *problem = strcmp(text, "never") == 0 ? NULL : ticks_parse(&builder->model->scale, text, &ticks);
    if (problem)
        wd_refuse(builder, "%s: \"%s\" %s", what, text, problem);
    return ticks;
}

double wd_parse_quantity(wd_builder *builder, const char *text, const char *unit, const char *what) {
    static const char prefixes[] = "kKMGT";
    static const double factors[] = {1e3, 1e3, 1e6, 1e9, 1e12};
    static const double binary_factors[] = {0x1p10, 0x1p10, 0x1p20, 0x1p30, 0x1p40};
    char *rest = NULL;
    double value = strtod(text, &rest);
    const bool is_number = rest != text;
    rest += strspn(rest, " ");
    const char *prefix = unit && *rest != '\0' && strcmp(rest, unit) != 0 ? strchr(prefixes, *rest) : NULL;
    if (prefix) {
        const bool is_binary = strcmp(unit, "B") == 0 && strcmp(rest + 1, "iB") == 0;
        value *= is_binary ? binary_factors[prefix - prefixes] : factors[prefix - prefixes];
        rest += 1 + is_binary;
    }
    if (!is_number || !isfinite(value) || (*rest != '\0' && (!unit || strcmp(rest, unit) != 0)))
        wd_refuse(builder, "%s: \"%s\" is not a number%s%s", what, text, unit ? " of " : "", unit ? unit : "");
    return value;
}

double wd_ticks_per_unit(const wd_builder *builder) {
    return builder->model->scale.per_unit;
}

uint64_t wd_build_random(const wd_builder *builder, uint64_t stream, uint64_t position) {
    builder->model->build_draws++;
    return hash_mix(hash_mix(hash_mix(1, builder->model->build_seed), stream), position);
}

void wd_default_until(wd_builder *builder, wd_time until) {
    builder->model->until = until;
}

static uint32_t add_file(wd_builder *builder, struct output_file file) {
    if (!file.name || file.name[0] == '\0' || file.name[0] == '.' || strchr(file.name, '/'))
        wd_refuse(builder, "the output file \"%s\" needs a plain name, with no folder", file.name ? file.name : "");
    const uint32_t number = (uint32_t)builder->model->files.count;
    if (!builder_add_name(builder, &builder->model->files, file.name, strlen(file.name), number))
        wd_refuse(builder, "two output files are named \"%s\"", file.name);
    VECTOR_PUSH(builder->model->files) = file;
    return number;
}

void builder_add_table(wd_builder *builder, const wd_table *table) {
    for (size_t i = 0; i < builder->model->files.count; i++)
        if (builder->model->files.items[i].table == table)
            return;
    add_file(builder, (struct output_file){.name = table->file, .table = table});
}

uint32_t wd_declare_file(wd_builder *builder, const char *name, const void *header, size_t size) {
    void *copy = wd_alloc(builder, size, 1);
    copy_bytes(copy, header, size);
    return add_file(builder, (struct output_file){wd_format(builder, "%s", name), NULL, copy, size});
}

void builder_read_parameters(wd_builder *builder) {
    const struct model_request *request = builder->request;
    const wd_model *definition = builder->model->definition;
    builder->model->parameters =
        parameters_read(builder, definition->name, "", definition->parameters, definition->parameters_size,
                        request->settings, request->setting_count);
    if (!builder->inspect)
        return;
    if (request->until)
        wd_parse_time(builder, request->until, "--until");
    builder->inspect(builder, builder->inspect_argument);
    builder_escape(builder);
}

static bool try_build(wd_builder *builder) {
    jmp_buf escape;
    builder->escape = &escape;
    if (setjmp(escape))
        return false;
    const struct model_request *request = builder->request;
    const wd_model *definition = request->definition;
    struct model *model = builder->model;
    model->scale.in_seconds = definition->time_unit && strcmp(definition->time_unit, "s") == 0;
    builder_set_tick(builder, definition->tick ? definition->tick : "1e-9", "the model's tick");
    model->until = definition->until ? wd_parse_time(builder, definition->until, "the model's until") : WD_NEVER;
    if (!request->argument)
        builder_read_parameters(builder);
    wd_coupled *root = definition->build(builder, request->argument ? request->argument : model->parameters);
    if (!root)
        wd_refuse(builder, "%s: its build function returned no root", definition->name);
    if (request->until)
        model->until = wd_parse_time(builder, request->until, "--until");
    builder_seal(builder, root);
    return true;
}

static void builder_release(wd_builder *builder) {
    builder_free_temporaries(builder, 0);
    free(builder->temporaries.items);
    table_free(&builder->names);
    bytes_free(&builder->scratch);
}

static bool try_work(wd_builder *builder, void (*work)(wd_builder *builder, void *argument), void *argument) {
    jmp_buf escape;
    builder->escape = &escape;
    if (setjmp(escape))
        return false;
    work(builder, argument);
    return true;
}

bool builder_run_alone(void (*work)(wd_builder *builder, void *argument), void *argument, bytes *refusal) {
    wd_builder builder = {.model = allocate_zeroed(1, sizeof *builder.model), .refusal = refusal};
    const bool is_done = try_work(&builder, work, argument);
    builder_release(&builder);
    model_free(builder.model);
    return is_done;
}

static wd_builder builder_new(const struct model_request *request, bytes *refusal) {
    struct model *model = allocate_zeroed(1, sizeof *model);
    model->definition = request->definition;
    model->seed = request->seed;
    model->build_seed = request->build_seed ? *request->build_seed : request->seed;
    model->is_branch = request->is_branch;
    if (request->cache)
        input_cache_begin_build(request->cache);
    return (wd_builder){.model = model, .request = request, .refusal = refusal};
}

bool model_inspect(const struct model_request *request, void (*work)(wd_builder *builder, void *argument),
                   void *argument, bytes *refusal) {
    wd_builder builder = builder_new(request, refusal);
    builder.inspect = work;
    builder.inspect_argument = argument;
    try_build(&builder);
    builder_release(&builder);
    model_free(builder.model);
    return refusal->count == 0;
}

struct model *model_build(const struct model_request *request, bytes *refusal) {
    wd_builder builder = builder_new(request, refusal);
    struct model *model = builder.model;
    const bool built = builder_compare_ranks(&builder, try_build(&builder));
    builder_release(&builder);
    if (built)
        return model;
    model_free(model);
    return NULL;
}

void model_free(struct model *model) {
    if (!model)
        return;
    for (size_t i = 0; i < model->coupleds.count; i++) {
        free(model->coupleds.items[i]->components.items);
        free(model->coupleds.items[i]->couplings.items);
    }
    for (size_t i = 0; i < model->loaded.count; i++)
        bytes_free(&model->loaded.items[i]);
    free(model->coupleds.items);
    free(model->loaded.items);
    free(model->kinds.items);
    free(model->hierarchy.items);
    free(model->files.items);
    free(model->texts.items);
    free(model->inputs.items);
    free(model->parameter_texts.items);
    bytes_free(&model->notices);
    pool_free(&model->memory);
    free(model);
}
