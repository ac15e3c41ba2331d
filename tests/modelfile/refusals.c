/* Each mistake is one edit of a sound file, and must be refused with the file's name and the place. */
#include "support/model_text.h"

#include <string.h>

ProgramSuite(model_file_refusals);

static const char sound[] =
    "{'root': 'Top', 'until': 10, 'types': {\n"
    " 'A': {'inputs': ['in'], 'outputs': ['out'], 'initial': 'Busy', 'states': {\n"
    "   'Busy': {'ta': 2, 'emit': ['out'], 'next': 'Toss', 'on': {'in': {'next': 'Toss', 'keep_timer': true}}},\n"
    "   'Toss': {'ta': 1, 'choose': [{'p': 0.25, 'next': 'Busy'}, {'p': 0.75, 'next': 'Idle'}]},\n"
    "   'Idle': {'on': {'in': 'Busy'}}}},\n"
    " 'Top': {'inputs': ['x'], 'outputs': ['y'], 'components': {'a': 'A', 'b': {'type': 'A'}},\n"
    "   'couplings': [{'from': 'a.out', 'to': 'b.in', 'delay': 0.5}, {'from': 'x', 'to': 'a.in'}],\n"
    "   'select': ['b', 'a'], 'select_rules': [{'among': ['a', 'b'], 'pick': 'a'}]}}}\n";

struct mistake {
    const char *old, *replacement, *message;
};

static void assert_refusals(const struct mistake *mistakes) {
    for (const struct mistake *mistake = mistakes; mistake->old; mistake++) {
        model_text_write("m.json", text_replace(sound, mistake->old, mistake->replacement));
        assert_fails(run_program(1, "run m.json"), 2, text_format("m.json: %s", mistake->message));
    }
}

#define ASSERT_REFUSALS(...) assert_refusals((const struct mistake[]){__VA_ARGS__, {0}})

Test(model_file_refusals, the_unedited_file_runs) {
    model_text_write("m.json", sound);
    cr_assert_eq(outcome_number(run_program(1, "run m.json --json"), "atomics"), 2);
}

Test(model_file_refusals, syntax_errors_and_duplicate_keys_give_the_line) {
    ASSERT_REFUSALS(
        {"'ta': 1,", "'ta': 1,,", "line 4, column 21: "},
        {"'ta': 1,", "'ta': 1, 'ta': 2,", "line 4, column 25: duplicate object key"},
        {"'Idle': {", "// rest\n'Idle': {",
         "line 5, column 4: string or '}' expected near '/'; JSON allows no comments"},
        {"['b', 'a']", "['b', 'a', ]", "line 8, column 25: unexpected token near ']'; JSON allows no comma after"},
        {"'ta': 1,", "'ta': 1e999,", "line 4, "}, {"}]}}}\n", "}]}}}}", "line 8, "}, {"}]}}}\n", "}]}}", "line 8, "});
}

Test(model_file_refusals, unknown_keys) {
    ASSERT_REFUSALS({"'until'", "'untill'", "top level: unknown key \"untill\"; the keys here are root, types, until"},
                    {"'outputs': ['out']", "'output': ['out']", "types.A: unknown key \"output\""},
                    {"'ta': 2", "'TA': 2", "types.A.states.Busy: unknown key \"TA\""},
                    {"'keep_timer'", "'keep'", "types.A.states.Busy.on.in: unknown key \"keep\""},
                    {"'p': 0.75", "'q': 0.75", "types.A.states.Toss.choose[1]: unknown key \"q\""},
                    {"'components'", "'component'", "types.Top: unknown key \"component\""},
                    {"'select':", "'states': {}, 'select':", "types.Top: unknown key \"states\""},
                    {"'type': 'A'", "'type': 'A', 'n': 2", "types.Top.components.b: unknown key \"n\""},
                    {"'delay'", "'dealy'", "types.Top.couplings[0]: unknown key \"dealy\""},
                    {"'pick'", "'first'", "types.Top.select_rules[0]: unknown key \"first\""});
}

