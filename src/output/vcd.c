#include "output/vcd.h"

#include "model/cursor.h"
#include "runtime/vcd_changes.h"

#include <stdio.h>

/* The format allows only 1, 10 or 100 of these units. */
static void declare_timescale(const struct model *model, bytes *header) {
    static const char *const units[] = {"fs", "ps", "ns", "us", "ms", "s"};
    const int from_femto = model->scale.exponent + 15;
    const bool fits = model->scale.mantissa == 1 && from_femto >= 0 && from_femto < 3 * (int)LENGTH(units);
    bytes_printf(header, "$comment one second stands for one %s $end\n", fits ? "time unit" : "tick");
    bytes_printf(header, "$timescale %.*s %s $end\n", fits ? 1 + from_femto % 3 : 1, "100",
                 fits ? units[from_femto / 3] : "s");
}

/* A name is one word, in which a dot or a bracket has a meaning. Those and all others are written as in a URL. */
static void append_name(bytes *header, const char *name) {
    for (; *name; name++) {
        if (strchr("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-", *name))
            bytes_append_char(header, *name);
        else
            bytes_printf(header, "%%%02X", (unsigned char)*name);
    }
}

static void declare_signal(bytes *header, uint32_t place, uint32_t port, enum vcd_signal signal, const char *name) {
    static const char *const types[] = {"string 1", "event 1", "integer 32", "string 1"};
    static const char *const suffixes[] = {"", "", "@index", "@value"};
    bytes_printf(header, "$var %s ", types[signal]);
    vcd_append_code(header, place, port, signal);
    bytes_append_char(header, ' ');
    append_name(header, name);
    bytes_printf(header, "%s $end\n", suffixes[signal]);
}

/* Inputs and outputs have scopes of their own, since they may share names. */
static void declare_ports(bytes *header, uint32_t place, const struct atomic_kind *kind, bool outputs) {
    const struct ports *ports = outputs ? &kind->interface->outputs : &kind->interface->inputs;
    if (ports->count == 0)
        return;
    bytes_printf(header, "$scope module %s $end\n", outputs ? "outputs" : "inputs");
    for (uint32_t i = 0; i < ports->count; i++) {
        const uint32_t port = i + (outputs ? kind->interface->inputs.count : 0);
        declare_signal(header, place, port, VCD_EVENT, ports->items[i].name);
        if (ports->items[i].is_array)
            declare_signal(header, place, port, VCD_INDEX, ports->items[i].name);
        if (outputs && kind->type->print_output)
            declare_signal(header, place, port, VCD_VALUE, ports->items[i].name);
    }
    bytes_append_text(header, "$upscope $end\n");
}

static void open_scope(bytes *header, const char *name, const struct child *child) {
    bytes_append_text(header, "$scope module ");
    append_name(header, name && name[0] ? name : "root");
    if (child && child->component->is_array)
        bytes_printf(header, "[%u]", child->element);
    bytes_append_text(header, " $end\n");
}

void vcd_declare(const struct model *model, const struct trace_plan *plan, bytes *header) {
    bytes_append_text(header, "$version warpdevs $end\n");
    declare_timescale(model, header);
    open_scope(header, model->root->name, NULL);
    struct cursor cursor = cursor_new(model);
    VECTOR(uint32_t) scope_ends = {0}; /* for each open scope below the root, the first place past it */
    for (uint32_t place = 0; place <= model->root->atomics; place++) {
        for (; scope_ends.count > 0 && VECTOR_LAST(scope_ends) <= place; scope_ends.count--)
            bytes_append_text(header, "$upscope $end\n");
        if (place == model->root->atomics || !trace_plan_has_place(plan, place))
            continue;
        const struct atomic_kind *kind = cursor_seek(&cursor, place)->child.component->kind;
        while (scope_ends.count < cursor.depth) {
            const struct frame *frame = &cursor.frames[scope_ends.count];
            open_scope(header, frame->child.component->name, &frame->child);
            VECTOR_PUSH(scope_ends) =
                frame->first_place + frame->child.first_place + component_element_atomics(frame->child.component);
        }
        if (kind->type->print_state)
            declare_signal(header, place, 0, VCD_STATE, "state");
        declare_ports(header, place, kind, false);
        declare_ports(header, place, kind, true);
    }
    bytes_append_text(header, "$upscope $end\n$enddefinitions $end\n");
    free(scope_ends.items);
    cursor_free(&cursor);
}

wd_time vcd_last_time(const char *path, uint64_t size) {
    enum { BLOCK = 4096, LONGEST_LINE = 24 };
    FILE *file = fopen(path, "re");
    wd_time time = -1;
    for (uint64_t end = size; file && end > 0 && time < 0; end -= MIN(end, BLOCK)) {
        const uint64_t start = end - MIN(end, BLOCK);
        char text[BLOCK + LONGEST_LINE + 1] = {0};
        if (fseeko(file, (off_t)start, SEEK_SET) != 0 ||
            fread(text, 1, MIN(size - start, BLOCK + LONGEST_LINE), file) == 0)
            break;
        for (size_t i = end - start; i-- > 0 && time < 0;)
            time = text[i] == '\n' && text[i + 1] == '#' ? strtoll(text + i + 2, NULL, 10) : -1;
    }
    if (file)
        (void)fclose(file);
    return time;
}
