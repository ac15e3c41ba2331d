/* A small file can describe a model without end. It is refused before any of that is built. */
#include "support/model_text.h"

#include <stdio.h>

ProgramSuite(model_file_limits);

/* Each level's type is `level`, which names the one below wherever it has %1$d. */
static void write_tower(int levels, const char *level) {
    char *text = NULL;
    size_t size = 0;
    FILE *file = open_memstream(&text, &size);
    cr_assert(file);
    (void)fprintf(file, "{'root': 'L%d', 'types': {'L0': {'inputs': ['i'], 'initial': 'a', 'states': {", levels);
    (void)fputs("'a': {'ta': 1, 'next': 'b'}, 'b': {}}}", file);
    for (int below = 0; below < levels; below++) {
        (void)fprintf(file, ", 'L%d': ", below + 1);
        (void)fprintf(file, level, below);
    }
    (void)fputs("}}", file);
    cr_assert_eq(fclose(file), 0);
    model_text_write("m.json", text);
    free(text);
}

Test(model_file_limits, too_many_atomics) {
    write_tower(64, "{'components': {'x': 'L%1$d', 'y': 'L%1$d'}}");
    assert_fails(run_program(1, "run m.json"), 2, "m.json: types.L30: it expands to more than 1000000000 atomics");
}

Test(model_file_limits, too_many_atomics_for_the_memory) {
    write_tower(29, "{'components': {'x': 'L%1$d', 'y': 'L%1$d'}}");
    assert_fails(run_program(1, "run m.json --memory 1G"), 1, "536870912 atomics");
    assert_fails(run_program(2, "run m.json --memory 1G"), 1, "536870912 atomics");
}

Test(model_file_limits, too_many_paths) {
    write_tower(64, "{'inputs': ['i', 'j'], 'components': {'x': 'L%1$d'}, 'couplings': [{'from': 'i', 'to': 'x.i'},"
                    " {'from': 'i', 'to': 'x.j'}, {'from': 'j', 'to': 'x.i'}, {'from': 'j', 'to': 'x.j'}]}");
    file_write("m.json", text_replace(file_read("m.json"), "[\"i\"]", "[\"i\", \"j\"]"));
    assert_fails(run_program(1, "run m.json"), 2, "m.json: types.L37: its couplings expand to more than 1e+11 paths");
}

Test(model_file_limits, depth) {
    write_tower(100000, "{'components': {'x': 'L%1$d'}}");
    cr_assert_eq(outcome_number(run_program(1, "run m.json --json"), "transitions.internal"), 1);
    write_tower(100001, "{'components': {'x': 'L%1$d'}}");
    assert_fails(run_program(1, "run m.json"), 2, "m.json: types.L100001: it is nested more than 100000 levels deep");
}

Test(model_file_limits, empty_levels_cost_nothing) {
    write_tower(200, "{'components': {'x': 'L%1$d', 'y': 'L%1$d'}}");
    const char *text = text_replace(file_read("m.json"), "\"L0\": {", "\"L0\": {\"components\": {}}, \"Unused\": {");
    file_write("m.json", text);
    cr_assert_eq(outcome_number(run_program(1, "run m.json --json"), "atomics"), 0);
    cr_assert_eq(run_program(1, "verify m.json").status, 1);
}

Test(model_file_limits, nesting_of_the_text) {
    cr_assert_eq(run_shell("yes '[' | head -n 100000 >m.json").status, 0);
    assert_fails(run_program(1, "run m.json"), 2, "maximum parsing depth reached");
}
