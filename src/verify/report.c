/* What a verification found, for people and as JSON. */
#include "model/cursor.h"
#include "output/json.h"
#include "verify/verify.h"

enum { MOST_STATES_LISTED = 24, MOST_LOOP_STATES_SHOWN = 12 };

static const char *const verdict_names[] = {"holds", "fails", "incomplete"};

static const struct {
    const char *key, *question;
} properties[PROPERTIES] = {
    [PROPERTY_REQUIREMENTS] = {"requirements_hold", "requirements hold"},
    [PROPERTY_DEADLOCK_FREE] = {"deadlock_free", "deadlock-free"},
    [PROPERTY_TIME_PASSES] = {"zero_time_cycle_free", "free of zero-time cycles"},
    [PROPERTY_SELECT_INDEPENDENT] = {"select_independent", "independent of Select"},
    [PROPERTY_EVENTUALLY] = {"eventually", "eventually"},
    [PROPERTY_SEQUENCE_LEGAL] = {"sequence_legal", "sequence is legal"},
};

static void print_time(const struct verification *verification, wd_time quanta, const char *never, bytes *text) {
    const wd_time ticks = system_ticks(verification->system, quanta);
    if (ticks == WD_NEVER)
        bytes_append_text(text, never);
    else
        ticks_print(&verification->system->context.model->scale, ticks, text);
}

static bool hit_bound(const struct graph *graph) {
    return graph->end == GRAPH_STATE_BOUND || graph->end == GRAPH_MEMORY_BOUND;
}

static void explain_bound(const struct verification *verification, bytes *text) {
    const struct system *system = verification->system;
    if (verification->graph.end == GRAPH_STATE_BOUND) {
        bytes_printf(text, "reached the bound of %u states; raise --max-states",
                     verification->request.graph.max_states);
    } else {
        bytes_append_text(text, "reached the bound of ");
        bytes_append_size(text, (double)verification->request.graph.memory);
        bytes_append_text(text, "; raise --memory");
    }
    uint32_t richest = 0;
    uint32_t timed = system->clock_reader;
    for (uint32_t place = 0; place < system->atomics; place++) {
        if (system->facts[place]->snapshots.ends.count > system->facts[richest]->snapshots.ends.count)
            richest = place;
        if (timed == NO_PLACE && system->facts[place]->reads_elapsed)
            timed = place;
    }
    if (timed != NO_PLACE) {
        bytes_append_text(text, ". ");
        model_print_path(system->context.model, timed, NULL, text);
        bytes_printf(text, " reads the %s, which makes that part of the state",
                     system_is_clocked(system) ? "clock" : "elapsed time");
    }
    /* A state table has all its states in the file; only a compiled atomic can make them up as it goes. */
    if (system->atomics > 0 && system->facts[richest]->snapshots.ends.count > 1000) {
        bytes_append_text(text, ". ");
        model_print_path(system->context.model, richest, NULL, text);
        bytes_printf(text, " alone has %zu states: statistics_size keeps counters out of them",
                     system->facts[richest]->snapshots.ends.count);
    }
}

static void list_states(struct verification *verification, bytes *text) {
    const struct graph *graph = &verification->graph;
    if (graph_size(graph) == 0 || graph_size(graph) > MOST_STATES_LISTED)
        return;
    bytes_append_text(text, "\nStates:\n");
    for (uint32_t state = 0; state < graph_size(graph); state++) {
        bytes_append_text(text, "  ");
        namer_print(&verification->namer, state, text);
        bytes_append_text(text, " for ");
        print_time(verification, graph_sojourn(graph, state, &verification->namer.state), "ever", text);
        bytes_append_char(text, '\n');
    }
}

