/* The one dialect of CSV. */
#include "base/bytes.h"
#include "base/hash.h"
#include "input/reading.h"

ProgramSuite(tables);

static const char *list_texts(wd_reader *input, const void *argument) {
    const char *const *columns = argument;
    const char *seen = "";
    for (wd_csv *table = wd_csv_open(input, columns); wd_csv_next(table);) {
        seen = text_format("%s%zu", seen, input->line);
        for (size_t column = 0; columns[column]; column++)
            seen = text_format("%s<%s>", seen, wd_csv_text(table, column));
    }
    return seen;
}

static const char *texts_of(const char *text, const char *const *columns) {
    file_write("in", text);
    return describe_file("in", list_texts, columns);
}

static const char *list_numbers(wd_reader *input, const void *argument) {
    const char *seen = "";
    for (wd_csv *table = wd_csv_open(input, WD_NAMES("size", "at")); wd_csv_next(table);) {
        const double size = wd_csv_amount(table, 0, "B", "size");
        seen = text_format("%s<%.10g %lld>", seen, size, (long long)wd_csv_time(table, 1, "at"));
    }
    return seen;
}

static void assert_numbers(const char *text, const char *expected) {
    file_write("in", text);
    const char *seen = describe_file("in", list_numbers, NULL);
    cr_assert(strncmp(seen, expected, strlen(expected)) == 0, "%s gave %s", text, seen);
}

