/* Parameters, arrays and indexed couplings in model files. */
#include "support/model_text.h"
#include "sweep/table.h"

#include <string.h>

ProgramSuite(model_file_parameters);

static const char ring[] =
    "{'parameters': {'n': {'default': 3, 'kind': 'integer', 'min': 1, 'help': 'stations'}, 'hold': 0.1, 'loss': 0,\n"
    "   'first': {'default': 'Holder', 'choices': ['Holder', 'Station']}},\n"
    " 'root': 'Ring', 'until': '${10 * hold}', 'types': {\n"
    " 'Holder': {'outputs': ['out'], 'initial': 'Full', 'states': {'Full': {'ta': 0, 'emit': ['out'], 'next': 'Done'}, "
    "'Done': {}}},\n"
    " 'Station': {'inputs': ['in'], 'outputs': ['out'], 'initial': 'Idle', 'states': {'Idle': {'on': {'in': 'Busy'}},\n"
    "   'Busy': {'ta': '$hold', 'choose': [{'p': '${1 - loss}', 'emit': ['out'], 'next': 'Idle'}, {'p': '$loss', "
    "'next': 'Idle'}]}}},\n"
    " 'Ring': {'components': {'start': '$first', 'station': {'type': 'Station', 'count': '$n'}},\n"
    "   'couplings': [{'from': 'start.out', 'to': 'station[0].in'}, {'from': 'station[i].out', 'to': "
    "'station[i+1].in'},\n"
    "                 {'from': 'station[${n - 1}].out', 'to': 'station[0].in', 'delay': '${hold * 2}'}]}}}\n";

static const char *receipts(const char *options) {
    succeeded(run_program(1, "run m.json --trace t.csv %s", options));
    return run_shell("grep ,ext, t.csv | cut -d, -f1,2 | tr '\\n' ' '").out;
}

Test(model_file_parameters, defaults_and_settings_shape_the_model) {
    model_text_write("m.json", ring);
    cr_assert_str_eq(receipts(""),
                     "0,station[0] 0.1,station[1] 0.2,station[2] 0.5,station[0] 0.6,station[1] 0.7,station[2] ");
    cr_assert_str_eq(receipts("--set n=1 --set hold=2"), "0,station[0] 6,station[0] 12,station[0] 18,station[0] ");
    cr_assert_str_eq(receipts("--set loss=1"), "0,station[0] ");
    cr_assert_str_eq(receipts("--set first=Station"), "");
    cr_assert(strstr(run_program(1, "describe m.json").out, "  n            3            stations\n"));
    assert_same_result(run_program(1, "run m.json --set n=9 --set loss=0.01 --until 99 --json"),
                       run_program(2, "run m.json --set n=9 --set loss=0.01 --until 99 --partition scatter --json"));
}

Test(model_file_parameters, the_json_has_every_parameter_and_the_version) {
    model_text_write("m.json", ring);
    const struct outcome file = run_program(1, "run m.json --set hold=0.25 --json");
    cr_assert(strstr(file.out, "\"parameters\": {\"n\": 3, \"hold\": 0.25, \"loss\": 0, \"first\": \"Holder\"}"), "%s",
              file.out);
    cr_assert_str_eq(text_format("warpdevs %s\n", outcome_text(file, "version")), run_program(1, "--version").out);
    const struct outcome built_in = run_program(1, "run bgp --set topology=synthetic:9 --set mrai=5ms --json");
    cr_assert(strstr(built_in.out,
                     "{\"topology\": \"synthetic:9\", \"origin\": null, \"mrai\": 0.005, \"withdraw_at\": null,"),
              "%s", built_in.out);
}

Test(model_file_parameters, a_file_can_be_the_same_model_as_one_in_c) {
    model_text_write(
        "m.json",
        "{'parameters': {'rate': 0.5, 'stages': 1, 'lines': 1}, 'root': 'Queueing', 'types': {"
        "'Tandem': {'inputs': ['in'], 'outputs': ['out'], 'components': {'stage': {'type': 'Queue', 'count': "
        "'$stages', 'set': {'service': 'exponential(1)'}}},"
        " 'couplings': [{'from': 'in', 'to': 'stage[0].in'}, {'from': 'stage[i].out', 'to': 'stage[i+1].in'}, {'from': "
        "'stage[${stages-1}].out', 'to': 'out'}]},"
        "'Line': {'components': {'generator': {'type': 'Generator', 'set': {'interval': 'exponential(${1/rate})'}}, "
        "'system': 'Tandem', 'transducer': 'Transducer'},"
        " 'couplings': [{'from': 'generator.out', 'to': 'system.in'}, {'from': 'system.out', 'to': 'transducer.in'}]},"
        "'Queueing': {'components': {'line': {'type': 'Line', 'count': '$lines'}}}}}");
    succeeded(run_program(1, "sweep m.json --vary rate=0.3,0.7 --set stages=3 --set lines=2 --until 200 --out file"));
    succeeded(
        run_program(1, "sweep queueing --vary arrival_rate=0.3,0.7 --set stages=3 --set lines=2 --until 200 --out c"));
    cr_assert_str_eq(table_column("file/runs.csv", "digest"), table_column("c/runs.csv", "digest"));
}

