/* Seeded random models, against the simulator and against brute force. */
#include "modelfile/model_file.h"
#include "support/model_text.h"
#include "verify/trial.h"
#include "verify/verify.h"

ProgramSuite(verify_random);

static unsigned draw(uint64_t *random, unsigned bound) {
    *random += 1;
    return (unsigned)(hash_mix(7, *random) % bound);
}

static void print_outcome(uint64_t *random, bytes *text) {
    static const char *const emits[] = {"", "'x'", "'y'", "'y', 'x'"};
    bytes_printf(text, "'emit': [%s], ", emits[draw(random, 4)]);
    bytes_printf(text, "'next': 's%u'", draw(random, 4));
}

/* Its states are s0 to s3, of which the last is passive. */
static void print_table(uint64_t *random, bool has_chance, bytes *text) {
    static const char *const lifetimes[] = {"0", "1", "1", "2", "3", "0.5"};
    bytes_append_text(text, "{'inputs': ['a', 'b'], 'outputs': ['x', 'y'], 'initial': 's0', 'states': {");
    for (int state = 0; state < 3; state++) {
        const bool chooses = has_chance && draw(random, 2) == 0;
        bytes_printf(text, "'s%d': {'ta': %s, %s", state, lifetimes[draw(random, 6)],
                     chooses ? "'choose': [{'p': 0.5, " : "");
        print_outcome(random, text);
        if (chooses) {
            bytes_append_text(text, "}, {'p': 0.5, ");
            print_outcome(random, text);
        }
        bytes_printf(text, "%s, 'on': {'%c': ", chooses ? "}]" : "", 'a' + draw(random, 2));
        bytes_printf(text, "{'next': 's%u', ", draw(random, 3));
        bytes_printf(text, "'keep_timer': %s}}}, ", draw(random, 2) ? "true" : "false");
    }
    bytes_append_text(text, "'s3': {'on': {'a': 's0', 'b': 's1'}}}}");
}

static void print_couplings(uint64_t *random, const char *const *sources, const char *const *targets, bytes *text) {
    static const char *const delays[] = {"0", "0", "0", "0", "1"};
    const char *separator = "";
    for (const char *const *from = sources; *from; from++) {
        for (const char *const *to = targets; *to; to++) {
            if (draw(random, 3) > 0 || (!strchr(*from, '.') && !strchr(*to, '.')))
                continue;
            bytes_printf(text, "%s{'from': '%s', 'to': '%s', 'delay': %s}", separator, *from, *to,
                         delays[draw(random, 5)]);
            separator = ", ";
        }
    }
}

static void write_random_model(uint64_t seed, bool has_chance, const char *select) {
    uint64_t random = seed << 32;
    bytes text = {0};
    bytes_append_text(&text, "{'root': 'Top', 'until': 25, 'types': {");
    for (int type = 0; type < 3; type++) {
        bytes_printf(&text, "'T%d': ", type);
        print_table(&random, has_chance, &text);
        bytes_append_text(&text, ", ");
    }
    bytes_printf(&text,
                 "'Pair': {'inputs': ['a'], 'outputs': ['x'], 'components': {'p': 'T0', 'q': 'T1'}, %s'couplings': [",
                 draw(&random, 2) ? "'select_rules': [{'among': ['p', 'q'], 'pick': 'q'}], " : "");
    print_couplings(&random, WD_NAMES("a", "p.x", "p.y", "q.x"), WD_NAMES("x", "p.a", "q.a", "q.b"), &text);
    bytes_printf(&text, "]}, 'Top': {'components': {'pair': 'Pair', 'r': 'T2'}, 'select': [%s], 'couplings': [",
                 select);
    print_couplings(&random, WD_NAMES("pair.x", "r.x", "r.y"), WD_NAMES("pair.a", "r.a", "r.b"), &text);
    bytes_append_text(&text, "]}}}");
    model_text_write("m.json", bytes_text(&text));
    bytes_free(&text);
}

struct verified {
    struct model_file file;
    wd_model definition;
    struct model *model;
    struct verification *verification;
};

