/* Made-up federations, whose cost with and without overlap is known. */
#include "federation/overlap.h"

#include <criterion/criterion.h>

enum { LOOKAHEADS = 20000, TRANSITIONS = 10000 };

/* Seconds for one lookahead, without overlap and with it. */
struct circumstances {
    double simulating[2], waiting[2];
    double first_slowness; /* of the model, which fades over 50 lookaheads */
};

static double share_overlapped(struct circumstances how) {
    struct overlap overlap = {0};
    int overlapped = 0;
    for (uint64_t halves = 0; halves < 2 * (uint64_t)LOOKAHEADS;) {
        const bool is_on = overlap.is_on;
        const uint64_t length = is_on || halves % 2 ? 1 : 2;
        const double slowness = 1 + (halves < 100 ? how.first_slowness * (double)(100 - halves) / 100 : 0);
        /* Now and then the system holds a federate up. */
        const double stall = halves % 38 == 0 ? 5e-3 : 0;
        const double simulating = slowness * how.simulating[is_on] * (double)length / 2;
        const double waiting = slowness * how.waiting[is_on] * (double)length / 2 + stall;
        halves += length;
        overlapped += is_on;
        overlap_note_window(
            &overlap, halves / 2,
            (struct federate_effort){simulating + waiting, simulating, waiting, TRANSITIONS * length / 2});
    }
    return overlapped / (2.0 * LOOKAHEADS);
}

Test(federation_overlap, stays_on_where_it_hides_the_grants) {
    cr_assert_gt(share_overlapped((struct circumstances){{300e-6, 300e-6}, {100e-6, 10e-6}}), 0.98);
}

Test(federation_overlap, is_seldom_tried_where_the_rti_has_no_core) {
    const double share = share_overlapped((struct circumstances){{300e-6, 400e-6}, {100e-6, 80e-6}});
    cr_assert(share > 0 && share < 0.02, "%g", share);
}

Test(federation_overlap, a_model_that_warms_up_does_not_make_it_win) {
    cr_assert_lt(share_overlapped((struct circumstances){{300e-6, 300e-6}, {100e-6, 110e-6}, .first_slowness = 1}),
                 0.02);
}

Test(federation_overlap, is_not_tried_where_it_cannot_help) {
    cr_assert_eq(share_overlapped((struct circumstances){{300e-6, 300e-6}, {0, 0}}), 0, "no waiting");
    cr_assert_eq(share_overlapped((struct circumstances){{300e-6, 300e-6}, {900e-6, 0}}), 0, "a slower partner");
    cr_assert_eq(share_overlapped((struct circumstances){{10e-6, 10e-6}, {5e-6, 0}}), 0, "next to no work");
}

Test(federation_overlap, is_on_for_long_windows) {
    cr_assert_gt(share_overlapped((struct circumstances){{10e-3, 10e-3}, {0, 0}}), 0.999);
}
