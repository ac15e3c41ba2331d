#include "runtime/sample_plan.h"

#include "base/table.h"
#include "model/cursor.h"

enum name_scope { SCOPE_COLUMN, SCOPE_AXIS, SCOPE_FILE };

struct gathering {
    struct sample_plan *plan;
    const struct model *model;
    const wd_atomic *type; /* that is being read */
    struct table names;
    bytes *problem;
};

static PRINTF(2, 3) bool refuse(const struct gathering *gathering, const char *format, ...) {
    bytes_printf(gathering->problem, "the type %s: ", gathering->type->name ? gathering->type->name : "atomic");
    va_list arguments;
    va_start(arguments, format);
    bytes_vprintf(gathering->problem, format, arguments);
    va_end(arguments);
    return false;
}

/* A name that is new gets the number `next`. */
static uint16_t number_of(struct gathering *gathering, enum name_scope scope, const char *name, size_t next) {
    const struct table_key key = table_name_key(scope, name, strlen(name));
    if (!table_get(&gathering->names, key))
        table_put(&gathering->names, key, next + 1);
    return (uint16_t)(table_get(&gathering->names, key) - 1);
}

/* The files of samples have such columns of their own. */
static bool is_reserved(const char *name) {
    return !name[0] || strcmp(name, "time") == 0 || strcmp(name, "model") == 0 || strcmp(name, "item") == 0;
}

static bool count_list(const struct gathering *gathering, const wd_observable *list, uint32_t *count) {
    for (*count = 0; list && list[*count].name; ++*count) {
        const char *name = list[*count].name;
        if (*count == WD_MAX_OBSERVABLES)
            return refuse(gathering, "it lists more than %d observables", WD_MAX_OBSERVABLES);
        if (is_reserved(name))
            return refuse(gathering, "an observable cannot be named \"%s\"", name);
        if ((unsigned)list[*count].fold > WD_MAX)
            return refuse(gathering, "the fold of its observable \"%s\" is not WD_SUM, WD_MEAN or WD_MAX", name);
        for (uint32_t earlier = 0; earlier < *count; earlier++)
            if (strcmp(list[earlier].name, name) == 0)
                return refuse(gathering, "it lists the observable \"%s\" twice", name);
    }
    return true;
}

static bool gather_columns(struct gathering *gathering, struct observables *own) {
    struct sample_plan *plan = gathering->plan;
    const wd_atomic *type = gathering->type;
    if (!count_list(gathering, type->observables, &own->count))
        return false;
    if ((own->count > 0) != (type->observe != NULL))
        return refuse(gathering, "it needs both observables and observe, or neither");
    if (type->observed_size > type->state_size || type->observed_offset > type->state_size - type->observed_size)
        return refuse(gathering, "its observed bytes lie outside its state");
    if (type->observables_change == WD_WITH_TIME)
        own->reading = READ_RESTLESS;
    else if (type->observed_size == 1 && !plan->each)
        own->reading = READ_COUNTED;
    for (uint32_t i = 0; i < own->count; i++) {
        const wd_observable *observable = &type->observables[i];
        own->columns[i] = number_of(gathering, SCOPE_COLUMN, observable->name, plan->columns.count);
        if (own->columns[i] == MOST_SAMPLE_COLUMNS)
            return refuse(gathering, "the model has more than %d names of observables", MOST_SAMPLE_COLUMNS);
        if (own->columns[i] == plan->columns.count)
            VECTOR_PUSH(plan->columns) = *observable;
        const wd_observable *column = &plan->columns.items[own->columns[i]];
        if (column->fold != observable->fold || column->is_rate != observable->is_rate)
            return refuse(gathering, "another type has the observable \"%s\" with another fold or is_rate",
                          column->name);
        /* A greatest value cannot be found from changes, and an atomic's own rate falls to 0 while it rests. */
        if (observable->fold == WD_MAX || (observable->is_rate && plan->each))
            own->reading = READ_RESTLESS;
    }
    return true;
}

static bool gather_axes(struct gathering *gathering, struct observables *own) {
    struct sample_plan *plan = gathering->plan;
    const wd_atomic *type = gathering->type;
    for (const char *const *axis = type->axes; axis && *axis; axis++) {
        if (!type->locate || own->axis_count == WD_MAX_OBSERVABLES || plan->axes.count == MOST_SAMPLE_COLUMNS)
            return refuse(gathering, "it may have up to %d axes, and they need locate", WD_MAX_OBSERVABLES);
        own->axes[own->axis_count] = number_of(gathering, SCOPE_AXIS, *axis, plan->axes.count);
        for (uint32_t earlier = 0; earlier < own->axis_count; earlier++)
            if (own->axes[earlier] == own->axes[own->axis_count])
                return refuse(gathering, "it lists the axis \"%s\" twice", *axis);
        if (own->axes[own->axis_count++] == plan->axes.count)
            VECTOR_PUSH(plan->axes) = *axis;
    }
    return true;
}

