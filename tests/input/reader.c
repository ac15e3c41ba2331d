/* The reader of input files, inside a loader. */
#include "model/model.h"
#include "support/program.h"

#include <warpdevs/input.h>

ProgramSuite(input);

struct reading {
    const char *path;
    char separator; /* or 0 for words */
};

/* Hands what it read back as the refusal, which also shows that one leaks nothing. */
static void *list_fields(wd_builder *builder, const void *argument, size_t *size) {
    const struct reading *reading = argument;
    wd_input input = wd_input_open(builder, reading->path);
    const char *seen = "";
    for (const char *word = NULL; !reading->separator && (word = wd_input_word(&input));)
        seen = text_format("%s%zu<%s>", seen, input.line, word);
    for (char *line = NULL; (line = wd_input_line(&input));) {
        char *fields[4];
        const size_t count = wd_input_split(&input, line, reading->separator, fields, 4);
        seen = text_format("%s%zu", seen, input.line);
        for (size_t i = 0; i < count; i++)
            seen = text_format("%s<%s>", seen, i < 4 ? fields[i] : "");
    }
    wd_refuse(builder, "%s", seen);
}

static wd_coupled *build(wd_builder *builder, const void *reading) {
    wd_load(builder, list_fields, reading, NULL);
    return NULL;
}

static const char *read_file(const char *path, char separator) {
    const wd_model definition = {.name = "reader", .build = build};
    bytes refusal = {0};
    model_build(&(struct model_request){&definition, .argument = &(struct reading){path, separator}, .loads = true},
                &refusal);
    const char *text = text_format("%s", bytes_text(&refusal));
    bytes_free(&refusal);
    return text;
}

static const char *read_text(const char *text, char separator) {
    file_write("in", text);
    return read_file("in", separator);
}

Test(input, line_ends_and_blanks) {
    static const char *const forms[] = {"a,b\n\nc\n", "a,b\r\n\r\nc\r\n", "a,b\r\rc",
                                        "\xEF\xBB\xBF a\t, b \n \t\nc\n\n"};
    for (size_t i = 0; i < 4; i++)
        cr_assert_str_eq(read_text(forms[i], ','), "1<a><b>3<c>");
    cr_assert_str_eq(read_text("", ','), "");
}

Test(input, fields_and_words) {
    cr_assert_str_eq(read_text("\"a,\"\"b \" ,,\"\",\n1,2,3,4,5", ','), "1<a,\"b ><><><>2<1><2><3><4><>");
    cr_assert_str_eq(read_text("a \t\tb", '\t'), "1<a><><b>");
    cr_assert_str_eq(read_text(" a \t b ", ' '), "1<a><b>");
    cr_assert_str_eq(read_text("a  b\n\n c\n", 0), "1<a>1<b>3<c>");
    cr_assert_str_eq(read_text("a\n\"b", ','), "in:2: a quote is not closed");
    cr_assert_str_eq(read_text("\"a\"b", ','), "in:1: text follows the closing quote of \"a\"");
}

Test(input, compressed_files_and_archives) {
    file_write("in", "a,b\r\n");
    file_write("other", "c\n");
    cr_assert_eq(run_shell("gzip -k in && tar czf one.tgz in && tar cf two.tar in other").status, 0);
    cr_assert_str_eq(read_file("in.gz", ','), "1<a><b>");
    cr_assert_str_eq(read_file("one.tgz", ','), "1<a><b>");
    cr_assert(strstr(read_file("two.tar", ','), "two.tar: cannot read it: it is an archive of several files"));
    cr_assert_eq(run_shell("seq 100000 | gzip | head -c 100000 >cut.gz").status, 0);
    cr_assert(strstr(read_file("cut.gz", ','), "cut.gz: cannot read it: "));
}

Test(input, what_is_not_text_is_named) {
    cr_assert_eq(
        run_shell("printf '\\377\\376a\\0' >marked; printf 'a\\0b\\0' >unmarked; printf 'a\\0bc' >binary").status, 0);
    cr_assert_str_eq(read_file("marked", ','), "marked: it is UTF-16 text; save it as UTF-8");
    cr_assert_str_eq(read_file("unmarked", ','), "unmarked: it is UTF-16 text; save it as UTF-8");
    cr_assert(strstr(read_file("binary", ','), "binary: byte 2 is zero"));
    cr_assert_str_eq(read_file("absent", ','), "absent: No such file or directory");
    cr_assert_str_eq(read_file(".", ','), ".: it is a folder, not a file");
}