static void verify_file(struct verified *verified, struct verify_request request) {
    bytes refusal = {0};
    verified->file = (struct model_file){"m.json"};
    verified->definition = model_file_definition(&verified->file);
    verified->model = model_build(
        &(struct model_request){.definition = &verified->definition, .argument = &verified->file, .loads = true},
        &refusal);
    request.graph.max_states = 2000;
    request.graph.memory = SIZE_MAX;
    verified->verification = verified->model ? verify(verified->model, request, &refusal) : NULL;
    cr_assert(verified->verification, "%s", bytes_text(&refusal));
}

static void verified_free(struct verified *verified) {
    verification_free(verified->verification);
    model_free(verified->model);
}

/* A step's rows fix the state that it leads to, so there is never more than one way on. Returns the steps taken. */
static size_t follow_trace(struct verification *verification, const char *trace, uint64_t seed) {
    const struct graph *graph = &verification->graph;
    struct stepper *stepper = &verification->stepper;
    bytes rows = {0};
    size_t steps = 0;
    wd_time tick = 0;
    for (uint32_t state = 0; state < graph->expanded; steps++) {
        stepper_leave(stepper, string_set_at(&graph->states, state));
        tick = ticks_add(tick, system_ticks(graph->system, stepper->sojourn));
        cr_assert_eq(*trace == '\0', tick >= graph->system->context.model->until, "seed %lu ends differently", seed);
        if (*trace == '\0')
            break;
        uint32_t next = NO_STATE;
        FOR_EACH_EDGE(edge, graph, state) {
            if (next != NO_STATE || !stepper_next(stepper))
                break;
            rows.count = 0;
            for (const struct event *event = stepper->events.items; event <= &VECTOR_LAST(stepper->events); event++)
                trial_print_rows(graph->system, &event->occasion, event->move, tick, &rows);
            next = strncmp(trace, bytes_text(&rows), rows.count) == 0 ? edge_target(*edge) : NO_STATE;
        }
        cr_assert(next != NO_STATE, "seed %lu leaves the graph at %.200s", seed, trace);
        trace += rows.count;
        state = next;
    }
    bytes_free(&rows);
    return steps;
}

Test(verify_random, every_simulated_trace_is_a_path_of_the_graph) {
    size_t steps = 0;
    size_t complete = 0;
    for (uint64_t seed = 0; seed < 200; seed++) {
        write_random_model(seed, true, seed % 2 ? "'pair', 'r'" : "'r', 'pair'");
        struct verified verified;
        verify_file(&verified, (struct verify_request){0});
        const struct outcome run = run_program(1, "run m.json --seed %lu --max-chain 3000 --trace t.csv", seed);
        if (run.status == 0)
            steps += follow_trace(verified.verification, file_read("t.csv") + strlen(TRACE_HEADER), seed);
        else
            cr_assert_neq(verified.verification->findings[PROPERTY_TIME_PASSES].answer, ANSWER_YES, "%s", run.err);
        complete += verified.verification->graph.end == GRAPH_COMPLETE;
        verified_free(&verified);
    }
    cr_assert(steps > 4000 && complete > 100, "%zu steps, %zu complete graphs", steps, complete);
}

static const char *sorted_outputs(uint64_t seed, const char *select) {
    write_random_model(seed, false, select);
    const struct outcome run =
        run_program(1, "run m.json --max-chain 300 --trace t.csv >/dev/null && grep ,out, t.csv | sort");
    return run.status == 0 ? run.out : "failed";
}

Test(verify_random, where_select_does_not_matter_another_order_gives_the_same_outputs) {
    int independent = 0;
    int different = 0;
    for (uint64_t seed = 0; seed < 100; seed++) {
        const bool same = strcmp(sorted_outputs(seed, "'pair', 'r'"), sorted_outputs(seed, "'r', 'pair'")) == 0;
        struct verified verified;
        verify_file(&verified, (struct verify_request){.graph.all_ties = true});
        const enum answer answer = verified.verification->findings[PROPERTY_SELECT_INDEPENDENT].answer;
        cr_assert(same || answer != ANSWER_YES, "seed %lu", seed);
        independent += answer == ANSWER_YES;
        different += !same;
        verified_free(&verified);
    }
    cr_assert(independent >= 30 && different >= 5, "%d independent, %d different", independent, different);
}

/* One atomic whose table is the graph. */
enum { NODES = 7, FAR = 1000 };

struct small_graph {
    int lifetime[NODES];
    bool edge[NODES][NODES], emits[NODES];
    bool reaches[NODES][NODES]; /* in no steps or more */
};

