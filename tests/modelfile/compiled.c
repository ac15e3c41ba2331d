/* Compiled atomics in a model file, with their parameters. */
#include "model/model.h"
#include "modelfile/model_file.h"
#include "support/model_text.h"

ProgramSuite(model_file_compiled);

struct pump {
    int64_t strokes;
    wd_time period;
    const char *label;
};

static const wd_atomic pump_type = {
    .name = "Pump",
    .parameters = (const wd_field[]){{WD_FIELD(struct pump, strokes, WD_INTEGER), "3", .max = 5000},
                                     {WD_FIELD(struct pump, period, WD_TIME), "2ms"},
                                     {WD_FIELD(struct pump, label, WD_TEXT)},
                                     {0}},
    .parameters_size = sizeof(struct pump),
};

static const wd_model plant = {.name = "plant", .time_unit = "s", .atomics = WD_ATOMICS(&pump_type)};

static struct model *build_with(const char *components, bytes *refusal) {
    model_text_write("m.json", text_format("{'root': 'Top', 'types': {'Top': {'components': {%s}}}}", components));
    const struct model_file file = {"m.json", WD_MODELS(&plant)};
    const wd_model definition = model_file_definition(&file);
    return model_build(&(struct model_request){.definition = &definition, .argument = &file, .loads = true}, refusal);
}

Test(model_file_compiled, each_component_has_its_own_parameters) {
    bytes refusal = {0};
    struct model *model = build_with(
        "'a': 'Pump', 'b': {'type': 'Pump', 'set': {'strokes': 1e3, 'period': '5us', 'label': 'left'}}", &refusal);
    cr_assert(model, "%s", bytes_text(&refusal));
    const struct pump *a = model->root->components.items[0].kind->parameters;
    const struct pump *b = model->root->components.items[1].kind->parameters;
    cr_assert(a->strokes == 3 && a->period == 2000000 && !a->label);
    cr_assert(b->strokes == 1000 && b->period == 5000);
    cr_assert_str_eq(b->label, "left");
    model_free(model);
}

Test(model_file_compiled, a_wrong_parameter_is_refused_with_its_place) {
    static const char *const mistakes[][2] = {
        {"'speed': 1", "m.json: types.Top.components.a has no parameter \"speed\"; it has strokes, period, label"},
        {"'strokes': 1.5", "m.json: types.Top.components.a: parameter strokes: \"1.5\" is not a whole number"},
        {"'strokes': 5001",
         "m.json: types.Top.components.a: parameter strokes: 5001 is above the greatest value, 5000"},
        {"'label': []", "m.json: types.Top.components.a.set.label: expected a number or a string, not a list"}};
    for (size_t i = 0; i < LENGTH(mistakes); i++) {
        bytes refusal = {0};
        cr_assert_null(build_with(text_format("'a': {'type': 'Pump', 'set': {%s}}", mistakes[i][0]), &refusal));
        cr_assert_str_eq(bytes_text(&refusal), mistakes[i][1]);
        bytes_free(&refusal);
    }
}
