/* What a sound file means, however it was saved. */
#include "support/model_text.h"

#include <string.h>

ProgramSuite(model_file_reading);

static const char clock_file[] =
    "{'root': 'Clock', 'until': 2500, 'types': {'Clock': {'outputs': ['tick'],\n"
    " 'initial': 'On', 'states': {'On': {'ta': 1000, 'emit': ['tick'], 'next': 'On'}}}}}\n";
static const char clock_rows[] = "1000,Clock,out,tick,\n1000,Clock,int,,On\n2000,Clock,out,tick,\n2000,Clock,int,,On\n";

static const char *rows_of(const char *path) {
    const struct outcome outcome = run_program(1, "run %s --trace trace.csv", path);
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    return strchr(file_read("trace.csv"), '\n') + 1;
}

static const char *rows_of_text(const char *text) {
    model_text_write("m.json", text);
    return rows_of("m.json");
}

Test(model_file_reading, an_atomic_root_runs_under_its_own_name) {
    cr_assert_str_eq(rows_of_text(clock_file), clock_rows);
}

Test(model_file_reading, line_ends_and_a_byte_order_mark_change_nothing) {
    static const char *const savers[] = {"sed 's/$/\\r/'", "tr '\\n' '\\r'", "tr -d '\\n'", "sed 's/$/ \\t/'",
                                         "{ printf '\\357\\273\\277'; cat; }"};
    model_text_write("clean.json", clock_file);
    for (size_t i = 0; i < sizeof savers / sizeof *savers; i++) {
        cr_assert_eq(run_shell("%s <clean.json >saved.json", savers[i]).status, 0);
        cr_assert_str_eq(rows_of("saved.json"), clock_rows, "after %s", savers[i]);
    }
}

Test(model_file_reading, other_encodings_are_named) {
    static const char *const encodings[] = {"UTF-16", "UTF-16LE", "UTF-16BE"};
    model_text_write("clean.json", text_replace(clock_file, "['tick']", "['tick', 'caf\u00e9']"));
    for (size_t i = 0; i < sizeof encodings / sizeof *encodings; i++) {
        cr_assert_eq(run_shell("iconv -f UTF-8 -t %s clean.json >saved.json", encodings[i]).status, 0);
        assert_fails(run_program(1, "run saved.json"), 2, "saved.json: it is UTF-16 text; save it as UTF-8");
    }
    cr_assert_eq(run_shell("iconv -f UTF-8 -t LATIN1 clean.json >saved.json").status, 0);
    assert_fails(run_program(1, "run saved.json"), 2, "save the file as UTF-8");
}

Test(model_file_reading, a_time_can_be_spelled_in_any_way) {
    static const char *const spellings[] = {"1e3", "1E+3", "1000.0", "0.1e4", "'1000'", "'1e3'", "999.9999999995"};
    for (size_t i = 0; i < sizeof spellings / sizeof *spellings; i++)
        cr_assert_str_eq(rows_of_text(text_replace(clock_file, "1000", spellings[i])), clock_rows, "%s", spellings[i]);
}

Test(model_file_reading, numbers_keep_digits_that_a_double_would_lose) {
    const char *rows = rows_of_text("{'root': '-1 \\'2\\\\', 'types': {'-1 \\'2\\\\': {'initial': '3', 'states': {"
                                    "'3': {'ta': 9000000000.000000001, 'next': 'x'}, 'x': {}}}}}");
    cr_assert_str_eq(rows, "9000000000.000000001,\"'-1 \"\"2\\\",int,,x\n");
}

Test(model_file_reading, the_tick_decides_the_rounding_wherever_it_stands) {
    const char *rows =
        rows_of_text(text_replace(text_replace(clock_file, "1000", "1050"), "}}}}}", "}}}}, 'tick': 700}"));
    cr_assert_str_eq(rows, "1400,Clock,out,tick,\n1400,Clock,int,,On\n");
}

Test(model_file_reading, names_may_be_in_any_script) {
    const char *rows =
        rows_of_text("{'root': 'Gr\u00f6\u00dfe', 'types': {'Gr\\u00f6\\u00dfe': {'components': {'\u6642 v1.2': 'T'},"
                     " 'couplings': [{'from': '\u6642 v1.2.\u03b1', 'to': '\\u6642 v1.2.\u03b2'}]},"
                     " 'T': {'inputs': ['\u03b2'], 'outputs': ['\u03b1'], 'initial': 'a', 'states': {"
                     " 'a': {'ta': 1, 'emit': ['\u03b1'], 'next': '\u00e9,b'}, '\u00e9,b': {}}}}}");
    cr_assert_str_eq(rows, "1,\u6642 v1.2,out,\u03b1,\n1,\u6642 v1.2,int,,\"\u00e9,b\"\n"
                           "1,\u6642 v1.2,ext,\u03b2,\"\u00e9,b\"\n");
}

Test(model_file_reading, a_state_without_ta_is_passive_whatever_else_it_has) {
    cr_assert_str_empty(rows_of_text(text_replace(clock_file, "'ta': 1000, ", "")));
    cr_assert_str_empty(rows_of_text(text_replace(clock_file, "1000", "'never'")));
}

Test(model_file_reading, choices_follow_their_probabilities) {
    model_text_write("m.json", text_replace(clock_file, "1000, 'emit': ['tick'], 'next': 'On'",
                                            "0.25, 'choose': [{'p': 0, 'next': 'Off'}, {'p': 0.7, 'next': 'On'},"
                                            " {'p': 0.3, 'emit': ['tick'], 'next': 'On'}]}, 'Off': {"));
    int emitted = 0;
    for (const char *row = rows_of("m.json"); (row = strstr(row, ",out,")); row++)
        emitted++;
    /* Of 9,999 firings, with a standard deviation of 46. */
    cr_assert(emitted > 2800 && emitted < 3200, "%d", emitted);
}

Test(model_file_reading, a_failing_state_ends_the_run) {
    model_text_write("m.json", text_replace(clock_file, "'next': 'On'}", "'next': 'Bad'}, 'Bad': {'fail': '100%s'}"));
    assert_fails(run_program(1, "run m.json"), 1, "Clock at time 1000: 100%s");
}
