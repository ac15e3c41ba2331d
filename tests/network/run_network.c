#include "network/run_network.h"

#include <stdlib.h>

const char *as_options(const char *arguments) {
    const char *options = "";
    for (const char *word = arguments; *word != '\0'; word += *word == ' ') {
        const int length = (int)strcspn(word, " ");
        options = text_format("%s %s '%.*s'", options, *word == '-' ? "" : "--set", length, word);
        word += length;
    }
    return options;
}

struct outcome run_network_on(int ranks, const char *arguments) {
    return run_program(ranks, "run network --json --out out%s", as_options(arguments));
}

double result_of(struct outcome outcome, const char *name) {
    return outcome_number(outcome, text_format("results.%s", name));
}

static const char *first_line(const char *path) {
    const char *text = file_read(path);
    cr_assert_not_null(text, "%s is missing", path);
    return text;
}

static const char *next_line(const char *line) {
    return strchr(line, '\n') + 1;
}

static double cell(const char *header, const char *line, const char *column) {
    cr_assert_neq(*line, '\0', "there is no such row");
    while (strncmp(header, column, strlen(column)) != 0 || strcspn(header, ",\n") != strlen(column)) {
        header += strcspn(header, ",\n");
        cr_assert_eq(*header++, ',', "there is no column %s", column);
        line = strchr(line, ',') + 1;
    }
    return *line == ',' || *line == '\n' ? NAN : strtod(line, NULL);
}

size_t csv_rows(const char *path) {
    size_t rows = 0;
    for (const char *line = next_line(first_line(path)); *line != '\0'; line = next_line(line))
        rows++;
    return rows;
}

double csv_number(const char *path, size_t row, const char *column) {
    const char *header = first_line(path);
    const char *line = next_line(header);
    for (; row > 0 && *line != '\0'; row--)
        line = next_line(line);
    return cell(header, line, column);
}

double csv_sum(const char *path, const char *column) {
    const char *header = first_line(path);
    double sum = 0;
    for (const char *line = next_line(header); *line != '\0'; line = next_line(line))
        sum += cell(header, line, column);
    return sum;
}

double link_figure(int from, int to, const char *column) {
    const char *header = first_line("out/links.csv");
    const char *line = strstr(header, text_format("\n%d,%d,", from, to));
    cr_assert_not_null(line, "there is no link from %d to %d", from, to);
    return cell(header, line + 1, column);
}