static bool have_same_columns(const struct sample_file *a, const struct sample_file *b) {
    bool are_same = a->column_count == b->column_count;
    for (uint32_t i = 0; are_same && i < a->column_count; i++)
        are_same =
            strcmp(a->columns[i].name, b->columns[i].name) == 0 && a->columns[i].is_rate == b->columns[i].is_rate;
    return are_same;
}

static bool gather_series(struct gathering *gathering, struct observables *own, const wd_series *series) {
    struct sample_plan *plan = gathering->plan;
    struct sample_file file = {series->file, .columns = series->columns};
    if (own->series_count == WD_MAX_OBSERVABLES || plan->files.count == MOST_SAMPLE_COLUMNS)
        return refuse(gathering, "it has more than %d series, or the model more than %d", WD_MAX_OBSERVABLES,
                      MOST_SAMPLE_COLUMNS);
    if (!count_list(gathering, series->columns, &file.column_count))
        return false;
    if (!file.name || !file.name[0] || file.name[0] == '.' || strchr(file.name, '/') || !series->observe ||
        file.column_count == 0)
        return refuse(gathering, "a series needs columns, observe, and a file's plain name with no folder");
    const uint16_t number = number_of(gathering, SCOPE_FILE, file.name, plan->files.count);
    if (number == plan->files.count)
        VECTOR_PUSH(plan->files) = file;
    own->series_files[own->series_count++] = number;
    return have_same_columns(&file, &plan->files.items[number]) ||
           refuse(gathering, "its series %s has other columns than another file of that name", file.name);
}

static bool gather_kind(struct gathering *gathering, const struct atomic_kind *kind) {
    struct observables *own = &gathering->plan->kinds[kind->number];
    gathering->type = kind->type;
    bool is_sound = gather_columns(gathering, own) && gather_axes(gathering, own);
    for (const wd_series *const *series = kind->type->series; is_sound && series && *series; series++)
        is_sound = gather_series(gathering, own, *series);
    return is_sound;
}

/* Axes are columns beside the observables of all types, in the file of each atomic's values. */
static bool check_axis_names(struct gathering *gathering, const wd_atomic *type) {
    gathering->type = type;
    for (const char *const *axis = type->axes; axis && *axis; axis++)
        if (is_reserved(*axis) || table_get(&gathering->names, table_name_key(SCOPE_COLUMN, *axis, strlen(*axis))))
            return refuse(gathering,
                          "its axis \"%s\" needs a name that no other column of " EACH_SAMPLES_FILE " can have", *axis);
    return true;
}

/* A file that no atomic can add a row to is left out. */
static void find_written_files(struct sample_plan *plan, const struct model *model) {
    struct sample_file *files = plan->files.items;
    size_t undecided = plan->files.count - FIRST_SERIES_FILE + (plan->each != NULL);
    struct cursor cursor = cursor_new(model);
    for (uint32_t place = 0; place < model->root->atomics && undecided > 0; place++) {
        const struct frame *parent = cursor_seek(&cursor, place);
        const struct atomic_kind *kind = parent->child.component->kind;
        const struct observables *own = &plan->kinds[kind->number];
        if (!files[FILE_OF_EACH].is_written && own->count > 0 && plan->each && place_set_has(plan->each, place)) {
            files[FILE_OF_EACH].is_written = true;
            undecided--;
        }
        for (uint32_t i = 0; i < own->series_count; i++) {
            struct sample_file *file = &files[own->series_files[i]];
            if (!file->is_written &&
                series_chooses(kind->type->series[i], kind->parameters, frame_child_index(parent))) {
                file->is_written = true;
                undecided--;
            }
        }
    }
    cursor_free(&cursor);
}

bool sample_plan_gather(struct sample_plan *plan, const struct model *model, bytes *problem) {
    struct gathering gathering = {plan, model, .problem = problem};
    plan->kinds = allocate_zeroed(model->kinds.count + 1, sizeof *plan->kinds);
    VECTOR_PUSH(plan->files) = (struct sample_file){SAMPLES_FILE, .is_written = true};
    VECTOR_PUSH(plan->files) = (struct sample_file){EACH_SAMPLES_FILE};
    for (size_t i = 0; i < plan->files.count; i++)
        number_of(&gathering, SCOPE_FILE, plan->files.items[i].name, i);
    bool is_sound = true;
    for (size_t i = 0; i < model->kinds.count && is_sound; i++)
        is_sound = gather_kind(&gathering, model->kinds.items[i]);
    for (size_t i = 0; i < model->kinds.count && is_sound && plan->each; i++)
        is_sound = check_axis_names(&gathering, model->kinds.items[i]->type);
    table_free(&gathering.names);
    if (is_sound)
        find_written_files(plan, model);
    return is_sound;
}

void sample_plan_free(struct sample_plan *plan) {
    free(plan->each);
    free(plan->columns.items);
    free((void *)plan->axes.items);
    free(plan->files.items);
    free(plan->kinds);
}
