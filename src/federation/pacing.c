#include "federation/pacing.h"

#include "time/ticks.h"

struct pacing pacing_new(wd_time input_delay, wd_time output_delay, wd_time wanted) {
    const bool is_one_sided = input_delay == WD_NEVER || output_delay == WD_NEVER;
    /* HLA cannot order a cause and its effect within one timestamp. */
    const wd_time least = wanted > 0 || is_one_sided ? wanted : 1;
    const wd_time own = ticks_add(input_delay == WD_NEVER ? 0 : input_delay, output_delay);
    return (struct pacing){input_delay, output_delay, .added_delay = own < least ? least - own : 0,
                           .own_window = MAX(wanted, 1), .chooses_window = is_one_sided && wanted == 0};
}

static wd_time delay_in(const struct pacing *pacing) {
    if (pacing->input_delay != WD_NEVER)
        return pacing->input_delay;
    /* With outputs, their delay already makes up its own window, or a part of it. */
    const wd_time out = pacing->output_delay == WD_NEVER ? 0 : ticks_add(pacing->output_delay, pacing->added_delay);
    return MAX(pacing->own_window - out, 0);
}

static wd_time delay_out(const struct pacing *pacing) {
    if (pacing->output_delay != WD_NEVER)
        return ticks_add(pacing->output_delay, pacing->added_delay);
    return MAX(pacing->own_window - delay_in(pacing), 0);
}

wd_time pacing_lookahead(const struct pacing *pacing) {
    return ticks_add(delay_in(pacing), delay_out(pacing));
}

wd_time pacing_safe_until(const struct pacing *pacing, wd_time known) {
    return ticks_add(known, delay_in(pacing));
}

wd_time pacing_known_before_request(const struct pacing *pacing, wd_time known) {
    return pacing->overlap.is_on && known != WD_NEVER ? MAX(known - pacing_lookahead(pacing) / 2, 0) : known;
}

/* Two federates whose windows are staggered would each wait for the other's to end, and so take turns. Windows that end
 * at multiples of their length fall in step again after any skip. */
static wd_time align(const struct pacing *pacing, wd_time window_end) {
    const wd_time lookahead = pacing_lookahead(pacing);
    const wd_time length = pacing->overlap.is_on ? lookahead - lookahead / 2 : lookahead;
    return window_end == WD_NEVER ? window_end : window_end - window_end % length;
}

struct advance pacing_plan(const struct pacing *pacing, const struct outlook *outlook) {
    const wd_time lookahead = pacing_lookahead(pacing);
    const wd_time window_end = ticks_add(outlook->known, lookahead);
    const wd_time next_send =
        MIN(ticks_add(outlook->next_event, delay_out(pacing)), ticks_add(outlook->next_output, pacing->added_delay));
    if (outlook->expects_inputs || next_send < ticks_add(window_end, lookahead))
        return (struct advance){align(pacing, window_end), 1};
    /* The next window would be empty, so it skips ahead. An input must cut that short, since the model may answer it.
     */
    return (struct advance){next_send, lookahead, .stops_at_input = pacing->input_delay != WD_NEVER};
}

static void adapt_window(struct pacing *pacing, double seconds, uint64_t messages) {
    /* Such a window makes a grant's cost negligible, and holds no partner up for long. */
    static const double SECONDS = 0.01;
    enum { MESSAGES = 2000, TOLERANCE = 4 };
    if (seconds < SECONDS && messages < MESSAGES && pacing->own_window < WD_NEVER / 4)
        pacing->own_window *= 2;
    else if (seconds > TOLERANCE * SECONDS || messages > (uint64_t)TOLERANCE * MESSAGES)
        pacing->own_window = MAX(pacing->own_window / 2, 1);
}

void pacing_note_window(struct pacing *pacing, wd_time known, struct federate_effort effort, uint64_t messages) {
    if (pacing->chooses_window)
        adapt_window(pacing, effort.simulating, messages);
    else
        overlap_note_window(&pacing->overlap, (uint64_t)(known / pacing_lookahead(pacing)), effort);
}
