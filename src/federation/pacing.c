#include "federation/pacing.h"

#include "time/ticks.h"

struct pacing pacing_new(wd_time input_delay, wd_time output_delay, wd_time wanted) {
    const bool is_one_sided = input_delay == WD_NEVER || output_delay == WD_NEVER;
    /* HLA cannot order a cause and its effect within one timestamp. */
    const wd_time least = wanted > 0 || is_one_sided ? wanted : 1;
    const wd_time own = ticks_add(input_delay == WD_NEVER ? 0 : input_delay, output_delay);
    return (struct pacing){input_delay, output_delay, .added_delay = own < least ? least - own : 0,
                           .stride = MAX(wanted, 1), .adapts_stride = is_one_sided && wanted == 0};
}

static wd_time delay_in(const struct pacing *pacing) {
    if (pacing->input_delay != WD_NEVER)
        return pacing->input_delay;
    /* With outputs, their delay already makes up the stride, or a part of it. */
    const wd_time out = pacing->output_delay == WD_NEVER ? 0 : ticks_add(pacing->output_delay, pacing->added_delay);
    return MAX(pacing->stride - out, 0);
}

static wd_time delay_out(const struct pacing *pacing) {
    if (pacing->output_delay != WD_NEVER)
        return ticks_add(pacing->output_delay, pacing->added_delay);
    return MAX(pacing->stride - delay_in(pacing), 0);
}

wd_time pacing_lookahead(const struct pacing *pacing) {
    return ticks_add(delay_in(pacing), delay_out(pacing));
}

wd_time pacing_safe_until(const struct pacing *pacing, wd_time known) {
    return ticks_add(known, delay_in(pacing));
}

struct advance pacing_plan(const struct pacing *pacing, const struct outlook *outlook) {
    const wd_time lookahead = pacing_lookahead(pacing);
    const wd_time window_end = ticks_add(outlook->known, lookahead);
    const wd_time next_send =
        MIN(ticks_add(outlook->next_event, delay_out(pacing)), ticks_add(outlook->next_output, pacing->added_delay));
    /* Where the next window would be empty, it skips ahead. An input must then cut the advance short, since the model
     * may answer it. */
    if (!outlook->expects_inputs && next_send >= ticks_add(window_end, lookahead))
        return (struct advance){MIN(next_send, outlook->until), true};
    return (struct advance){MIN(window_end, outlook->until), false};
}

void pacing_note_window(struct pacing *pacing, double seconds, uint64_t messages) {
    /* Such a window makes a grant's cost negligible, and holds no partner up for long. */
    static const double SECONDS = 0.01;
    enum { MESSAGES = 2000, TOLERANCE = 4 };
    if (!pacing->adapts_stride)
        return;
    if (seconds < SECONDS && messages < MESSAGES && pacing->stride < WD_NEVER / 4)
        pacing->stride *= 2;
    else if (seconds > TOLERANCE * SECONDS || messages > (uint64_t)TOLERANCE * MESSAGES)
        pacing->stride = MAX(pacing->stride / 2, 1);
}
