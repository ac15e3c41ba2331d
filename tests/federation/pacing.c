/* Whatever windows it chooses, a federate keeps its promises and gets on. */
#include "federation/pacing.h"
#include "base/hash.h"
#include "time/ticks.h"

#include <criterion/criterion.h>

static wd_time draw(uint64_t *state, wd_time bound) {
    *state = hash_mix(*state, 1);
    return (wd_time)(*state % (uint64_t)bound);
}

static wd_time draw_delay(uint64_t *state) {
    return draw(state, 5) == 0 ? WD_NEVER : draw(state, 3) * draw(state, 20);
}

/* The model is only a row of events, each of which may send. An input may come at any tick that is not yet known. */
static void follow_pacing(uint64_t state, int *overlaps, int *skips) {
    const wd_time in = draw_delay(&state);
    const wd_time out = draw_delay(&state);
    struct pacing pacing = pacing_new(in, out, draw(&state, 2) * draw(&state, 30));
    wd_time next_event = 0;
    for (wd_time known = 0, window = 0; window < 200; window++) {
        const wd_time basis = pacing_known_before_request(&pacing, known);
        while (next_event < pacing_safe_until(&pacing, basis))
            next_event += 1 + draw(&state, draw(&state, 9) == 0 ? 500 : 3);
        const struct advance advance = pacing_plan(&pacing, &(struct outlook){basis, next_event, WD_NEVER});
        const wd_time requested = advance.promise - advance.lookahead;
        const wd_time way_out = ticks_add(out, pacing.added_delay);
        cr_assert(pacing_safe_until(&pacing, known) <= ticks_add(known, in), "it runs ahead of its inputs");
        cr_assert(advance.promise <= ticks_add(next_event, way_out), "an event may send too early");
        cr_assert((advance.stops_at_input ? known + advance.lookahead : advance.promise) <=
                      ticks_add(ticks_add(known, in), way_out),
                  "the answer to an input may come too early");
        cr_assert_geq(requested, known, "it does not get on");
        while (next_event < pacing_safe_until(&pacing, known))
            next_event++;
        known = requested + 1;
        *overlaps += pacing.overlap.is_on;
        *skips += advance.stops_at_input;
        const double seconds = window / 20 % 2 ? 0.05 : 1e-5 * (double)(pacing.own_window < 50);
        pacing_note_window(&pacing, known, (struct federate_effort){seconds, seconds, 0, 1},
                           3000 * (uint64_t)(pacing.own_window > 50));
    }
}

Test(federation_pacing, promises_hold_in_any_windows) {
    int overlaps = 0;
    int skips = 0;
    for (uint64_t seed = 0; seed < 2000; seed++)
        follow_pacing(seed, &overlaps, &skips);
    cr_assert(overlaps > 1000 && skips > 1000);
}

Test(federation_pacing, windows_fall_in_step_after_a_skip) {
    const struct pacing pacing = pacing_new(0, 10, 0);
    cr_assert_eq(pacing_plan(&pacing, &(struct outlook){.known = 23, .next_event = 23, WD_NEVER}).promise, 30);
    cr_assert_eq(pacing_plan(&pacing, &(struct outlook){.known = 30, .next_event = 31, WD_NEVER}).promise, 40);
}
