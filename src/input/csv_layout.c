/* Finds a table's header and separator, and where its columns are. */
#include "input/csv.h"

#include <ctype.h>

enum { MOST_TITLE_LINES = 1000 };

static const char SEPARATORS[] = ",;\t|";

static bool is_optional(const char *column) {
    return column[0] != '\0' && column[strlen(column) - 1] == '?';
}

static int name_length(const char *column) {
    return (int)strlen(column) - is_optional(column);
}

/* The opening bracket of the unit in a heading such as "start (ms)" or "size [kB]". NULL if it has none. */
static const char *find_unit(const char *heading) {
    const char *opening = strpbrk(heading, "([");
    const char *closing = opening ? strchr(opening, *opening == '(' ? ')' : ']') : NULL;
    return closing && *after_blanks(closing + 1) == '\0' ? opening : NULL;
}

static const char *copy_unit(wd_builder *builder, const char *heading) {
    const char *opening = find_unit(heading);
    return opening ? wd_format(builder, "%.*s", (int)strcspn(opening + 1, ")]"), opening + 1) : NULL;
}

/* A heading such as "Arrival rate" names arrival_rate. */
static bool is_named(const char *cell, const char *column) {
    const int length = name_length(column);
    for (int i = 0; i < length; i++)
        if (tolower((unsigned char)cell[i]) != tolower((unsigned char)column[i]) &&
            !(column[i] == '_' && (cell[i] == ' ' || cell[i] == '-')))
            return false;
    const char *rest = after_blanks(cell + length);
    return *rest == '\0' || rest == find_unit(rest);
}

static bool is_named_exactly(const char *cell, const char *column) {
    return strncmp(cell, column, (size_t)name_length(column)) == 0 && is_named(cell, column);
}

/* Of two columns such as n and N, each takes only its own heading. */
static bool is_heading_of(const char *cell, const char *const *columns, size_t column) {
    if (!is_named(cell, columns[column]))
        return false;
    for (size_t other = 0; columns[other]; other++)
        if (is_named_exactly(cell, columns[other]))
            return is_named_exactly(cell, columns[column]);
    return true;
}

/* The first from `from` on. */
static size_t find_column(const struct row *row, const char *const *columns, size_t column, size_t from) {
    for (size_t position = from; position < row->width; position++)
        if (is_heading_of(after_blanks(row_cell(row, position)), columns, column))
            return position;
    return NO_POSITION;
}

/* A word that strtod takes for a number, such as NaN, counts as one. So does a mistake in place of one. */
static bool starts_like_value(const char *text) {
    text = after_blanks(text);
    text += *text == '"';
    char *rest = NULL;
    (void)strtod(text, &rest);
    if (isalpha((unsigned char)*text))
        return (rest != text && !isalpha((unsigned char)*rest)) || strncmp(text, "never", strlen("never")) == 0;
    return isdigit((unsigned char)*text) ||
           (*text != '\0' && strchr("+-.", *text) && isdigit((unsigned char)text[1])) ||
           (*text == '#' && !input_starts_comment(text));
}

static bool is_comment(const char *line) {
    return input_starts_comment(after_blanks(line));
}

static bool is_empty(const char *line) {
    line += strspn(line, " \t,;|\"");
    return *line == '\n' || *line == '\0';
}

static void pass_line(struct csv_place *place) {
    *place = (struct csv_place){next_line(place->text), place->line + 1};
}

static struct csv_place skip_to_content(struct csv_place place) {
    while (*place.text != '\0' && (is_empty(place.text) || is_comment(place.text)))
        pass_line(&place);
    return place;
}

/* A line, read as the header with one separator. */
struct candidate {
    struct csv_place place;
    char separator;
    size_t found, cells;
    bool is_complete;
};

static struct candidate try_header(wd_csv *csv, const char *const *columns, struct csv_place place, char separator) {
    struct candidate candidate = {place, separator, .is_complete = true};
    row_read(csv->input->builder, &csv->header, place.text, separator, false);
    for (size_t column = 0; columns[column]; column++) {
        const bool is_found = find_column(&csv->header, columns, column, 0) != NO_POSITION;
        candidate.found += is_found;
        candidate.is_complete &= is_found || is_optional(columns[column]);
    }
    candidate.is_complete &= candidate.found > 0;
    candidate.cells = csv->header.count;
    return candidate;
}

