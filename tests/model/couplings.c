/* A wrong coupling in a C model is refused with its text and the cause. */
#include "model/model.h"

#include <criterion/criterion.h>

static wd_coupled *build(wd_builder *builder, const void *argument) {
    static const char *const inputs[] = {"in", "slot[]", NULL};
    static const char *const outputs[] = {"out", "fan[]", NULL};
    static const wd_atomic type = {.inputs = inputs, .outputs = outputs};
    const char *const *ends = argument;
    wd_coupled *root = wd_coupled_new(builder, "Top", WD_NAMES("in"), WD_NAMES("out"));
    wd_add_atomic(root, "one", &type, NULL);
    wd_add_atomic_array(root, "many", 4, &type, NULL);
    wd_couple(root, "one.out", "many[2].in");
    wd_couple(root, ends[0], ends[1]);
    return root;
}

Test(couplings, mistakes_are_named) {
    static const char *const mistakes[][3] = {{"two.out", "one.in", "\"two\""},
                                              {"one.ot", "one.in", "\"ot\""},
                                              {"one.in", "one.in", "\"in\""},
                                              {"one.out", "many[4].in", "to \"many[4].in\""},
                                              {"one.out", "many.in", "\"many\""},
                                              {"one[0].out", "one.in", "\"one\""},
                                              {"many[i].out", "many[k].in", "\"k\""},
                                              {"one.fan", "one.in", "\"fan\""},
                                              {"in", "out", "input"},
                                              {"one.out", "many[2].in", "duplicate"}};
    static const wd_model definition = {.name = "wrong", .build = build};
    for (size_t i = 0; i < LENGTH(mistakes); i++) {
        bytes refusal = {0};
        cr_assert_null(
            model_build(&(struct model_request){.definition = &definition, .argument = mistakes[i]}, &refusal));
        const char *text = bytes_text(&refusal);
        cr_expect(strstr(text, "\"Top\": couplings[1] ") && strstr(text, mistakes[i][2]), "%s", text);
        bytes_free(&refusal);
    }
}