Test(tables, the_header_is_found_whatever_surrounds_it) {
    static const char *const cases[][2] = {
        {"a,b\n1,2", "2<1><2>"},
        {"_id;B;A;2026\nx;2;1;y", "2<1><2>"},
        {"\"a\"\t\"b\"\n\t2", "2<><2>"},
        {"a | b\n1 | 2", "2<1><2>"},
        {"a   b\n1 \"2 3\"", "2<1><2 3>"},
        {"sep=;\nOf a, and more\n\n\"long\nnote\";a;b\n;1;2", "6<1><2>"},
        {"# a,b\n1,2", "2<1><2>"},
        {"#,a,b\n7,1,2", "2<1><2>"},
        {"# b,a\na,b\n1,2", "3<1><2>"},
        {"a,b\n1,2\na,b\n3,4", "2<1><2>4<3><4>"},
        {"a,c\n1,2", "in:1: the header has no column \"b\"; it needs a,b"},
        {"1,2", "in:1: the CSV header a,b is missing"},
        {"x a b\n1 2", "in:1: the CSV header a,b is missing"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++)
        cr_assert_str_eq(texts_of(cases[i][0], WD_NAMES("a", "b")), cases[i][1]);
    cr_assert_str_eq(texts_of("b,a\n1,2", WD_NAMES("a", "c?", "b?")), "2<2><><1>");
    cr_assert_str_eq(texts_of("Arrival time\n1\n2", WD_NAMES("time")), "2<1>3<2>");
}

Test(tables, quotes_hold_line_breaks_and_lines_are_still_counted) {
    const char *const *columns = WD_NAMES("a", "b");
    cr_assert_str_eq(texts_of("a,b\r\n\"x\r\n\r\n# y\",\"\"\"\"\r\n3,5\" disk", columns),
                     "2<x\n\n# y><\">5<3><5\" disk>");
    cr_assert_str_eq(texts_of("a,b\n1,\"x\n2,y", columns), "in:2: a quote is not closed");
    cr_assert(strstr(texts_of("a,b\n1,\"x\n2,\"y\"", columns), "in:2: text follows the closing quote of \"x\" on a"));
}

Test(tables, a_row_that_starts_with_a_hash_is_kept_if_that_is_a_label) {
    cr_assert_str_eq(texts_of("id,a\n#1,5\n# some, prose\n#off\n\"#2\",6\n#3,7", WD_NAMES("a")), "2<5>5<6>6<7>");
    cr_assert_str_eq(texts_of("a,b\n#1,5\n\"#2\",6\n#N/A,7\n# \"\n8,9", WD_NAMES("a", "b")),
                     "3<#2><6>4<#N/A><7>6<8><9>");
}

Test(tables, a_row_of_totals_is_refused) {
    cr_assert(strstr(texts_of("id,a\nx,5\nTotal,5", WD_NAMES("a")), "in:3: the row \"Total\" looks like a summary"));
}

Test(tables, numbers_are_read_as_the_table_writes_them) {
    assert_numbers("size,at\n\"1,234,567\",\"1,234.5\"", "<1234567 1234500>");
    assert_numbers("size;at\n1.234.567;1.234,5", "<1234567 1234500>");
    assert_numbers("size;at\n1'234;1,125\n2 500 kB;1,5e1", "<1234 1125><2500000 15000>");
    assert_numbers("size;at\n1.500;2.250\n7;0,5", "<1500 2250000><7 500>");
    assert_numbers("size,at\n\"1,500\",2.250\n7,0.5", "<1500 2250><7 500>");
    assert_numbers("Size [kB],At (ms)\n2,3\n4B,5s", "<2000 3><4 5000>");
    assert_numbers("size (bytes),at (seconds)\n2,3", "<2 3000>");
    assert_numbers("size,at (fortnights)\n2,3", "in:2: at: \"3fortnights\" is not a time");
    assert_numbers("size,at\n1.500,2", "in:2: size: \"1.500\" is ambiguous");
    assert_numbers("size,at\n\"1,500 kB\",2", "in:2: size: \"1,500 kB\" is ambiguous");
    assert_numbers("size;at\n1;0,5\n1;0.5\n1;1.250", "in:4: at: \"1.250\" is ambiguous");
    assert_numbers("size,at\n1,\"1,2,3\"", "in:2: at: \"1,2,3\" is not a time");
}

static uint64_t draw(uint64_t *state, uint64_t bound) {
    *state = hash_mix(*state, 1);
    return *state % bound;
}

/* Appends a cell of awkward characters to both, quoted in the file where a writer of CSV must or may. */
static void add_random_cell(uint64_t *state, char separator, bytes *file, bytes *expected) {
    static const char characters[] = "xy1 ,;|\t\"\n#";
    char cell[8] = {"xy\"#"[draw(state, 4)]};
    for (size_t i = 1, length = draw(state, sizeof cell); i < length; i++)
        cell[i] = characters[draw(state, strlen(characters))];
    bytes_printf(expected, "<%s>", cell);
    if (!strchr(cell, separator) && !strpbrk(cell, " \t\"\n#") && draw(state, 2)) {
        bytes_append_text(file, cell);
        return;
    }
    bytes_append_char(file, '"');
    for (const char *at = cell; *at != '\0'; at++)
        bytes_printf(file, "%c%s", *at, *at == '"' ? "\"" : "");
    bytes_append_char(file, '"');
}

Test(tables, whatever_is_written_as_csv_is_read_back) {
    for (uint64_t seed = 1; seed <= 200; seed++) {
        uint64_t state = seed;
        const char separator = ",;\t|"[draw(&state, 4)];
        bytes file = {0};
        bytes expected = {0};
        bytes_printf(&file, "a%cb%cc\n", separator, separator);
        for (uint64_t rows = 1 + draw(&state, 5); rows > 0; rows--) {
            size_t line = 1;
            for (size_t i = 0; i < file.count; i++)
                line += file.items[i] == '\n';
            bytes_printf(&expected, "%zu", line);
            for (int column = 0; column < 3; column++) {
                add_random_cell(&state, separator, &file, &expected);
                bytes_append_char(&file, (char)(column < 2 ? separator : '\n'));
            }
        }
        cr_assert_str_eq(texts_of(bytes_text(&file), WD_NAMES("a", "b", "c")), bytes_text(&expected), "%s", file.items);
        bytes_free(&file);
        bytes_free(&expected);
    }
}
