#include "sweep/table.h"

#include <string.h>

static const char *cell_in(const char *line, size_t position) {
    for (; position > 0; position--) {
        line += strcspn(line, ",\n");
        if (*line++ != ',')
            return NULL;
    }
    return text_format("%.*s", (int)strcspn(line, line[0] == '"' ? "\n" : ",\n"), line);
}

/* NULL past the last row. */
static const char *find_cell(const char *table, size_t row, const char *heading) {
    cr_assert_not_null(table);
    size_t position = 0;
    for (const char *name = NULL; (name = cell_in(table, position)) && strcmp(name, heading) != 0;)
        position++;
    cr_assert(cell_in(table, position), "no column %s in %s", heading, table);
    const char *line = table;
    for (size_t passed = 0; passed <= row && *line != '\0'; passed++)
        line = strchr(line, '\n') + 1;
    return *line != '\0' ? cell_in(line, position) : NULL;
}

const char *table_column(const char *path, const char *heading) {
    const char *table = file_read(path);
    const char *column = "";
    const char *cell = NULL;
    for (size_t row = 0; (cell = find_cell(table, row, heading)); row++)
        column = text_format("%s%s%s", column, row > 0 ? " " : "", cell);
    return column;
}

const char *table_cell(const char *path, size_t row, const char *heading) {
    const char *cell = find_cell(file_read(path), row, heading);
    cr_assert(cell, "%s has no row %zu", path, row);
    return cell;
}

double table_number(const char *path, size_t row, const char *heading) {
    const char *cell = table_cell(path, row, heading);
    cr_assert_str_not_empty(cell);
    return strtod(cell, NULL);
}

struct outcome succeeded(struct outcome outcome) {
    cr_assert_eq(outcome.status, 0, "status %d: %s%s", outcome.status, outcome.out, outcome.err);
    return outcome;
}

void assert_same_folder(const char *expected, const char *actual) {
    succeeded(run_shell("diff -r '%s' '%s'", expected, actual));
}
