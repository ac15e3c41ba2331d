/* Reads declared parameters from text into a model's own struct. */
#include "model/builder.h"

#include <float.h>

static void check_range(wd_builder *builder, const wd_field *field, double value, const char *text, const char *what) {
    if (value < field->min)
        wd_refuse(builder, "%s: %s is below the least value, %.15g", what, text, field->min);
    if (field->max != 0 && value > field->max)
        wd_refuse(builder, "%s: %s is above the greatest value, %.15g", what, text,
                  field->max == DBL_TRUE_MIN ? 0 : field->max); /* which is how a model file's 0 is kept */
}

static int read_choice(wd_builder *builder, const wd_field *field, const char *text, const char *what) {
    for (int i = 0; field->choices && field->choices[i]; i++)
        if (strcmp(field->choices[i], text) == 0)
            return i;
    bytes_printf(builder->refusal, "%s: \"%s\" is not one of ", what, text);
    bytes_append_names(builder->refusal, field->choices);
    builder_escape(builder);
}

void parameter_assign(wd_builder *builder, const char *owner, const wd_field *field, const char *text, void *target) {
    const char *what = wd_format(builder, "%s: parameter %s", owner, field->name);
    switch (field->kind) {
    case WD_INTEGER: {
        const char *problem = integer_parse(text, target);
        if (problem)
            wd_refuse(builder, "%s: \"%s\" %s", what, text, problem);
        check_range(builder, field, (double)*(int64_t *)target, text, what);
        break;
    }
    case WD_REAL:
        *(double *)target = wd_parse_quantity(builder, text, field->unit, what);
        check_range(builder, field, *(double *)target, text, what);
        break;
    case WD_TIME:
        *(wd_time *)target = wd_parse_time(builder, text, what);
        check_range(builder, field, (double)*(wd_time *)target / wd_ticks_per_unit(builder), text, what);
        break;
    case WD_TEXT:
        VECTOR_PUSH(builder->model->texts) = *(const char **)target = wd_format(builder, "%s", text);
        break;
    case WD_CHOICE:
        *(int *)target = read_choice(builder, field, text, what);
        break;
    }
}

const wd_field *parameter_find(wd_builder *builder, const char *owner, const wd_field *fields, const char *name) {
    for (const wd_field *field = fields; field && field->name; field++)
        if (strcmp(field->name, name) == 0)
            return field;
    bytes_printf(builder->refusal, "%s has no parameter \"%s\"; it has ", owner, name);
    for (const wd_field *field = fields; field && field->name; field++)
        bytes_printf(builder->refusal, "%s%s", field == fields ? "" : ", ", field->name);
    wd_refuse(builder, "%s", fields && fields->name ? "" : "none");
}

const wd_field *parameter_set(wd_builder *builder, const char *owner, const wd_field *fields, struct setting setting,
                              void *values) {
    const wd_field *field = parameter_find(builder, owner, fields, setting.name);
    parameter_assign(builder, owner, field, setting.value, (char *)values + field->offset);
    return field;
}

static const struct parameter_text *find_resumed(const wd_builder *builder, const char *type, const wd_field *field) {
    const parameter_texts *resumed = builder->request->resumed;
    for (size_t i = 0; resumed && i < resumed->count; i++)
        if (strcmp(resumed->items[i].name, field->name) == 0 && strcmp(resumed->items[i].type, type) == 0)
            return &resumed->items[i];
    return NULL;
}

/* A resumed run keeps the values that it began with, whatever the defaults have become since. */
static const char *default_of(const wd_builder *builder, const char *type, const wd_field *field) {
    const struct parameter_text *resumed = find_resumed(builder, type, field);
    if (resumed)
        return resumed->text;
    return builder->request->resumed && field->former ? field->former : field->preset;
}

static void assign_default(wd_builder *builder, const char *owner, const char *type, const wd_field *field,
                           void *target) {
    const char *text = default_of(builder, type, field);
    if (text)
        parameter_assign(builder, owner, field, text, target);
    else if (field->kind == WD_TIME)
        parameter_assign(builder, owner, field, "never", target);
}

