#include "output/description.h"

#include "model/couplings.h"
#include "model/lattice.h"

enum { MOST_TYPES = 40, MOST_LINES = 24 };

const char *component_type_name(const struct component *component) {
    const char *name = component->coupled ? component->coupled->name : component->kind->type->name;
    return name ? name : "atomic";
}

static void print_component(const struct component *component, bytes *text) {
    bytes_append_text(text, component->name);
    if (component->is_array)
        bytes_printf(text, "[%u]", component->elements);
    bytes_printf(text, ": %s", component_type_name(component));
}

static void describe_parameters(const wd_model *definition, bytes *text) {
    if (definition->parameters && definition->parameters->name)
        bytes_append_text(text, "\nParameters, with their defaults:\n");
    for (const wd_field *field = definition->parameters; field && field->name; field++) {
        const char *unit = field->unit ? field->unit : field->kind == WD_TIME ? definition->time_unit : NULL;
        bytes_printf(text, "  %-12s %-12s %s", field->name, field->preset ? field->preset : "-",
                     field->help ? field->help : "");
        if (unit || field->kind == WD_TIME)
            bytes_printf(text, " [%s]", unit ? unit : "time units");
        if (field->choices) {
            bytes_append_text(text, " [");
            bytes_append_names(text, field->choices);
            bytes_append_char(text, ']');
        }
        if (field->changeable)
            bytes_append_text(text, " [a branch may change it]");
        bytes_append_char(text, '\n');
    }
}

static void describe_coupling(const struct model *model, const wd_coupled *coupled, const struct coupling *coupling,
                              bytes *text) {
    bytes_append_text(text, "    ");
    endpoint_print(coupled, &coupling->from, true, text);
    bytes_append_text(text, " -> ");
    const struct lattice *lattice = coupling_lattice(coupling);
    if (lattice) {
        bytes_append_text(text, "by ");
        lattice_print(lattice, text);
    } else if (coupling->wiring) {
        bytes_append_text(text, "by a wiring function");
    } else {
        endpoint_print(coupled, &coupling->to, false, text);
    }
    const wd_time delay = lattice ? lattice->delay : coupling->delay;
    if (delay > 0) {
        bytes_append_text(text, " after ");
        ticks_print(&model->scale, delay, text);
    }
    bytes_append_char(text, '\n');
}

static void note_rest(size_t count, size_t shown, const char *what, bytes *text) {
    if (count > shown)
        bytes_printf(text, "    and %zu more %s\n", count - shown, what);
}

static void describe_coupled(const struct model *model, const wd_coupled *coupled, bytes *text) {
    bytes_printf(text, "  %s: %u atomics%s\n", coupled->name, coupled->atomics,
                 coupled->select ? ", with a Select function" : "");
    for (size_t i = 0; i < MIN(coupled->components.count, MOST_LINES); i++) {
        const struct component *component = &coupled->components.items[coupled->select_order[i]];
        bytes_append_text(text, "    ");
        print_component(component, text);
        if (component->kind)
            bytes_printf(text, ", %zu bytes of state", component->kind->type->state_size);
        bytes_append_char(text, '\n');
    }
    note_rest(coupled->components.count, MOST_LINES, "components", text);
    for (size_t i = 0; i < MIN(coupled->couplings.count, MOST_LINES); i++)
        describe_coupling(model, coupled, &coupled->couplings.items[i], text);
    note_rest(coupled->couplings.count, MOST_LINES, "couplings", text);
}

void model_describe(const struct model *model, bytes *text) {
    const wd_model *definition = model->definition;
    bytes_printf(text, "%s%s%s\n", definition->name, definition->help ? ": " : "",
                 definition->help ? definition->help : "");
    bytes_printf(text, "%u atomics with ", model->root->atomics);
    bytes_append_size(text, model->root->state_bytes);
    bytes_printf(text, " of state, at most %u deep. A tick is ", model->root->depth);
    ticks_print(&model->scale, 1, text);
    bytes_printf(text, " %s. It runs until ", definition->time_unit ? definition->time_unit : "time units");
    if (model->until == WD_NEVER)
        bytes_append_text(text, "it is passive");
    else
        ticks_print(&model->scale, model->until, text);
    bytes_append_text(text, ".\n");
    describe_parameters(definition, text);
    bytes_append_text(text, "\nCoupled models, from the root down, with components in Select order:\n");
    for (size_t i = 0; i < MIN(model->hierarchy.count, MOST_TYPES); i++)
        describe_coupled(model, model->hierarchy.items[model->hierarchy.count - 1 - i], text);
    note_rest(model->hierarchy.count, MOST_TYPES, "coupled models", text);
    for (size_t i = 0; i < model->files.count; i++)
        bytes_printf(text, "%s %s%s", i == 0 ? "\nFiles under --out:" : ",", model->files.items[i].name,
                     i + 1 == model->files.count ? "\n" : "");
}