Test(model_file_refusals, missing_keys) {
    ASSERT_REFUSALS({"'root': 'Top', ", "", "top level: the key \"root\" is missing"},
                    {"'initial': 'Busy', ", "", "types.A: the key \"initial\" is missing"},
                    {"'next': 'Toss', 'on'", "'on'", "types.A.states.Busy: the key \"next\" is missing"},
                    {"'p': 0.25, ", "", "types.A.states.Toss.choose[0]: the key \"p\" is missing"},
                    {", 'to': 'a.in'", "", "types.Top.couplings[1]: the key \"to\" is missing"},
                    {"'A': {", "'B': {}, 'A': {", "types.B: a type needs either \"states\" or \"components\""});
}

Test(model_file_refusals, values_of_the_wrong_kind) {
    ASSERT_REFUSALS({"'emit': ['out']", "'emit': 'out'", "types.A.states.Busy.emit: expected a list, not a string"},
                    {"'ta': 2", "'ta': null", "types.A.states.Busy.ta: expected a number or a string, not null"},
                    {"true", "'yes'", "types.A.states.Busy.on.in.keep_timer: expected true or false, not a string"},
                    {"'a': 'A'", "'a': 3", "types.Top.components.a: expected a string, not a number"},
                    {"['b', 'a']", "['b', ['a']]", "types.Top.select[1]: expected a string, not a list"},
                    {sound, "[]", "top level: expected an object, not a list"});
}

Test(model_file_refusals, unknown_types_states_and_ports) {
    ASSERT_REFUSALS(
        {"'root': 'Top'", "'root': 'top'", "root: unknown type \"top\"; the types are A, Top"},
        {"'a': 'A'", "'a': 'B'", "types.Top.components.a: unknown type \"B\""},
        {"'initial': 'Busy'", "'initial': 'X'",
         "types.A.initial: unknown state \"X\"; the states are Busy, Toss, Idle"},
        {"'next': 'Toss'", "'next': 'X'", "types.A.states.Busy.next: unknown state \"X\""},
        {"'next': 'Idle'", "'next': 'X'", "types.A.states.Toss.choose[1].next: unknown state \"X\""},
        {"'in': 'Busy'", "'in': 'X'", "types.A.states.Idle.on.in: unknown state \"X\""},
        {"'in': 'Busy'", "'out': 'Busy'", "types.A.states.Idle.on.out: unknown input port \"out\""},
        {"'emit': ['out']", "'emit': ['out', 'in']", "types.A.states.Busy.emit[1]: unknown output port \"in\""},
        {"'a.out'", "'c.out'", "types.Top: couplings[0] from \"c.out\": \"c\" is not a component"},
        {"'b.in'", "'b.out'", "types.Top: couplings[0] to \"b.out\": that component has no input port \"out\""},
        {"'from': 'x'", "'from': 'y'", "types.Top: couplings[1] from \"y\": the coupled model itself has no input"});
}

Test(model_file_refusals, names) {
    ASSERT_REFUSALS({"['in']", "['in', 'in']", "types.A.inputs[1]: \"in\" is listed twice"},
                    {"['in']", "['in', 'a.b']", "types.A.inputs[1]: the port name \"a.b\" is empty or holds a dot"},
                    {"['in']", "['in', 'k[]']", "types.A.inputs[1]: \"k[]\" is a port array"},
                    {"['y']", "['y', 'y']", "types.Top: the port \"y\" is listed twice"},
                    {"'a': 'A'", "'a/c': 'A'", "types.Top: the component name \"a/c\" is empty or holds a slash"});
}

Test(model_file_refusals, structure) {
    ASSERT_REFUSALS(
        {"'from': 'x', 'to': 'a.in'", "'from': 'a.out', 'to': 'b.in'",
         "types.Top: couplings[1] from \"a.out\" to \"b.in\" is a duplicate of couplings[0]"},
        {"'to': 'a.in'", "'to': 'y'", "types.Top: couplings[1] to \"y\": \"y\" would be coupled straight"},
        {"'A': {", "'P': {'components': {'q': 'Q'}}, 'Q': {'components': {'p': 'P'}}, 'A': {",
         "types.Q: through its component \"p\", the type \"P\" contains itself"},
        {sound, "{'root': 'T', 'types': {'T': {'components': {'t': 'T'}}}}",
         "types.T: through its component \"t\", the type \"T\" contains itself"},
        {"'type': 'A'", "'type': 'A', 'set': {'n': 1}", "types.Top.components.b.set: \"A\" is a type of this file"});
}