/* The checkpoint cannot notice a change to a parameter that it does not hold. */
static void require_resumed_value(wd_builder *builder, const char *owner, const wd_field *field, const char *text,
                                  const void *value) {
    const char *former = default_of(builder, "", field);
    int64_t former_value = 0;
    if (field->kind != WD_TEXT)
        assign_default(builder, owner, "", field, &former_value);
    if (field->kind == WD_TEXT ? !former || strcmp(former, text) != 0
                               : memcmp(&former_value, value, field_size(field)) != 0)
        wd_refuse(builder, "%s: parameter %s is newer than the checkpoint, so a resumed run cannot change it", owner,
                  field->name);
}

static void note_texts(wd_builder *builder, const char *type, const wd_field *fields, const struct setting *settings,
                       size_t count) {
    if (!fields || !builder_add_name(builder, fields, type, strlen(type), 0))
        return;
    for (const wd_field *field = fields; field->name; field++) {
        const char *text = default_of(builder, type, field);
        for (size_t i = 0; i < count; i++)
            if (strcmp(settings[i].name, field->name) == 0)
                text = settings[i].value;
        VECTOR_PUSH(builder->model->parameter_texts) =
            (struct parameter_text){type, field->name, text ? wd_format(builder, "%s", text) : NULL};
    }
}

void *parameters_read(wd_builder *builder, const char *owner, const char *type, const wd_field *fields, size_t size,
                      const struct setting *settings, size_t count) {
    const bool are_models_own = type[0] == '\0';
    char *values = wd_alloc(builder, 1, size);
    for (const wd_field *field = fields; field && field->name; field++) {
        if (field->offset + field_size(field) > size)
            wd_refuse(builder, "%s: parameter %s lies beyond parameters_size", owner, field->name);
        assign_default(builder, owner, type, field, values + field->offset);
    }
    for (size_t i = 0; i < count; i++) {
        const wd_field *field = parameter_set(builder, owner, fields, settings[i], values);
        const bool may_change = builder->request->is_branch && field->changeable;
        if (are_models_own && builder->request->resumed && !find_resumed(builder, type, field) && !may_change)
            require_resumed_value(builder, owner, field, settings[i].value, values + field->offset);
    }
    /* What a model file sets for an atomic stands in that file, so only the defaults need to be kept. */
    note_texts(builder, type, fields, settings, are_models_own ? count : 0);
    return values;
}

static bool is_given(const wd_builder *builder, const wd_field *field) {
    for (size_t i = 0; i < builder->request->setting_count; i++)
        if (strcmp(builder->request->settings[i].name, field->name) == 0)
            return true;
    const struct parameter_text *resumed = find_resumed(builder, "", field);
    return resumed && resumed->text;
}

void wd_default(wd_builder *builder, const char *name, const char *text, const char *origin) {
    const wd_field *field = parameter_find(builder, origin, builder->model->definition->parameters, name);
    const bool is_first = builder_add_name(builder, &field->preset, field->name, strlen(field->name), 0);
    if (!is_first || is_given(builder, field))
        return;
    struct model *model = builder->model;
    parameter_assign(builder, origin, field, text, (char *)model->parameters + field->offset);
    for (size_t i = 0; i < model->parameter_texts.count; i++) {
        struct parameter_text *noted = &model->parameter_texts.items[i];
        if (noted->type[0] == '\0' && strcmp(noted->name, name) == 0)
            noted->text = wd_format(builder, "%s", text);
    }
}

const wd_model *wd_model_being_built(const wd_builder *builder) {
    return builder->model->definition;
}

void model_print_changeable(const struct model *model, bytes *text) {
    bytes_append_text(text, "--branch may change the seed");
    for (const wd_field *field = model->definition->parameters; field && field->name; field++)
        if (field->changeable)
            bytes_printf(text, ", %s", field->name);
    bytes_append_text(text, " and nothing else");
}
