#include "network/flow_report.h"

#include <math.h>

struct flow_row {
    const char *src, *dst;
    int64_t bytes;
    wd_time start, fct;
    int64_t delivered, retransmits;
    wd_time ideal_fct;
    int64_t flow;
};

const wd_table flows_table = {"flows.csv", (const wd_field[]){{WD_FIELD(struct flow_row, src, WD_TEXT)},
                                                              {WD_FIELD(struct flow_row, dst, WD_TEXT)},
                                                              {WD_FIELD(struct flow_row, bytes, WD_INTEGER)},
                                                              {WD_FIELD(struct flow_row, start, WD_TIME)},
                                                              {WD_FIELD(struct flow_row, fct, WD_TIME)},
                                                              {WD_FIELD(struct flow_row, delivered, WD_INTEGER)},
                                                              {WD_FIELD(struct flow_row, retransmits, WD_INTEGER)},
                                                              {WD_FIELD(struct flow_row, ideal_fct, WD_TIME)},
                                                              {WD_FIELD(struct flow_row, flow, WD_INTEGER)},
                                                              {0}}};

void flow_report(wd_context *ctx, uint32_t flow, const struct flow_figures *figures, struct flow_totals *totals) {
    const struct fabric *fabric = fabric_of(ctx);
    const struct flow *wanted = &fabric->flows.items[flow];
    const bool is_finished = figures->finish != WD_NEVER;
    struct node_name names[2];
    const struct flow_row row = {topology_name(&fabric->topology, wanted->source, &names[0]),
                                 topology_name(&fabric->topology, wanted->destination, &names[1]),
                                 wanted->bytes,
                                 figures->start,
                                 is_finished ? figures->finish - figures->start : WD_NEVER,
                                 figures->delivered,
                                 figures->retransmits,
                                 figures->ideal_fct,
                                 flow};
    wd_record(ctx, &flows_table, &row);
    totals->flows++;
    totals->unreachable += fabric->routes[flow].there == NO_ROUTE;
    if (!is_finished)
        return;
    totals->completed++;
    if (figures->finish > totals->last_finish)
        totals->last_finish = figures->finish;
    wd_report_sample(ctx, "_fct", wd_to_units(ctx, row.fct));
    wd_report_sample(ctx, "_slowdown", fmax((double)row.fct / (double)row.ideal_fct, 1));
}

void flow_totals_report(wd_context *ctx, const struct flow_totals *totals) {
    wd_report_count(ctx, "hosts", 1);
    wd_report_count(ctx, "flows", totals->flows);
    wd_report_count(ctx, "flows_completed", totals->completed);
    wd_report_count(ctx, "flows_unreachable", totals->unreachable);
    wd_report_count(ctx, "flows_given_up", totals->given_up);
    wd_report_count(ctx, "flows_unfinished", 0); /* takes its place in the list; the summary sets it */
    wd_report_max(ctx, "_last_finish", wd_to_units(ctx, totals->last_finish));
    wd_report_count(ctx, "_measured_bytes", totals->measured_bytes);
    const struct span span = span_of_run(ctx, &fabric_of(ctx)->queue.span);
    wd_report_max(ctx, "_span", wd_to_units(ctx, span.end - span.start));
}

static void set_quantile(wd_results *results, bool has_samples, const char *name, const char *samples,
                         double fraction) {
    wd_results_set(results, name, has_samples ? wd_results_quantile(results, samples, fraction) : NAN);
}

void flows_summarize(wd_results *results, const void *parameters) {
    const double completed = wd_results_value(results, "flows_completed");
    /* A TCP flow whose last acknowledgements are all lost is both completed and given up. */
    const double unfinished = wd_results_value(results, "flows") - completed -
                              wd_results_value(results, "flows_unreachable") -
                              wd_results_value(results, "flows_given_up");
    const bool any = completed > 0;
    wd_results_set_count(results, "flows_unfinished", (int64_t)fmax(unfinished, 0));
    wd_results_set(results, "mean_fct", any ? wd_results_value(results, "_fct") : NAN);
    set_quantile(results, any, "p50_fct", "_fct", 0.5);
    set_quantile(results, any, "p99_fct", "_fct", 0.99);
    const double span = wd_results_value(results, "_span");
    wd_results_set(results, "goodput", span > 0 ? 8 * wd_results_value(results, "_measured_bytes") / span : NAN);
    wd_results_set(results, "last_finish", any ? wd_results_value(results, "_last_finish") : NAN);
    wd_results_set(results, "mean_slowdown", any ? wd_results_value(results, "_slowdown") : NAN);
    set_quantile(results, any, "p50_slowdown", "_slowdown", 0.5);
    set_quantile(results, any, "p95_slowdown", "_slowdown", 0.95);
    set_quantile(results, any, "p99_slowdown", "_slowdown", 0.99);
}
