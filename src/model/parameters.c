/* Reads declared parameters from text into a model's own struct. */
#include "model/builder.h"

static void check_range(wd_builder *builder, const wd_field *field, double value, const char *text, const char *what) {
    if (value < field->min)
        wd_refuse(builder, "%s: %s is below the least value, %.15g", what, text, field->min);
    if (field->max != 0 && value > field->max)
        wd_refuse(builder, "%s: %s is above the greatest value, %.15g", what, text, field->max);
}

static int read_choice(wd_builder *builder, const wd_field *field, const char *text, const char *what) {
    for (int i = 0; field->choices && field->choices[i]; i++)
        if (strcmp(field->choices[i], text) == 0)
            return i;
    bytes_printf(builder->refusal, "%s: \"%s\" is not one of ", what, text);
    bytes_append_names(builder->refusal, field->choices);
    builder_escape(builder);
}

static void assign(wd_builder *builder, const char *owner, const wd_field *field, const char *text, void *target) {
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

static const wd_field *find_field(wd_builder *builder, const char *owner, const wd_field *fields, const char *name) {
    for (const wd_field *field = fields; field && field->name; field++)
        if (strcmp(field->name, name) == 0)
            return field;
    bytes_printf(builder->refusal, "%s has no parameter \"%s\"; it has ", owner, name);
    for (const wd_field *field = fields; field && field->name; field++)
        bytes_printf(builder->refusal, "%s%s", field == fields ? "" : ", ", field->name);
    wd_refuse(builder, "%s", fields && fields->name ? "" : "none");
}

void *parameters_read(wd_builder *builder, const char *owner, const wd_field *fields, size_t size,
                      const struct setting *settings, size_t count) {
    char *values = wd_alloc(builder, 1, size);
    for (const wd_field *field = fields; field && field->name; field++) {
        if (field->offset + (field->kind == WD_CHOICE ? sizeof(int) : sizeof(int64_t)) > size)
            wd_refuse(builder, "%s: parameter %s lies beyond parameters_size", owner, field->name);
        if (field->preset)
            assign(builder, owner, field, field->preset, values + field->offset);
        else if (field->kind == WD_TIME)
            assign(builder, owner, field, "never", values + field->offset);
    }
    for (size_t i = 0; i < count; i++) {
        const wd_field *field = find_field(builder, owner, fields, settings[i].name);
        assign(builder, owner, field, settings[i].value, values + field->offset);
    }
    return values;
}