static void list_loops(struct verification *verification, bytes *text) {
    const struct loops *loops = &verification->loops;
    if (loops->list.count == 0)
        return;
    bytes_append_text(text, loops->are_all ? "\nBasic loops:\n" : "\nSome of the basic loops:\n");
    for (size_t number = 0; number < loops->list.count; number++) {
        const struct loop *loop = &loops->list.items[number];
        for (size_t i = 0; i < MIN(loop->count, MOST_LOOP_STATES_SHOWN); i++) {
            bytes_append_text(text, i == 0 ? "  " : "; ");
            namer_print(&verification->namer, loops->states.items[loop->first + i], text);
        }
        if (loop->count > MOST_LOOP_STATES_SHOWN)
            bytes_printf(text, "; and %zu more", loop->count - MOST_LOOP_STATES_SHOWN);
        bytes_append_text(text, " (takes ");
        print_time(verification, loop->duration, "longer than time can count", text);
        bytes_append_text(text, ")\n");
    }
}

static void print_finding(struct verification *verification, enum property property, bytes *text) {
    static const char *const answers[] = {[ANSWER_YES] = "yes", [ANSWER_NO] = "no", [ANSWER_UNKNOWN] = "unknown"};
    struct finding *finding = &verification->findings[property];
    bytes_append_text(text, properties[property].question);
    if (property == PROPERTY_EVENTUALLY)
        bytes_printf(text, " %s", verification->request.eventually);
    bytes_printf(text, ": %s\n", answers[finding->answer]);
    if (finding->answer == ANSWER_NO)
        bytes_printf(text, "  %s\n", bytes_text(&finding->reason));
    if (finding->story.lead.count > 0)
        bytes_printf(text, "  The way there:\n" TRACE_HEADER "%s", bytes_text(&finding->story.lead));
    if (finding->story.loop.count > 0)
        bytes_printf(text, "  Once round the loop:\n" TRACE_HEADER "%s", bytes_text(&finding->story.loop));
}

static void print_round_trip(const struct verification *verification, bytes *text) {
    bytes_printf(text, "round trip from %s: ", verification->request.round_trip);
    if (verification->graph.end != GRAPH_COMPLETE) {
        bytes_append_text(text, "unknown\n");
        return;
    }
    print_time(verification, verification->round_trip.least, "unbounded", text);
    bytes_append_text(text, " at least, ");
    print_time(verification, verification->round_trip.greatest, "unbounded", text);
    bytes_append_text(text, " at most\n");
}

void verification_print_text(struct verification *verification, bytes *text) {
    const struct graph *graph = &verification->graph;
    bytes_printf(text, "%s: %u state%s and %zu step%s%s, in %.2f s\n", graph->system->context.model->definition->name,
                 graph_size(graph), graph_size(graph) == 1 ? "" : "s", graph->edges.count,
                 graph->edges.count == 1 ? "" : "s", graph->end == GRAPH_COMPLETE ? "" : " so far",
                 verification->explore_seconds);
    list_states(verification, text);
    list_loops(verification, text);
    bytes_append_char(text, '\n');
    for (enum property property = 0; property < PROPERTIES; property++)
        if (verification->findings[property].answer != ANSWER_NOT_ASKED)
            print_finding(verification, property, text);
    if (verification->request.round_trip)
        print_round_trip(verification, text);
    if (hit_bound(graph)) {
        bytes_append_text(text, "\nThe exploration is incomplete: it ");
        explain_bound(verification, text);
        bytes_append_text(text, ".");
    }
    bytes_printf(text, "\nverdict: %s\n", verdict_names[verification->verdict]);
}

/* Moves the verification's scratch text into a JSON string. */
static void append_scratch(struct verification *verification, bytes *json) {
    json_append_text(json, bytes_text(&verification->text));
    verification->text.count = 0;
}

static void append_state_name(struct verification *verification, uint32_t state, bytes *json) {
    namer_print(&verification->namer, state, &verification->text);
    append_scratch(verification, json);
}