/* Prose can hold a column's name too, so a header in a comment or between blanks must match the row below it. */
static bool fits_first_row(wd_csv *csv, const struct candidate *candidate) {
    const struct csv_place first = skip_to_content((struct csv_place){csv->header.next});
    row_read(csv->input->builder, &csv->row, first.text, candidate->separator, false);
    return csv->row.count == candidate->cells && csv->row.width > 0;
}

/* Where a header is looked for, in this order. */
enum search { AMONG_ROWS, BETWEEN_BLANKS, IN_COMMENTS, SEARCHES };

static struct candidate try_line(wd_csv *csv, const char *const *columns, struct csv_place place, enum search search) {
    static const char *const separators[SEARCHES] = {SEPARATORS, " ", ",;\t| "};
    struct candidate best = {0};
    /* In "#,src,dst" the # names a column, and in "# src,dst" it does not. */
    if (search == IN_COMMENTS) {
        const char *after_mark = after_blanks(place.text) + 1;
        if (*after_mark == '\0' || !strchr(SEPARATORS, *after_mark))
            place.text = after_mark;
    }
    for (const char *separator = separators[search]; *separator != '\0'; separator++) {
        const struct candidate candidate = try_header(csv, columns, place, *separator);
        if (search != AMONG_ROWS && !(candidate.is_complete && fits_first_row(csv, &candidate)))
            continue;
        if (candidate.found > best.found || (candidate.found == best.found && candidate.cells > best.cells))
            best = candidate;
    }
    return best;
}

/* The first line that names every required column, or else the one that names the most. */
static struct candidate find_header(wd_csv *csv, const char *const *columns) {
    struct candidate best = {0};
    for (enum search search = AMONG_ROWS; search < SEARCHES; search++) {
        struct csv_place place = csv->first;
        for (size_t titles = 0; *place.text != '\0' && titles <= MOST_TITLE_LINES; pass_line(&place)) {
            titles += is_comment(place.text) ? search == IN_COMMENTS : !is_empty(place.text);
            if (is_comment(place.text) != (search == IN_COMMENTS))
                continue;
            const struct candidate candidate = try_line(csv, columns, place, search);
            if (candidate.is_complete)
                return candidate;
            if (candidate.found > best.found)
                best = candidate;
        }
    }
    return best;
}

static const char *list_required(wd_builder *builder, const char *const *columns) {
    const char *list = "";
    for (; *columns; columns++)
        if (!is_optional(*columns))
            list = wd_format(builder, "%s%s%s", list, *list ? "," : "", *columns);
    return list;
}

static void place_columns(wd_csv *csv, const char *const *columns) {
    for (size_t column = 0; columns[column]; column++) {
        const size_t position = find_column(&csv->header, columns, column, 0);
        const bool is_absent = position == NO_POSITION;
        const bool is_repeated = !is_absent && find_column(&csv->header, columns, column, position + 1) != NO_POSITION;
        if (is_repeated)
            wd_reader_refuse(csv->input, "the header has more than one column \"%.*s\"", name_length(columns[column]),
                             columns[column]);
        if (is_absent && !is_optional(columns[column]))
            wd_reader_refuse(csv->input, "the header has no column \"%s\"; it needs %s", columns[column],
                             list_required(csv->input->builder, columns));
        csv->positions[column] = position;
        csv->units[column] = copy_unit(csv->input->builder, row_cell(&csv->header, position));
        if (!is_optional(columns[column]))
            csv->least_width = MAX(csv->least_width, position + 1);
    }
}

/* Which marks the lines that start with a number hold, outside quotes and comments. */
struct marks {
    bool semicolon, bar, tab, comma, comma_between_digits;
};

