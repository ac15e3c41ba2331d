#include "output/summary.h"

#include "base/simulated.h"
#include "output/json.h"

#include <inttypes.h>

static double efficiency(uint64_t kept, uint64_t undone) {
    return undone == 0 ? 1 : (double)kept / ((double)kept + (double)undone);
}

static uint64_t transitions_of(const struct summary *summary) {
    return ending_transitions(summary->ending) - summary->resumed_transitions;
}

static void print_federation(const struct federation_figures *figures, const struct model *model, bytes *text) {
    bytes_printf(text, "%-22s%s, for %.3f s, of which %.3f s went to waiting\n", "federate", figures->name,
                 figures->seconds, figures->waiting_seconds);
    if (figures->lookahead != WD_NEVER) {
        bytes_printf(text, "%-22s", "lookahead");
        ticks_print(&model->scale, figures->lookahead, text);
        bytes_append_text(text, ", with a delay of ");
        ticks_print(&model->scale, figures->added_delay, text);
        bytes_append_text(text, " added to each output\n");
    }
    bytes_printf(text, "%-22s%" PRIu64 ", or %.0f a second\n", "grants", figures->grants,
                 (double)figures->grants / figures->seconds);
    bytes_printf(text, "%-22s%" PRIu64 " sent and %" PRIu64 " received, or %.0f a second\n", "messages", figures->sent,
                 figures->received, (double)(figures->sent + figures->received) / figures->seconds);
}

void summary_print(const struct summary *summary, bytes *text) {
    static const char *const endings[] = {"ran until", "became passive at", "stopped itself at", "was checkpointed at"};
    const struct model *model = summary->model;
    const char *unit = model->definition->time_unit;
    bytes_printf(text, "%s %s time ", model->definition->name, endings[summary->ending.ended]);
    ticks_print(&model->scale, summary->end_time, text);
    bytes_printf(text, "%s%s\n", unit ? " " : "", unit ? unit : "");
    results_print(summary->results, text);
    bytes_printf(text, "atomics               %" PRIu32 "\nseed                  %" PRIu64 "\n", model->root->atomics,
                 model->seed);
    bytes_printf(text, "transitions           %" PRIu64 " internal, %" PRIu64 " external", summary->ending.internal,
                 summary->ending.external);
    if (model->root->holds_parallel)
        bytes_printf(text, ", %" PRIu64 " confluent", summary->ending.confluent);
    bytes_append_char(text, '\n');
    bytes_printf(text, "digest                %016" PRIx64 "\n", summary->digest);
    bytes_printf(text, "%-22s%.3f s after %.3f s of set-up, %.3g million transitions a second\n",
                 IS_SIMULATED ? "simulated wall time" : "wall time", summary->simulate_seconds, summary->setup_seconds,
                 1e-6 * (double)transitions_of(summary) / summary->simulate_seconds);
    bytes_printf(text, "ranks                 %" PRIu32 ", with at most ", summary->ranks);
    bytes_append_size(text, (double)summary->peak_rss_bytes);
    bytes_append_text(text, " of memory each\n");
    if (summary->ranks > 1)
        bytes_printf(text, "active ranks          %" PRIu32 ", with %" PRIu32 " rebalance%s\n", summary->active_ranks,
                     summary->rebalances, summary->rebalances == 1 ? "" : "s");
    if (summary->ranks > 1)
        bytes_printf(text,
                     "efficiency            %.1f%%: %" PRIu64 " transitions rolled back, %" PRIu64
                     " remote messages, %" PRIu64 " GVT rounds\n",
                     100 * efficiency(transitions_of(summary), summary->rolled_back), summary->rolled_back,
                     summary->remote_messages, summary->gvt_rounds);
    if (summary->federation)
        print_federation(summary->federation, model, text);
    explanation_print(&summary->explanation, model, text);
}

static void put_federation(const struct federation_figures *figures, const struct model *model, struct json *json) {
    json_new_line(json);
    json_open_object(json, "federation");
    json_put_text(json, "name", figures->name);
    json_put_time(json, "lookahead", &model->scale, figures->lookahead);
    json_put_time(json, "added_delay", &model->scale, figures->added_delay);
    json_put_count(json, "grants", figures->grants);
    json_put_count(json, "sent", figures->sent);
    json_put_count(json, "received", figures->received);
    json_put_count(json, "sent_bytes", figures->sent_bytes);
    json_put_count(json, "received_bytes", figures->received_bytes);
    json_put_seconds(json, "seconds", figures->seconds);
    json_put_seconds(json, "waiting_seconds", figures->waiting_seconds);
    json_close_object(json);
}

