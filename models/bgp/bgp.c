/* One prefix is announced, and perhaps withdrawn, in an Internet of one speaker for each AS. */
#include "bgp/bgp.h"

#include "bgp/speaker.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { MOST_SYNTHETIC_ASES = 10000000 };

struct bgp {
    const char *topology, *origin;
    wd_time mrai, withdraw_at, processing, delay;
    double jitter;
    int withdrawals;
};

struct internet {
    struct bgp_speakers speakers;
    const struct bgp *bgp;
};

enum prefix_stage { UNANNOUNCED, ANNOUNCED, WITHDRAWN };

static wd_time owner_time_advance(wd_context *ctx, const void *state) {
    const enum prefix_stage stage = *(const enum prefix_stage *)state;
    const struct internet *internet = wd_parameters(ctx);
    return stage == UNANNOUNCED ? 0 : stage == ANNOUNCED ? internet->bgp->withdraw_at : WD_NEVER;
}

static void owner_output(wd_context *ctx, const void *stage) {
    wd_send(ctx, 0, &(bool){*(const enum prefix_stage *)stage == UNANNOUNCED}, sizeof(bool));
}

static void owner_internal(wd_context *ctx, void *stage) {
    ++*(enum prefix_stage *)stage;
}

static void owner_print(wd_context *ctx, const void *stage) {
    wd_print(ctx, "%s", *(const enum prefix_stage *)stage == ANNOUNCED ? "announced" : "withdrawn");
}

static void owner_report(wd_context *ctx, const void *stage) {
    const struct internet *internet = wd_parameters(ctx);
    const bool withdrawn = *(const enum prefix_stage *)stage == WITHDRAWN;
    wd_report_count(ctx, "ases", internet->speakers.graph->as_count);
    wd_report_count(ctx, "links", internet->speakers.graph->link_count);
    wd_report_max(ctx, "_disturbed_at", withdrawn ? (double)internet->bgp->withdraw_at : 0);
}

static const wd_atomic owner_type = {
    .name = "PrefixOwner",
    .outputs = WD_NAMES("originate"),
    .state_size = sizeof(enum prefix_stage),
    .time_advance = owner_time_advance,
    .output = owner_output,
    .internal = owner_internal,
    .print_state = owner_print,
    .report = owner_report,
};

static void *load_graph(wd_builder *builder, const void *topology, size_t *size) {
    static const char synthetic[] = "synthetic:";
    if (strncmp(topology, synthetic, strlen(synthetic)) != 0) {
        wd_reader file = wd_reader_open(builder, topology);
        return as_graph_read_caida(&file, size);
    }
    wd_reader option = {builder, "bgp: parameter topology"};
    const char *count = (const char *)topology + strlen(synthetic);
    return as_graph_synthesize(&option, (uint32_t)wd_reader_integer(&option, count, "ASes", 2, MOST_SYNTHETIC_ASES),
                               size);
}

static const struct as *find_origin(wd_builder *builder, const struct bgp *bgp, const struct as_graph *graph) {
    if (!bgp->origin)
        return &graph->ases[graph->as_count - 1];
    const wd_reader option = {builder, "bgp"};
    const char *number = bgp->origin + (strncasecmp(bgp->origin, "AS", 2) == 0 ? 2 : 0);
    const struct as *origin =
        as_graph_find(graph, (uint32_t)wd_reader_integer(&option, number, "parameter origin", 0, UINT32_MAX));
    if (!origin)
        wd_reader_refuse(&option, "parameter origin: %s has no AS %s", bgp->topology, number);
    return origin;
}

static bool wire_session(const void *data, uint32_t element, uint32_t session, wd_wire *wire) {
    const struct internet *internet = data;
    const struct as_graph *graph = internet->speakers.graph;
    const struct as *as = &graph->ases[element];
    if (session >= as_degree(as))
        return false;
    const struct session *end = &as_sessions(graph, as)[session];
    /* Every AS sends its route to its customers, but only the origin's providers send theirs any other way. */
    const double traffic = as_relation(as, session) == CUSTOMER ? 1 : 0.01;
    *wire = (wd_wire){0, end->neighbour, end->reverse, internet->bgp->delay, traffic};
    return true;
}

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const struct bgp *bgp = parameters;
    const struct as_graph *graph = wd_load(builder, load_graph, bgp->topology, NULL);
    struct internet *internet = wd_alloc(builder, 1, sizeof *internet);
    *internet = (struct internet){{graph, bgp->mrai, bgp->processing, bgp->jitter, bgp->withdrawals}, bgp};
    const ptrdiff_t origin = find_origin(builder, bgp, graph) - graph->ases;

    wd_coupled *root = wd_coupled_new(builder, "Internet", NULL, NULL);
    wd_add_atomic(root, "owner", &owner_type, internet);
    wd_add_atomic_array(root, "as", graph->as_count, &bgp_speaker, &internet->speakers);
    wd_couple_by(root, "as.out", WD_NAMES("as.in"), wire_session, internet);
    wd_couple(root, "owner.originate", wd_format(builder, "as[%td].originate", origin));
    return root;
}

static void summarize(wd_results *results, const void *parameters) {
    const double ticks = wd_results_value(results, BGP_LAST_CHANGE) - wd_results_value(results, "_disturbed_at");
    const bool has_converged = !isnan(wd_results_value(results, "converged_at"));
    wd_results_set(results, "convergence_time", has_converged ? wd_results_to_units(results, fmax(ticks, 0)) : NAN);
}

const wd_model bgp_model = {
    .name = "bgp",
    .help = "BGP converges on one prefix, with a speaker for each AS of a CAIDA file",
    .time_unit = "s",
    .parameters =
        (const wd_field[]){
            {WD_FIELD(struct bgp, topology, WD_TEXT), "synthetic:1000", "a CAIDA as-rel file, or synthetic:ASES"},
            {WD_FIELD(struct bgp, origin, WD_TEXT), NULL, "the AS that owns the prefix; by default the highest"},
            {WD_FIELD(struct bgp, mrai, WD_TIME), "30s", "least time between announcements to a neighbour", .max = 1e6,
             .changeable = true},
            {WD_FIELD(struct bgp, withdraw_at, WD_TIME), "never", "when the origin withdraws the prefix"},
            {WD_FIELD(struct bgp, withdrawals, WD_CHOICE), "immediate", "whether withdrawals wait for the MRAI timer",
             .choices = WD_NAMES("immediate", "paced")},
            {WD_FIELD(struct bgp, processing, WD_TIME), "50ms", "from an update to the decision on it", .max = 1e6,
             .changeable = true},
            {WD_FIELD(struct bgp, jitter, WD_REAL), "0.25", "the most by which both timers shrink at random", .max = 1,
             .changeable = true},
            {WD_FIELD(struct bgp, delay, WD_TIME), "10ms", "of each link", .max = 1e6},
            {0}},
    .parameters_size = sizeof(struct bgp),
    .build = build,
    .summarize = summarize,
};
