#include "support/program.h"

#include <string.h>

ProgramSuite(drawing);

static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static const char *draw(const char *model) {
    const struct outcome outcome = run_program(1, "describe %s --dot model.dot", model);
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    return file_read("model.dot");
}

static const char *draw_star(int leaves) {
    const char *components = "\"hub\": \"A\", \"late\": \"A\"";
    const char *couplings = "{\"from\": \"hub.o\", \"to\": \"late.i\", \"delay\": 1}";
    for (int i = 1; i <= leaves; i++) {
        components = text_format("%s, \"leaf%d\": \"A\"", components, i);
        couplings = text_format("%s, {\"from\": \"hub.o\", \"to\": \"leaf%d.i\"}", couplings, i);
    }
    file_write("star.json",
               text_format("{\"root\": \"T\", \"types\": {\"A\": {\"inputs\": [\"i\"], \"outputs\": [\"o\"], "
                           "\"initial\": \"s\", \"states\": {\"s\": {}}}, "
                           "\"T\": {\"components\": {%s}, \"couplings\": [%s]}}}",
                           components, couplings));
    return draw("star.json");
}

Test(drawing, numbered_children_merge_only_in_a_crowd) {
    cr_assert_eq(occurrences(draw_star(3), " -> "), 4);
    const char *dot = draw_star(12);
    cr_assert(strstr(dot, "leaf1 ... leaf12 (12 alike)") && strstr(dot, "\"late\\nA\""), "%s", dot);
    cr_assert(occurrences(dot, " -> ") == 2 && occurrences(dot, "dashed") == 1, "%s", dot);
}

Test(drawing, a_deep_model_is_cut_short_and_says_so) {
    const char *dot = draw("devstone --set depth=500 --set width=5");
    cr_assert(occurrences(dot, "subgraph") == 24 && occurrences(dot, "(not drawn)") == 1);
}