static const char *value_of(const char *parameters, const char *text) {
    model_text_write("m.json",
                     text_format("{%s 'root': 'A', 'types': {'A': {'initial': 'S', 'states': {'S': {'fail': '%s'}}}}}",
                                 parameters, text));
    return strrchr(run_program(1, "run m.json").err, ' ') + 1;
}

Test(model_file_parameters, arithmetic_is_exact_and_a_dollar_is_plain_without_parameters) {
    static const char *const cases[][2] = {{"${a+b}", "0.3"},
                                           {"${ -(a - b) * 10 / 4 + 2 * 3 }", "6.25"},
                                           {"${1/3*3}", "1"},
                                           {"${2/3}", "0.6666666666666666"},
                                           {"${9007199254740992+1}", "9007199254740993"},
                                           {"${1e30*1e30}", "1.0000000000000001e+60"},
                                           {"$t/${t}x$$a", "5ms/5msx$a"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        cr_assert_str_eq(value_of("'parameters': {'a': 0.1, 'b': 0.2, 't': '5ms'},", cases[i][0]),
                         text_format("%s\n", cases[i][1]));
    cr_assert_str_eq(value_of("", "$a$$${"), "$a$$${\n");
}

Test(model_file_parameters, a_select_rule_names_the_elements_of_an_array) {
    model_text_write(
        "m.json",
        "{'root': 'Top', 'until': 2, 'types': {'A': {'initial': 'S', 'states': {'S': {'ta': 1, 'next': 'S'}}},"
        "'Top': {'components': {'a': {'type': 'A', 'count': 2}, 'b': 'A'}, 'select_rules': ["
        "{'among': ['a[0]', 'a[1]', 'b'], 'pick': 'b'}, {'among': ['a[0]', 'a[1]'], 'pick': 'a[1]'}]}}}");
    succeeded(run_program(1, "run m.json --trace t.csv"));
    cr_assert_str_eq(table_column("t.csv", "model"), "b a[1] a[0]");
    succeeded(
        run_shell("sed 's/\"a.1.\"}/\"a[2]\"}/' m.json > past.json && sed 's/\"a.1.\"}/\"a\"}/' m.json > whole.json"));
    assert_fails(run_program(1, "run past.json"), 2, "\"a[2]\" is not an element of \"a\"");
    assert_fails(run_program(1, "run whole.json"), 2, "is an array; name one element");
}

Test(model_file_parameters, a_mistake_is_refused_with_its_place) {
    static const char *const mistakes[][3] = {
        {"$hold", "$hlod", "types.Station.states.Busy.ta: unknown parameter \"hlod\"; the parameters are n, hold"},
        {"${1 - loss}", "${1 - loss", "ends where one of + - * / } should be"},
        {"${1 - loss}", "${1 - * 2}", "has \"* 2}\" where a number or a parameter's name should be"},
        {"${1 - loss}", "${1 / loss}", "divides by zero"},
        {"${1 - loss}", "${1 - first}", "parameter first is \"Holder\", and arithmetic needs a plain number"},
        {"${1 - loss}", "$first", "choose[0].p: expected a number"},
        {"$n", "$5", "a second $"},
        {"$n", "${n / 2}", "station.count: \"1.5\" is not a whole number"},
        {"$n", "${-n}", "\"-3\" is negative"},
        {"$n", "1e12", "a model holds 0 to"},
        {"'hold':", "'2nd':", "parameters.2nd: a parameter's name is"},
        {"'default': 3, ", "", "parameters.n: the key \"default\" is missing"},
        {"'min': 1", "'max': 0", "parameter n: 3 is above the greatest value, 0\n"},
        {"'default': 3", "'default': 0", "parameter n: 0 is below the least value, 1"},
        {"integer", "whole", "is not a kind"},
        {"'loss': 0", "'loss': true", "expected a number or a string"}};
    for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
        model_text_write("m.json", text_replace(ring, mistakes[i][0], mistakes[i][1]));
        assert_fails(run_program(1, "run m.json"), 2, mistakes[i][2]);
    }
    model_text_write("m.json", ring);
    assert_fails(run_program(1, "run m.json --set m=1"), 2,
                 "m.json has no parameter \"m\"; it has n, hold, loss, first");
    assert_fails(run_program(1, "run m.json --set n=1.5"), 2, "is not a whole number");
    assert_fails(run_program(1, "run m.json --set first=Ring"), 2, "is not one of Holder, Station");
}

Test(model_file_parameters, an_integer_is_put_in_as_digits_however_it_was_typed) {
    static const char *const cases[][2] = {{"'1e1'", "a[10]\n"}, {"'3.0'", "a[3]\n"}, {"'007'", "a[007]\n"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const char *parameters = text_format("'parameters': {'n': {'default': %s, 'kind': 'integer'}},", cases[i][0]);
        cr_assert_str_eq(value_of(parameters, "a[$n]"), cases[i][1]);
    }
}
