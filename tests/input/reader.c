/* Files, lines and words. */
#include "input/reading.h"

#include <string.h>

ProgramSuite(input);

/* The argument is the separator, or 0 for words. */
static const char *list_fields(wd_reader *input, const void *argument) {
    const char separator = *(const char *)argument;
    const char *seen = "";
    for (const char *word = NULL; !separator && (word = wd_reader_word(input));)
        seen = text_format("%s%zu<%s>", seen, input->line, word);
    for (char *line = NULL; (line = wd_reader_line(input));) {
        char *fields[4];
        const size_t count = wd_reader_split(input, line, separator, fields, 4);
        seen = text_format("%s%zu", seen, input->line);
        for (size_t i = 0; i < count; i++)
            seen = text_format("%s<%s>", seen, i < 4 ? fields[i] : "");
    }
    return seen;
}

static const char *read_file(const char *path, char separator) {
    return describe_file(path, list_fields, &separator);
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
    cr_assert_str_eq(read_text("a  b # c\n# d\n c\n", 0), "1<a>1<b>3<c>");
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

/* The shell command writes the file, and this flips a bit so many bytes before its end. */
static void assert_damage_is_found(const char *command, int from_end) {
    const char *flip = "import sys; b = bytearray(open('f', 'rb').read()); b[-int(sys.argv[1])] ^= 1; "
                       "open('f', 'wb').write(b)";
    cr_assert_eq(run_shell("rm -f f; %s", command).status, 0);
    cr_assert_str_eq(read_file("f", ','), "1<a><b>", "%s", command);
    cr_assert_eq(run_shell("python3 -c \"%s\" %d", flip, from_end).status, 0);
    cr_assert_str_eq(read_file("f", ','), "f: cannot read it: it is damaged or cut short", "%s", command);
}

Test(input, damage_is_refused) {
    file_write("in", "a,b\n");
    assert_damage_is_found("gzip <in >f", 8); /* the checksum */
    assert_damage_is_found("gzip <in >f", 4); /* the length */
    assert_damage_is_found("tar czf f in", 8);
    assert_damage_is_found("(printf a, | gzip; echo b | gzip) >f", 22); /* the second part's signature */
    assert_damage_is_found(
        "python3 -c 'import lzma, tarfile; t = tarfile.open(\"f\", \"w:xz\"); t.add(\"in\"); t.close()'", 28);
    assert_damage_is_found(
        "python3 -c 'import bz2; open(\"f\", \"wb\").write(bz2.compress(b\"a,b\") + bz2.compress(b\"\"))'", 14);
}

Test(input, a_zip_may_hold_the_attributes_that_macos_adds) {
    file_write("in", "a,b\n");
    cr_assert_eq(run_shell("mkdir __MACOSX xl && echo x >__MACOSX/._in && echo x >xl/workbook.xml && "
                           "python3 -m zipfile -c mac.zip in __MACOSX && python3 -m zipfile -c book.xlsx xl")
                     .status,
                 0);
    cr_assert_str_eq(read_file("mac.zip", ','), "1<a><b>");
    cr_assert_str_eq(read_file("book.xlsx", ','),
                     "book.xlsx: cannot read it: it is a spreadsheet's workbook; save the sheet as CSV");
    cr_assert(strstr(read_text("PAR1\x15\x04", ','), "in: it is a Parquet file, which is not read"));
}

Test(input, the_documented_loader_compiles_beside_every_other_header) {
    const struct outcome outcome =
        run_shell("cd '" PROJECT_DIR
                  "/include' && (ls warpdevs/*.h | sed 's/.*/#include <&>/'; sed -n '/^```c$/,/^```$/{/^```/!p}' "
                  "../docs/input-files.md; echo 'wd_loader *const loader = load_orders;') | cc -fsyntax-only -Wall "
                  "-Werror -I. -xc -");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
}