static void append_states(struct verification *verification, bytes *json) {
    const struct graph *graph = &verification->graph;
    bytes_append_text(json, ",\n \"first_states\": [");
    for (uint32_t state = 0; state < MIN(graph_size(graph), MOST_STATES_LISTED); state++) {
        bytes_printf(json, "%s{\"name\": ", state > 0 ? ", " : "");
        append_state_name(verification, state, json);
        bytes_append_text(json, ", \"sojourn\": ");
        print_time(verification, graph_sojourn(graph, state, &verification->namer.state), "\"unbounded\"", json);
        bytes_append_char(json, '}');
    }
    bytes_append_char(json, ']');
}

static void append_loops(struct verification *verification, bytes *json) {
    const struct loops *loops = &verification->loops;
    bytes_printf(json, ",\n \"loops_complete\": %s, \"loops\": [", loops->are_all ? "true" : "false");
    for (size_t number = 0; number < loops->list.count; number++) {
        const struct loop *loop = &loops->list.items[number];
        bytes_printf(json, "%s{\"duration\": ", number > 0 ? ", " : "");
        print_time(verification, loop->duration, "\"unbounded\"", json);
        for (size_t i = 0; i < loop->count; i++) {
            bytes_append_text(json, i == 0 ? ", \"states\": [" : ", ");
            append_state_name(verification, loops->states.items[loop->first + i], json);
        }
        bytes_append_text(json, "]}");
    }
    bytes_append_char(json, ']');
}

static void append_counterexamples(struct verification *verification, bytes *json) {
    const char *separator = "";
    bytes_append_text(json, ",\n \"counterexamples\": {");
    for (enum property property = 0; property < PROPERTIES; property++) {
        struct finding *finding = &verification->findings[property];
        if (finding->answer != ANSWER_NO)
            continue;
        bytes_printf(json, "%s\"%s\": {\"reason\": ", separator, properties[property].key);
        json_append_text(json, bytes_text(&finding->reason));
        if (finding->has_story) {
            bytes_append_text(json, ", \"trace\": ");
            bytes_printf(&verification->text, TRACE_HEADER "%s", bytes_text(&finding->story.lead));
            append_scratch(verification, json);
            bytes_append_text(json, ", \"loop\": ");
            json_append_text(json, bytes_text(&finding->story.loop));
        }
        bytes_append_char(json, '}');
        separator = ",\n  ";
    }
    bytes_append_char(json, '}');
}

static void append_round_trip(const struct verification *verification, bytes *json) {
    if (!verification->request.round_trip || verification->graph.end != GRAPH_COMPLETE) {
        bytes_append_text(json, "\"round_trip\": null");
        return;
    }
    bytes_append_text(json, "\"round_trip\": {\"min\": ");
    print_time(verification, verification->round_trip.least, "\"unbounded\"", json);
    bytes_append_text(json, ", \"max\": ");
    print_time(verification, verification->round_trip.greatest, "\"unbounded\"", json);
    bytes_append_char(json, '}');
}

void verification_print_json(struct verification *verification, bytes *json) {
    static const char *const answers[] = {"null", "true", "false", "null"};
    const struct graph *graph = &verification->graph;
    verification->text.count = 0;
    bytes_append_text(json, "{\"model\": ");
    json_append_text(json, graph->system->context.model->definition->name);
    bytes_printf(json, ", \"verdict\": \"%s\", \"complete\": %s, \"states\": %u, \"steps\": %zu,\n ",
                 verdict_names[verification->verdict], graph->end == GRAPH_COMPLETE ? "true" : "false",
                 graph_size(graph), graph->edges.count);
    for (enum property property = 0; property < PROPERTIES; property++)
        bytes_printf(json, "\"%s\": %s, ", properties[property].key, answers[verification->findings[property].answer]);
    append_round_trip(verification, json);
    if (hit_bound(graph)) {
        bytes_append_text(json, ",\n \"incomplete\": ");
        explain_bound(verification, &verification->text);
        append_scratch(verification, json);
    }
    append_counterexamples(verification, json);
    append_states(verification, json);
    append_loops(verification, json);
    bytes_printf(json, ",\n \"run\": {\"explore_seconds\": %.6f, \"bytes\": %zu}}\n", verification->explore_seconds,
                 graph->bytes);
}