Test(model_file_refusals, times) {
    ASSERT_REFUSALS({"'ta': 2", "'ta': -2", "types.A.states.Busy.ta: \"-2\" is negative"},
                    {"'ta': 2", "'ta': 4e-10", "types.A.states.Busy.ta: \"4e-10\" would round to zero"},
                    {"'ta': 2", "'ta': 1e-400", "types.A.states.Busy.ta: \"1e-400\" would round to zero"},
                    {"'ta': 2", "'ta': 99999999999999999999", "types.A.states.Busy.ta: \"99999999999999999999\" does"},
                    {"'ta': 2", "'ta': '2,5'", "types.A.states.Busy.ta: \"2,5\" is not a time"},
                    {"0.5", "-0.5", "types.Top.couplings[0].delay: \"-0.5\" is negative"},
                    {"0.5", "'never'", "types.Top: couplings[0] to \"b.in\": \"delay\" is negative or infinite"},
                    {"'until': 10", "'until': -1", "until: \"-1\" is negative"},
                    {"'until': 10", "'tick': 0", "tick: \"0\" is not a positive"});
}

Test(model_file_refusals, timers_and_choices) {
    ASSERT_REFUSALS({"'next': 'Toss', 'keep", "'next': 'Idle', 'keep",
                     "types.A.states.Busy.on.in: keep_timer cannot keep a timer into the passive state \"Idle\""},
                    {"'in': 'Busy'", "'in': {'next': 'Busy', 'keep_timer': true}",
                     "types.A.states.Idle.on.in: keep_timer cannot keep a timer from the passive state \"Idle\""},
                    {"0.75", "0.7", "types.A.states.Toss.choose: the probabilities add up to 0.95, not 1"},
                    {"0.25", "-0.25", "types.A.states.Toss.choose[0].p: -0.25 is not a probability"},
                    {"'ta': 1,", "'ta': 1, 'next': 'Idle',", "types.A.states.Toss: \"choose\" takes the place of"});
}

Test(model_file_refusals, select) {
    ASSERT_REFUSALS(
        {"['b', 'a']", "['b']", "types.Top: select leaves out \"a\""},
        {"['b', 'a']", "['b', 'b']", "types.Top: select lists \"b\" twice"},
        {"['b', 'a']", "['b', 'c']", "types.Top: select lists \"c\", which is not a component"},
        {"['a', 'b']", "['a', 'c']", "types.Top.select_rules[0].among[1]: unknown component \"c\""},
        {"['a', 'b']", "['a', 'a']", "types.Top.select_rules[0].among[1]: \"a\" is listed twice"},
        {"['a', 'b']", "['b']", "types.Top.select_rules[0].pick: \"a\" is not in this rule"},
        {"'pick': 'a'}", "'pick': 'a'}, {'among': ['b', 'a'], 'pick': 'b'}", "types.Top.select_rules[1]: a duplicate"});
}

Test(model_file_refusals, files_that_cannot_be_read) {
    assert_fails(run_program(1, "run absent.json"), 2, "absent.json: No such file");
    assert_fails(run_program(1, "run ./"), 2, "./: it is a folder");
    assert_fails(run_program(1, "run /dev/zero"), 2, "/dev/zero: the file is larger than the limit of 128 MiB");
    file_write("empty.json", " \r\n");
    assert_fails(run_program(1, "run empty.json"), 2, "empty.json: the file holds no text");
}

Test(model_file_refusals, every_rank_ends_and_one_speaks) {
    model_text_write("m.json", text_replace(sound, "'ta': 1,", "'ta': 1,,"));
    assert_fails(run_program(3, "run m.json"), 2, "m.json: line 4");
    model_text_write("m.json", text_replace(sound, "'ta': 2", "'ta': -2"));
    assert_fails(run_program(3, "run m.json"), 2, "m.json: types.A.states.Busy.ta");
}
