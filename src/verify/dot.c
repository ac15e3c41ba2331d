/* The composed graph for Graphviz. */
#include "output/dot.h"
#include "model/cursor.h"
#include "verify/verify.h"

/* Writes the text as a label, and empties it. */
static void write_label(bytes *text, FILE *file) {
    bytes label = {0};
    dot_append_label(&label, bytes_text(text));
    (void)fprintf(file, "[label=%s", bytes_text(&label));
    bytes_free(&label);
    text->count = 0;
}

static void print_message(struct system *system, uint32_t place, uint32_t number, bool is_output, bytes *text) {
    const struct interface *interface = population_find(&system->population, place)->behaviour->interface;
    bytes data = {0};
    const wd_message message = system_message(system, number, &data);
    bytes_printf(text, "%s%c", text->count > 0 ? ", " : "", is_output ? '!' : '?');
    model_print_path(system->context.model, place, NULL, text);
    bytes_append_char(text, '.');
    port_print(is_output ? &interface->outputs : &interface->inputs, message.port, message.index, text);
    bytes_free(&data);
}

static void print_step(const struct stepper *stepper, bytes *text) {
    double probability = 1;
    for (size_t i = 0; i < stepper->events.count; i++) {
        const struct occasion *occasion = &stepper->events.items[i].occasion;
        const struct move *move = stepper->events.items[i].move;
        if (occasion->cause != CAUSE_FIRING)
            print_message(stepper->system, occasion->place, occasion->cause, false, text);
        else if (move->output_count == 0)
            model_print_path(stepper->system->context.model, occasion->place, NULL, text);
        for (uint32_t output = 0; output < move->output_count; output++)
            print_message(stepper->system, occasion->place, move->outputs[output], true, text);
        probability *= move->probability;
    }
    if (probability != 1)
        bytes_printf(text, "\np = %.6g", probability);
}

static void write_state(struct verification *verification, uint32_t state, FILE *file) {
    const struct graph *graph = &verification->graph;
    const wd_time sojourn = graph_sojourn(graph, state, &verification->namer.state);
    const bool stopped = verification->namer.state.stopped;
    namer_print(&verification->namer, state, &verification->text);
    bytes_append_char(&verification->text, '\n');
    if (sojourn == WD_NEVER)
        bytes_append_text(&verification->text, stopped ? "stopped" : "deadlock");
    else
        ticks_print(&graph->system->context.model->scale, system_ticks(graph->system, sojourn), &verification->text);
    (void)fprintf(file, "  s%u ", state);
    write_label(&verification->text, file);
    (void)fprintf(file, "%s%s%s];\n", graph->parents.items[state] == NO_STATE ? ", peripheries=2" : "",
                  sojourn == WD_NEVER && !stopped ? ", color=red" : "",
                  state < graph->expanded ? "" : ", style=dashed");
}

void verification_write_dot(struct verification *verification, FILE *file) {
    const struct graph *graph = &verification->graph;
    verification->text.count = 0;
    (void)fputs("digraph states {\n  node [shape=box];\n", file);
    for (uint32_t state = 0; state < graph_size(graph) && !ferror(file); state++) {
        write_state(verification, state, file);
        moves_trim(graph->system);
        stepper_leave(&verification->stepper, string_set_at(&graph->states, state));
        /* The steps come in the order of the edges. */
        FOR_EACH_EDGE(edge, graph, state) {
            stepper_next(&verification->stepper);
            print_step(&verification->stepper, &verification->text);
            (void)fprintf(file, "  s%u -> s%u ", state, edge_target(*edge));
            write_label(&verification->text, file);
            (void)fputs("];\n", file);
        }
    }
    (void)fputs("}\n", file);
}
