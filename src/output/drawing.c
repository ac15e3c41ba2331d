#include "output/drawing.h"

#include "output/description.h"
#include "output/dot.h"
#include "output/outline.h"

#include <inttypes.h>

/* Past these, Graphviz is slow and its drawing is of no use. */
enum { MOST_FRAMES = 24, MOST_NODES = 48, MOST_EDGES = 200 };

/* A frame shows one coupled model, and stands for all that are like it. */
struct drawing {
    const struct model *model;
    struct outline *outlines;
    struct table positions; /* in the hierarchy, plus one */
    struct table numbers;   /* of the frames, plus one, by likeness */
    VECTOR(size_t) frames;  /* positions */
    bytes *dot;
    bytes label, links;
};

static void append_label(struct drawing *drawing, const char *after) {
    bytes_append_text(drawing->dot, "label=");
    dot_append_label(drawing->dot, bytes_text(&drawing->label));
    bytes_append_text(drawing->dot, after);
    drawing->label.count = 0;
}

/* The frame's number plus one; 0 if there is no room for it. */
static uint64_t frame_for(struct drawing *drawing, const wd_coupled *coupled) {
    const size_t position = table_get(&drawing->positions, (struct table_key){(uintptr_t)coupled}) - 1;
    const struct table_key likeness = {drawing->outlines[position].likeness};
    if (!table_get(&drawing->numbers, likeness) && drawing->frames.count < MOST_FRAMES) {
        VECTOR_PUSH(drawing->frames) = position;
        table_put(&drawing->numbers, likeness, drawing->frames.count);
    }
    return table_get(&drawing->numbers, likeness);
}

static void draw_component(struct drawing *drawing, size_t frame, const wd_coupled *coupled, struct twins twins) {
    const struct component *component = &coupled->components.items[twins.first];
    const bool is_many = component->is_array || twins.count > 1;
    const uint64_t inside = component->coupled ? frame_for(drawing, component->coupled) : 0;
    bytes_printf(drawing->dot, "    c%zu_%u [shape=%s, fillcolor=%s, ", frame, twins.first, is_many ? "box3d" : "box",
                 component->coupled ? "lightsteelblue1" : "white");
    bytes_append_text(&drawing->label, component->name);
    if (component->is_array)
        bytes_printf(&drawing->label, "[%u]", component->elements);
    if (twins.count > 1)
        bytes_printf(&drawing->label, "%s%s (%u alike)", twins.count > 2 ? " ... " : ", ",
                     coupled->components.items[twins.last].name, twins.count);
    bytes_printf(&drawing->label, "\n%s%s", component_type_name(component),
                 component->coupled && !inside ? " (not drawn)" : "");
    append_label(drawing, "];\n");
    if (inside)
        bytes_printf(&drawing->links, "  c%zu_%u -> top%" PRIu64 " [lhead=cluster%" PRIu64 ", minlen=2];\n", frame,
                     twins.first, inside - 1, inside - 1);
}

/* Returns the port's name, for the edge's label. A port of the model's own is a node instead. */
static const char *draw_end(struct drawing *drawing, size_t frame, const wd_coupled *coupled, uint32_t component,
                            uint32_t port, bool source) {
    if (component == OWN)
        bytes_printf(drawing->dot, "%s%zu_%u", source ? "in" : "out", frame, port);
    else
        bytes_printf(drawing->dot, "c%zu_%u", frame, component);
    return component == OWN ? "" : coupled_ports(coupled, component, source)->items[port].name;
}

static void draw_own_port(struct drawing *drawing, size_t frame, const wd_coupled *coupled, uint32_t number,
                          bool is_input) {
    const struct port *port = &coupled_ports(coupled, OWN, is_input)->items[number];
    bytes_append_text(drawing->dot, "    ");
    draw_end(drawing, frame, coupled, OWN, number, is_input);
    bytes_append_text(drawing->dot, " [shape=cds, fillcolor=gray90, height=0.4, ");
    bytes_printf(&drawing->label, "%s%s", port->name, port->is_array ? "[]" : "");
    append_label(drawing, "];\n");
}

