#include "kernel/kernel.h"

enum { FIRST_EVENTS_ALONE = 4, MOST_EVENTS_ALONE = 1 << 20 };

static const double SECONDS_IN_A_SAMPLE = 10e-6, SECONDS_IN_A_STEP_ALONE = 50e-6;

void gauge_init(struct gauge *gauge, bool takes_samples) {
    *gauge = (struct gauge){.events_alone = takes_samples ? FIRST_EVENTS_ALONE : SIZE_MAX};
    if (takes_samples)
        gauge->samples = allocate(KEPT_LOAD_SAMPLES * sizeof *gauge->samples);
}

static uint32_t round_of(const struct lp *lp) {
    return (uint32_t)(lp_is_alone(lp) ? lp->gauge.steps : lp->rounds.count);
}

/* The count stays odd, so that the steps do not keep ending at the same atomic of a short cycle. */
static size_t next_events_alone(size_t events, double seconds) {
    return (seconds < SECONDS_IN_A_STEP_ALONE ? MIN(events + events / 2 + 1, MOST_EVENTS_ALONE)
                                              : events - events / 4 - 1) |
           1;
}

void gauge_note_step(struct lp *lp, double seconds) {
    struct gauge *gauge = &lp->gauge;
    gauge->steps++;
    if (!gauge->samples || !lp->context.atomic)
        return;
    if (lp_is_alone(lp))
        gauge->events_alone = next_events_alone(gauge->events_alone, seconds);
    gauge->unsampled_seconds += seconds;
    if (gauge->unsampled_seconds < SECONDS_IN_A_SAMPLE)
        return;
    gauge->samples[gauge->sample_count++ % KEPT_LOAD_SAMPLES] =
        (struct load_sample){lp->context.atomic->place, round_of(lp), (float)gauge->unsampled_seconds};
    gauge->unsampled_seconds = 0;
}

static bool may_have_scribe(const struct lp *lp) {
    return lp->options.row_sink && lp->options.row_sink->writer_count > 1;
}

struct pace lp_pace(const struct lp *lp) {
    const struct pacer *pacer = &lp->pacer;
    struct pace pace = {.round = round_of(lp),
                        .committed = pacer->last_tally.transitions - pacer->last_tally.undone,
                        .useful = pacer->useful,
                        .bottleneck = pacer->bottleneck,
                        .executing = lp->stopwatch.seconds[DOING_EXECUTION],
                        .transitions = lp_transitions(lp),
                        .pending = event_queue_count(&lp->pending.queue) + cohort_left(&lp->cohort) +
                                   bags_movers_left(&lp->bags),
                        .steps = lp->gauge.steps,
                        .saved = lp->history.records,
                        .saved_bytes = lp->history.log.end + lp->history.bytes_beside_log + lp->history.bytes_compared,
                        .deep_firings = lp->chains.deep_nodes,
                        .row_bytes = may_have_scribe(lp) ? lp->sections.log.open.position : 0,
                        .cold_writes = sections_cold_writes(&lp->sections),
                        .remote_messages = lp->execution.remote_messages};
    for (enum doing doing = 0; doing < DOING_KINDS; doing++)
        pace.seconds += lp->stopwatch.seconds[doing];
    if (lp_is_alone(lp)) {
        pace.committed = pace.transitions;
        pace.useful = pace.bottleneck = pace.executing;
    }
    return pace;
}

uint32_t lp_load_samples(const struct lp *lp, uint32_t first_round, bytes *samples) {
    const struct gauge *gauge = &lp->gauge;
    const uint64_t oldest = gauge->sample_count - MIN(gauge->sample_count, KEPT_LOAD_SAMPLES);
    for (uint64_t i = oldest; i < gauge->sample_count; i++)
        if (gauge->samples[i % KEPT_LOAD_SAMPLES].round >= first_round)
            bytes_append(samples, &gauge->samples[i % KEPT_LOAD_SAMPLES], sizeof *gauge->samples);
    return oldest > 0 ? MAX(gauge->samples[oldest % KEPT_LOAD_SAMPLES].round, first_round) : first_round;
}
