#include "sweep/design.h"

#include <assert.h>

static const wd_field until_field = {UNTIL_NAME, 0, WD_TIME, .changeable = true};

size_t design_points(const struct design *design) {
    size_t points = 1;
    for (size_t i = 0; i < design->axes.count; i++)
        points *= design->axes.items[i].rows;
    return points;
}

const char *design_value(const struct design *design, size_t point, size_t column) {
    assert(column < design->columns.count);
    const struct axis *axis = &VECTOR_LAST(design->axes);
    for (; column < axis->first_column; axis--)
        point /= axis->rows;
    return axis->texts.items + axis->cells.items[point % axis->rows * axis->columns + column - axis->first_column];
}

void design_free(struct design *design) {
    for (size_t i = 0; i < design->columns.count; i++)
        free(design->columns.items[i].name);
    for (size_t i = 0; i < design->axes.count; i++) {
        bytes_free(&design->axes.items[i].texts);
        free(design->axes.items[i].cells.items);
    }
    free(design->columns.items);
    free(design->axes.items);
}

const wd_field *design_find_field(const struct drafting *drafting, const char *name) {
    const wd_field *field = model_find_parameter(drafting->builder->model, name);
    return !field && strcmp(name, UNTIL_NAME) == 0 ? &until_field : field;
}

void design_begin_axis(const struct drafting *drafting) {
    VECTOR_PUSH(drafting->design->axes) = (struct axis){.first_column = drafting->design->columns.count};
}

static bool is_fixed(const struct model_request *request, const wd_field *field) {
    if (field == &until_field)
        return request->until != NULL;
    for (size_t i = 0; i < request->setting_count; i++)
        if (strcmp(request->settings[i].name, field->name) == 0)
            return true;
    return false;
}

const wd_field *design_add_column(const struct drafting *drafting, const char *origin, const char *name) {
    wd_builder *builder = drafting->builder;
    struct design *design = drafting->design;
    const wd_model *definition = builder->model->definition;
    const wd_field *field = design_find_field(drafting, name);
    if (!field && strcmp(name, "seed") == 0)
        wd_refuse(builder, "%s: the seeds are given by --seed and --replications", origin);
    if (!field)
        field = parameter_find(builder, wd_format(builder, "%s: %s", origin, definition->name), definition->parameters,
                               name);
    if (is_fixed(builder->request, field))
        wd_refuse(builder, "%s: %s is varied, and also fixed by %s", origin, name,
                  field == &until_field ? "--until" : "--set");
    for (size_t i = 0; i < design->columns.count; i++)
        if (strcmp(design->columns.items[i].name, name) == 0)
            wd_refuse(builder, "%s: %s is varied twice", origin, name);
    if (builder->model->is_branch && !field->changeable) {
        bytes_printf(builder->refusal, "%s: %s is not changeable: ", origin, name);
        model_print_changeable(builder->model, builder->refusal);
        builder_escape(builder);
    }
    const size_t size = strlen(name) + 1;
    VECTOR_PUSH(design->columns) = (struct varied){memcpy(allocate(size), name, size), field == &until_field};
    VECTOR_LAST(design->axes).columns++;
    return field;
}

void design_require_room(const struct drafting *drafting, double rows) {
    const struct design *design = drafting->design;
    double points = (double)VECTOR_LAST(design->axes).rows + rows;
    for (size_t i = 0; i + 1 < design->axes.count; i++)
        points *= (double)design->axes.items[i].rows;
    if (points * (double)drafting->most_replications > MOST_RUNS)
        wd_refuse(
            drafting->builder,
            "the sweep is too large: it has at least %.15g points of up to %zu run%s each, and the limit is %d runs",
            points, drafting->most_replications, drafting->most_replications == 1 ? "" : "s", MOST_RUNS);
}

void design_add_cell(const struct drafting *drafting, const char *text, size_t length) {
    struct axis *axis = &VECTOR_LAST(drafting->design->axes);
    if (axis->cells.count % axis->columns == 0) {
        design_require_room(drafting, 1);
        axis->rows++;
    }
    VECTOR_PUSH(axis->cells) = axis->texts.count;
    bytes_append(&axis->texts, text, length);
    bytes_append_char(&axis->texts, '\0');
}

void design_check_value(const struct drafting *drafting, const char *origin, const wd_field *field, const char *text) {
    union {
        int64_t integer;
        double real;
        const char *text;
    } value;
    parameter_assign(drafting->builder, origin, field, text, &value);
}
