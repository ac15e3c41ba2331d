#include "output/summary.h"

#include "base/simulated.h"
#include "output/json.h"

#include <inttypes.h>

static double efficiency(uint64_t kept, uint64_t undone) {
    return undone == 0 ? 1 : (double)kept / ((double)kept + (double)undone);
}

static uint64_t transitions_of(const struct summary *summary) {
    return summary->ending.internal + summary->ending.external - summary->resumed_transitions;
}

void summary_print(const struct summary *summary, bytes *text) {
    static const char *const endings[] = {"ran until", "became passive at", "stopped itself at", "was checkpointed at"};
    const struct model *model = summary->model;
    const char *unit = model->definition->time_unit;
    bytes_printf(text, "%s %s time ", model->definition->name, endings[summary->ending.ended]);
    ticks_print(&model->scale, summary->end_time, text);
    bytes_printf(text, "%s%s\n", unit ? " " : "", unit ? unit : "");
    results_print(summary->results, false, text);
    bytes_printf(text, "atomics               %" PRIu32 "\nseed                  %" PRIu64 "\n", model->root->atomics,
                 model->seed);
    bytes_printf(text, "transitions           %" PRIu64 " internal, %" PRIu64 " external\n", summary->ending.internal,
                 summary->ending.external);
    bytes_printf(text, "digest                %016" PRIx64 "\n", summary->digest);
    bytes_printf(text, "%-22s%.3f s after %.3f s of set-up, %.3g million transitions a second\n",
                 IS_SIMULATED ? "simulated wall time" : "wall time", summary->simulate_seconds, summary->setup_seconds,
                 1e-6 * (double)transitions_of(summary) / summary->simulate_seconds);
    bytes_printf(text, "ranks                 %" PRIu32 ", with at most ", summary->ranks);
    bytes_append_size(text, (double)summary->peak_rss_bytes);
    bytes_append_text(text, " of memory each\n");
    if (summary->ranks > 1)
        bytes_printf(text,
                     "efficiency            %.1f%%: %" PRIu64 " transitions rolled back, %" PRIu64
                     " remote messages, %" PRIu64 " GVT rounds\n",
                     100 * efficiency(transitions_of(summary), summary->rolled_back), summary->rolled_back,
                     summary->remote_messages, summary->gvt_rounds);
    explanation_print(&summary->explanation, model, text);
}

void summary_print_json(const struct summary *summary, bytes *text) {
    static const char *const endings[] = {"until", "passive", "stopped", "checkpoint"};
    const struct model *model = summary->model;
    bytes_append_text(text, "{\"model\": ");
    json_append_text(text, model->definition->name);
    bytes_printf(text,
                 ", \"seed\": %" PRIu64 ", \"atomics\": %" PRIu32 ", \"ended\": \"%s\", \"end_time\": ", model->seed,
                 model->root->atomics, endings[summary->ending.ended]);
    ticks_print(&model->scale, summary->end_time, text);
    bytes_printf(text, ",\n \"transitions\": {\"internal\": %" PRIu64 ", \"external\": %" PRIu64 "}",
                 summary->ending.internal, summary->ending.external);
    bytes_printf(text, ", \"digest\": \"%016" PRIx64 "\",\n \"results\": ", summary->digest);
    results_print(summary->results, true, text);
    bytes_printf(text, ",\n \"run\": {\"ranks\": %" PRIu32 ", \"setup_seconds\": %.6f, \"simulate_seconds\": %.6f",
                 summary->ranks, summary->setup_seconds, summary->simulate_seconds);
    bytes_printf(text, ", \"rolled_back\": %" PRIu64 ", \"efficiency\": %.6g", summary->rolled_back,
                 efficiency(transitions_of(summary), summary->rolled_back));
    bytes_printf(text,
                 ",\n  \"remote_messages\": %" PRIu64 ", \"anti_messages\": %" PRIu64 ", \"gvt_rounds\": %" PRIu64,
                 summary->remote_messages, summary->anti_messages, summary->gvt_rounds);
    bytes_printf(text, ", \"peak_rss_bytes\": %" PRIu64 ", \"total_rss_bytes\": %" PRIu64, summary->peak_rss_bytes,
                 summary->total_rss_bytes);
    bytes_append_text(text, IS_SIMULATED ? ", \"simulated\": true" : "");
    explanation_print_json(&summary->explanation, model, text);
    bytes_append_text(text, "}}\n");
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