static void put_run(const struct summary *summary, struct json *json) {
    json_new_line(json);
    json_open_object(json, "run");
    json_put_count(json, "ranks", summary->ranks);
    json_put_count(json, "active_ranks", summary->active_ranks);
    json_put_count(json, "rebalances", summary->rebalances);
    json_put_seconds(json, "setup_seconds", summary->setup_seconds);
    json_put_seconds(json, "simulate_seconds", summary->simulate_seconds);
    json_put_count(json, "rolled_back", summary->rolled_back);
    json_put_rounded(json, "efficiency", efficiency(transitions_of(summary), summary->rolled_back), 6);
    json_new_line(json);
    json_put_count(json, "remote_messages", summary->remote_messages);
    json_put_count(json, "anti_messages", summary->anti_messages);
    json_put_count(json, "gvt_rounds", summary->gvt_rounds);
    json_put_count(json, "peak_rss_bytes", summary->peak_rss_bytes);
    json_put_count(json, "total_rss_bytes", summary->total_rss_bytes);
    if (IS_SIMULATED)
        json_put_flag(json, "simulated", true);
    if (summary->federation)
        put_federation(summary->federation, summary->model, json);
    explanation_put_json(&summary->explanation, summary->model, json);
    json_close_object(json);
}

static void put_parameter(const struct model *model, const wd_field *field, struct json *json) {
    const void *value = (const char *)model->parameters + field->offset;
    if (field->kind == WD_INTEGER)
        json_put_integer(json, field->name, *(const int64_t *)value);
    else if (field->kind == WD_REAL)
        json_put_real(json, field->name, *(const double *)value);
    else if (field->kind == WD_TIME)
        json_put_time(json, field->name, &model->scale, *(const wd_time *)value);
    else if (field->kind == WD_CHOICE)
        json_put_text(json, field->name, field->choices[*(const int *)value]);
    else if (*(const char *const *)value)
        json_put_text(json, field->name, *(const char *const *)value);
    else
        json_put_null(json, field->name);
}

static void put_parameters(const struct model *model, struct json *json) {
    json_new_line(json);
    json_open_object(json, "parameters");
    for (const wd_field *field = model->definition->parameters; field && field->name; field++)
        put_parameter(model, field, json);
    json_close_object(json);
}

void summary_print_json(const struct summary *summary, bytes *text) {
    static const char *const endings[] = {"until", "passive", "stopped", "checkpoint"};
    const struct model *model = summary->model;
    struct json json = json_begin(text);
    json_put_text(&json, "model", model->definition->name);
    json_put_count(&json, "seed", model->seed);
    json_put_count(&json, "atomics", model->root->atomics);
    json_put_text(&json, "ended", endings[summary->ending.ended]);
    json_put_time(&json, "end_time", &model->scale, summary->end_time);
    json_put_text(&json, "version", WD_VERSION);
    put_parameters(model, &json);
    json_new_line(&json);
    json_open_object(&json, "transitions");
    json_put_count(&json, "internal", summary->ending.internal);
    json_put_count(&json, "external", summary->ending.external);
    json_put_count(&json, "confluent", summary->ending.confluent);
    json_close_object(&json);
    json_new_line(&json);
    json_put_hash(&json, "transitions_hash", summary->transitions_hash);
    json_put_hash(&json, "digest", summary->digest);
    json_new_line(&json);
    json_open_object(&json, "results");
    results_put_json(summary->results, &json);
    json_close_object(&json);
    put_run(summary, &json);
    json_end(&json);
}

void progress_print(const struct model *model, wd_time start, wd_time gvt, uint64_t transitions, uint64_t undone,
                    double seconds, bytes *text) {
    const double done = (double)MIN(gvt, model->until) / (double)model->until;
    bytes_printf(text, "GVT %.6g", (double)MIN(gvt, model->until) / model->scale.per_unit);
    if (model->until != WD_NEVER)
        bytes_printf(text, " (%.1f%%)", 100 * done);
    bytes_printf(text, ", %.3g million transitions a second, efficiency %.1f%%",
                 1e-6 * (double)(transitions - undone) / seconds, 100 * efficiency(transitions - undone, undone));
    const double left = seconds * (double)(model->until - MIN(gvt, model->until)) / (double)MAX(gvt - start, 0);
    if (model->until != WD_NEVER && left < 1e9)
        bytes_printf(text, ", %ld:%02ld:%02ld left", (long)left / 3600, (long)left / 60 % 60, (long)left % 60);
}