static void draw_bundle(struct drawing *drawing, size_t frame, const wd_coupled *coupled, const struct bundle *bundle) {
    if (bundle->from == OWN)
        draw_own_port(drawing, frame, coupled, bundle->from_port, true);
    if (bundle->to == OWN)
        draw_own_port(drawing, frame, coupled, bundle->to_port, false);
    bytes_append_text(drawing->dot, "    ");
    const char *from = draw_end(drawing, frame, coupled, bundle->from, bundle->from_port, true);
    bytes_append_text(drawing->dot, " -> ");
    const char *to = draw_end(drawing, frame, coupled, bundle->to, bundle->to_port, false);
    bytes_printf(&drawing->label, " %s%s%s ", from, from[0] && to[0] ? " > " : "", to);
    if (bundle->wires > 1)
        bytes_printf(&drawing->label, "\n %" PRIu64 " wires ", bundle->wires);
    bytes_append_text(drawing->dot, bundle->is_delayed ? " [style=dashed, " : " [");
    append_label(drawing, "];\n");
}

static void draw_frame(struct drawing *drawing, size_t frame) {
    const wd_coupled *coupled = drawing->model->hierarchy.items[drawing->frames.items[frame]];
    const struct outline *outline = &drawing->outlines[drawing->frames.items[frame]];
    bytes_printf(drawing->dot, "  subgraph cluster%zu {\n    top%zu [shape=point, style=invis];\n", frame, frame);
    size_t nodes = 0;
    size_t hidden_components = 0;
    uint32_t drawn_until = 0;
    for (uint32_t i = 0; i < coupled->components.count; i++) {
        if (outline->twins[i].first != i || coupled->components.items[i].elements == 0)
            continue;
        if (nodes++ >= MOST_NODES) {
            hidden_components += outline->twins[i].count;
            continue;
        }
        draw_component(drawing, frame, coupled, outline->twins[i]);
        drawn_until = i + 1;
    }
    size_t edges = 0;
    for (size_t i = 0; i < outline->bundles.count && edges < MOST_EDGES; i++) {
        const struct bundle *bundle = &outline->bundles.items[i];
        if ((bundle->from == OWN || bundle->from < drawn_until) && (bundle->to == OWN || bundle->to < drawn_until)) {
            draw_bundle(drawing, frame, coupled, bundle);
            edges++;
        }
    }
    bytes_printf(&drawing->label, "%s\n%u atomic%s", coupled->name, coupled->atomics, coupled->atomics == 1 ? "" : "s");
    if (hidden_components > 0 || edges < outline->bundles.count)
        bytes_printf(&drawing->label, "\n%zu components and %zu edges are not drawn", hidden_components,
                     outline->bundles.count - edges);
    bytes_append_text(drawing->dot, "    ");
    append_label(drawing, ";\n  }\n");
}

void model_draw(const struct model *model, bytes *dot) {
    struct drawing drawing = {model, .dot = dot};
    drawing.outlines = outlines_new(model, &drawing.positions);
    bytes_append_text(dot, "digraph {\n"
                           "  graph [compound=true, fontname=Helvetica, labeljust=l, style=rounded, color=gray50];\n"
                           "  node [fontname=Helvetica, style=filled, margin=0.12];\n"
                           "  edge [fontname=Helvetica, fontsize=10];\n");
    frame_for(&drawing, model->root);
    for (size_t frame = 0; frame < drawing.frames.count; frame++)
        draw_frame(&drawing, frame);
    bytes_printf(dot, "  edge [style=dotted, color=steelblue, penwidth=2, arrowhead=none];\n%s}\n",
                 bytes_text(&drawing.links));
    outlines_free(model, drawing.outlines);
    table_free(&drawing.positions);
    table_free(&drawing.numbers);
    free(drawing.frames.items);
    bytes_free(&drawing.label);
    bytes_free(&drawing.links);
}