static struct marks find_marks(const char *text) {
    struct marks marks = {0};
    for (; *text != '\0'; text = next_line(text)) {
        if (!starts_like_value(text))
            continue;
        bool is_quoted = false;
        for (const char *at = after_blanks(text); *at != '\n' && *at != '\0' && *at != '#'; at++) {
            is_quoted ^= *at == '"';
            if (is_quoted || at == text)
                continue;
            marks.semicolon |= *at == ';';
            marks.bar |= *at == '|';
            marks.tab |= *at == '\t' && at[-1] != ',' && isdigit((unsigned char)at[1]);
            marks.comma |= *at == ',';
            marks.comma_between_digits |= *at == ',' && isdigit((unsigned char)at[-1]) && isdigit((unsigned char)at[1]);
        }
    }
    return marks;
}

/* With no header to show it. A comma beside any other separator is a decimal one. */
static char separator_of_numbers(struct marks marks) {
    if (marks.semicolon)
        return ';';
    if (marks.bar)
        return '|';
    return marks.comma && !marks.tab ? ',' : ' ';
}

/* Under a heading of one cell, a comma between digits cannot be a separator. Without a heading it may be. */
static char separator_of_single_column(const char *rows, bool has_heading) {
    const struct marks marks = find_marks(rows);
    return marks.semicolon || (has_heading && marks.comma_between_digits) ? ';' : ',';
}

static void adopt_header(wd_csv *csv, const char *const *columns, const struct candidate *header) {
    csv->separator = header->separator;
    csv->first = header->place;
    csv->input->line = header->place.line;
    csv_read_row(csv, &csv->first, &csv->header);
    if (csv->header.fault.fault)
        field_refuse(csv->input, &csv->header.fault);
    if (csv->header.count > MOST_COLUMNS)
        wd_reader_refuse(csv->input, "the limit is %d columns", MOST_COLUMNS);
    csv->width = csv->header.width;
    place_columns(csv, columns);
    if (csv->header.count == 1)
        csv->separator = separator_of_single_column(csv->first.text, true);
}

/* One value on each line, under at most one heading of any name. More headings could be values that went wrong. */
static void adopt_single_column(wd_csv *csv, const char *name) {
    csv->header.width = 0;
    csv->width = csv->least_width = 1;
    csv->first = skip_to_content(csv->first);
    const bool has_heading = *csv->first.text != '\0' && !starts_like_value(csv->first.text);
    if (has_heading) {
        csv->input->line = csv->first.line;
        for (const char *separator = SEPARATORS; *separator != '\0'; separator++) {
            row_read(csv->input->builder, &csv->row, csv->first.text, *separator, false);
            if (csv->row.width > 1 || csv->input->other_format)
                wd_reader_refuse(csv->input, "no column is named %s", name);
        }
        csv->units[0] = copy_unit(csv->input->builder, row_cell(&csv->row, 0));
        pass_line(&csv->first);
    }
    csv->separator = separator_of_single_column(csv->first.text, has_heading);
}

static wd_csv *csv_new(wd_reader *input) {
    wd_csv *csv = wd_scratch(input->builder, NULL, 1, sizeof *csv);
    csv->input = input;
    csv->first = (struct csv_place){input->unread ? input->unread : "", input->line + 1};
    csv->width = MOST_COLUMNS;
    return csv;
}

wd_csv *wd_csv_open(wd_reader *input, const char *const *columns) {
    wd_csv *csv = csv_new(input);
    while (columns[csv->column_count])
        csv->column_count++;
    csv->positions = wd_scratch(input->builder, NULL, csv->column_count, sizeof *csv->positions);
    csv->units = wd_scratch(input->builder, NULL, csv->column_count, sizeof *csv->units);
    const struct candidate header = find_header(csv, columns);
    if (header.found > 0) {
        adopt_header(csv, columns, &header);
    } else if (csv->column_count == 1) {
        adopt_single_column(csv, columns[0]);
    } else {
        input->line = csv->first.line;
        const char *required = list_required(input->builder, columns);
        wd_reader_refuse(input, "the CSV header %s%sis missing", required, *required ? " " : "");
    }
    csv->next = csv->first;
    return csv;
}

wd_csv *wd_csv_open_plain(wd_reader *input) {
    wd_csv *csv = csv_new(input);
    csv->separator = separator_of_numbers(find_marks(csv->first.text));
    csv->next = csv->first;
    return csv;
}
