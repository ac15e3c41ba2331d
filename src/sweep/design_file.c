/* Reads a design file: a table with a column for each varied name, and a row for each point. Its values are rewritten
 * plainly, so that the sweep's files do not depend on how a spreadsheet has saved them. */
#include "base/fraction.h"
#include "input/csv.h"
#include "sweep/design.h"

#include <ctype.h>
#include <strings.h>

struct design_file {
    const struct drafting *drafting;
    wd_reader input;
    wd_csv *csv;
    const char **names; /* of the columns that it could have */
    size_t name_count;
};

static const char *place_of(const struct design_file *file) {
    return wd_format(file->input.builder, "%s:%zu", file->input.path, file->input.line);
}

static const char *own_name(const struct design_file *file, size_t column) {
    return builder_copy_text(file->input.builder, file->names[column], strlen(file->names[column]) - strlen("?"));
}

static void list_names(struct design_file *file) {
    wd_builder *builder = file->input.builder;
    const wd_field *fields = builder->model->definition->parameters;
    size_t count = 0;
    while (fields && fields[count].name)
        count++;
    file->names = wd_alloc(builder, count + 3, sizeof *file->names);
    for (size_t i = 0; i < count; i++)
        file->names[file->name_count++] = wd_format(builder, "%s?", fields[i].name);
    /* A seed is refused later, with advice. */
    for (const char *const *name = WD_NAMES(UNTIL_NAME, "seed"); *name; name++)
        if (!model_find_parameter(builder->model, *name))
            file->names[file->name_count++] = wd_format(builder, "%s?", *name);
    file->input.formats = "A design's header names the parameters to vary; describe lists them";
}

/* Any other heading may be a parameter's name with a typing mistake. */
static bool is_label(const char *heading) {
    static const char *const labels[] = {"",      "#",       "id",       "no",       "no.",     "row",        "run",
                                         "index", "point",   "case",     "scenario", "name",    "label",      "note",
                                         "notes", "comment", "comments", "remark",   "remarks", "description"};
    for (size_t i = 0; i < LENGTH(labels); i++)
        if (strcasecmp(heading, labels[i]) == 0)
            return true;
    return heading[0] == '#';
}

static size_t column_at(const struct design_file *file, size_t position) {
    for (size_t column = 0; column < file->name_count; column++)
        if (file->csv->positions[column] == position)
            return column;
    return NO_POSITION;
}

struct design_column {
    size_t number; /* among the file's names */
    const wd_field *field;
};

/* Returns how many it has stored. */
static size_t add_columns(const struct design_file *file, struct design_column *columns) {
    size_t count = 0;
    design_begin_axis(file->drafting);
    for (size_t position = 0; position < file->csv->header.width; position++) {
        const char *heading = row_cell(&file->csv->header, position);
        const size_t column = column_at(file, position);
        if (column == NO_POSITION && is_label(heading))
            continue;
        if (column == NO_POSITION)
            wd_reader_refuse(&file->input,
                             "the column \"%.40s\" is no parameter; to have it skipped, start its heading with #",
                             heading);
        columns[count++] =
            (struct design_column){column, design_add_column(file->drafting, place_of(file), own_name(file, column))};
    }
    return count;
}

static const char *read_choice(const wd_field *field, const char *cell) {
    const char *alike = cell;
    for (const char *const *choice = field->choices; choice && *choice; choice++) {
        if (strcmp(*choice, cell) == 0)
            return cell;
        if (strcasecmp(*choice, cell) == 0)
            alike = *choice;
    }
    return alike;
}

static bool takes_unit(const wd_builder *builder, const wd_field *field) {
    return field->kind == WD_TIME ? builder->model->scale.in_seconds : field->kind == WD_TEXT || field->unit;
}

/* Whether a lone 1.500 is too likely to mean 1500 to be read as 1.5. Where semicolons part the cells, a point is as a
 * rule no decimal mark. */
static bool may_group_thousands(const struct design_file *file, struct design_column column) {
    const wd_field *field = column.field;
    const bool is_between_semicolons = file->csv->separator == ';' && file->csv->width > 1;
    return field->kind == WD_INTEGER || (field->unit && strcmp(field->unit, "B") == 0) ||
           (is_between_semicolons && strchr(wd_csv_text(file->csv, column.number), '.'));
}

static const char *read_number(const struct design_file *file, struct design_column column) {
    wd_builder *builder = file->input.builder;
    const wd_field *field = column.field;
    const char *heading_unit = file->csv->units[column.number];
    const bool is_in_percent = heading_unit && strcmp(heading_unit, "%") == 0;
    const char *plain = csv_number_text(file->csv, column.number, field->name, may_group_thousands(file, column),
                                        is_in_percent || takes_unit(builder, field));
    struct fraction number;
    const char *unit = fraction_parse(plain, &number);
    if (!unit)
        return strcasecmp(plain, "never") == 0 ? "never" : plain;
    unit = after_blanks(unit);
    if (isdigit((unsigned char)*unit) || *unit == '.' || *unit == ',')
        return plain;
    if (strcmp(unit, "%") == 0 && field->kind == WD_REAL && !field->unit) {
        number = fraction_divide(number, fraction_of_integer(100));
        unit = "";
    }
    builder->scratch.count = 0;
    fraction_print(number, &builder->scratch);
    bytes_append_text(&builder->scratch, unit);
    return builder_copy_text(builder, builder->scratch.items, builder->scratch.count);
}

static const char *read_cell(const struct design_file *file, struct design_column column) {
    const char *cell = wd_csv_text(file->csv, column.number);
    if (*after_blanks(cell) == '\0')
        wd_reader_refuse(&file->input, "%s is missing; every row needs each value", column.field->name);
    if (column.field->kind == WD_CHOICE)
        return read_choice(column.field, cell);
    const bool is_quantity = file->csv->units[column.number] && isdigit((unsigned char)*cell);
    return column.field->kind == WD_TEXT && !is_quantity ? cell : read_number(file, column);
}

/* Rows are far quicker to count than to check, so a table that is too long is refused first. */
static void require_room_for_rows(const struct design_file *file) {
    const struct drafting *drafting = file->drafting;
    wd_reader input = file->input;
    wd_csv csv = *file->csv;
    csv.input = &input;
    csv.row = (struct row){0};
    bytes *notices = &drafting->builder->model->notices;
    const size_t known_notices = notices->count;
    for (size_t rows = 1; wd_csv_next(&csv); rows++)
        design_require_room(drafting, (double)rows);
    notices->count = known_notices;
}

void design_add_file(const struct drafting *drafting, const char *path) {
    wd_builder *builder = drafting->builder;
    /* The path is the command's, so it is not relative to a model file. */
    const char *model_file = builder->model_file;
    builder->model_file = NULL;
    struct design_file file = {drafting, wd_reader_open(builder, path)};
    builder->model_file = model_file;
    list_names(&file);
    file.csv = wd_csv_open(&file.input, file.names);
    file.input.formats = NULL;
    struct design_column *columns = wd_alloc(builder, file.csv->header.width, sizeof *columns);
    const size_t count = add_columns(&file, columns);
    require_room_for_rows(&file);
    while (wd_csv_next(file.csv)) {
        const char *place = place_of(&file);
        for (size_t i = 0; i < count; i++) {
            const char *value = read_cell(&file, columns[i]);
            design_check_value(drafting, place, columns[i].field, value);
            design_add_cell(drafting, value, strlen(value));
        }
    }
    if (VECTOR_LAST(drafting->design->axes).rows == 0)
        wd_reader_refuse(&file.input, "it has no rows below its header");
}