static struct small_graph write_small_graph(uint64_t random) {
    struct small_graph graph = {0};
    bytes text = {0};
    bytes_append_text(&text, "{'root': 'G', 'types': {'G': {'outputs': ['o'], 'initial': 'n0', 'states': {");
    for (int node = 0; node < NODES; node++) {
        graph.lifetime[node] = 1 + (int)draw(&random, 9);
        graph.emits[node] = draw(&random, 4) == 0;
        bytes_printf(&text, "%s'n%d': {'ta': %d, 'choose': [", node ? ", " : "", node, graph.lifetime[node]);
        const unsigned count = (const unsigned[]){1, 1, 1, 2, 2, 4}[draw(&random, 6)];
        for (unsigned i = 0; i < count; i++) {
            const unsigned next = draw(&random, NODES);
            graph.edge[node][next] = graph.reaches[node][next] = true;
            bytes_printf(&text, "%s{'p': %g, 'emit': [%s], 'next': 'n%u'}", i ? ", " : "", 1.0 / count,
                         graph.emits[node] && i == 0 ? "'o'" : "", next);
        }
        graph.reaches[node][node] = true;
        bytes_append_text(&text, "]}");
    }
    bytes_append_text(&text, "}}}}");
    model_text_write("m.json", bytes_text(&text));
    bytes_free(&text);
    for (int via = 0; via < NODES; via++)
        for (int pair = 0; pair < NODES * NODES; pair++)
            graph.reaches[pair / NODES][pair % NODES] |=
                graph.reaches[pair / NODES][via] && graph.reaches[via][pair % NODES];
    return graph;
}

struct tally {
    size_t loops;
    int least, greatest;
};

/* Tries every path from `start` that stays above it and repeats no node. */
// NOLINTNEXTLINE(misc-no-recursion): seven deep at most
static void try_paths(const struct small_graph *graph, int start, int node, unsigned used, int time,
                      struct tally *tally) {
    time += graph->lifetime[node];
    for (int next = start; next < NODES; next++) {
        if (!graph->edge[node][next])
            continue;
        if (next == start)
            *tally = (struct tally){tally->loops + 1, MIN(tally->least, time), MAX(tally->greatest, time)};
        else if (used >> next & 1)
            tally->greatest = FAR;
        else
            try_paths(graph, start, next, used | 1U << next, time, tally);
    }
}

static int units_of(const struct verification *verification, wd_time quanta) {
    return quanta == WD_NEVER ? FAR : (int)(system_ticks(verification->system, quanta) / 1000000000);
}

Test(verify_random, liveness_round_trips_and_loops_agree_with_brute_force) {
    int live = 0;
    int bounded = 0;
    for (uint64_t seed = 0; seed < 1000; seed++) {
        const struct small_graph graph = write_small_graph(seed << 32);
        struct tally trips = {.least = FAR};
        struct tally all = {0};
        bool recurs = true;
        try_paths(&graph, 0, 0, 0, 0, &trips);
        for (int node = 0; node < NODES; node++) {
            bool can_emit = false;
            for (int other = 0; other < NODES; other++)
                can_emit |= graph.reaches[node][other] && graph.emits[other];
            recurs &= can_emit || !graph.reaches[0][node];
            if (graph.reaches[0][node])
                try_paths(&graph, node, node, 0, 0, &all);
        }
        struct verified verified;
        verify_file(&verified, (struct verify_request){.eventually = "G.o", .round_trip = "n0", .max_loops = 5000});
        const struct verification *found = verified.verification;
        cr_assert_eq(found->findings[PROPERTY_EVENTUALLY].answer, recurs ? ANSWER_YES : ANSWER_NO, "seed %lu", seed);
        cr_assert_eq(units_of(found, found->round_trip.least), trips.least, "seed %lu", seed);
        cr_assert_eq(units_of(found, found->round_trip.greatest), trips.greatest, "seed %lu", seed);
        cr_assert(found->loops.are_all && found->loops.list.count == all.loops, "seed %lu", seed);
        live += recurs;
        bounded += trips.least < trips.greatest && trips.greatest < FAR;
        verified_free(&verified);
    }
    cr_assert(live > 100 && live < 900 && bounded > 10, "%d live, %d bounded", live, bounded);
}
