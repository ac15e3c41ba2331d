#include "kernel/throttle.h"

#include <criterion/criterion.h>

Test(throttle, a_wide_firing_far_ahead_does_not_keep_a_rank_from_catching_up) {
    enum { WINDOW = 4, DELIVERIES = 10000 };
    struct chains chains;
    struct throttle throttle;
    chains_init(&chains);
    throttle_init(&throttle, &chains, 0, 1 << 30);
    throttle_note_slice(&throttle, DELIVERIES, true, 0, (struct stamp){1000});
    throttle_mark(&throttle, 0);
    for (wd_time gvt = 1; gvt < 10; gvt++) {
        throttle_commit(&throttle, &(struct stamp){gvt}, &(struct stamp){gvt});
        cr_assert_eq(throttle_allowance(&throttle, WINDOW, true), 0);
        const uint64_t allowance = throttle_allowance(&throttle, WINDOW, false);
        cr_assert_geq(allowance, WINDOW);
        throttle_note_slice(&throttle, allowance, false, 0, (struct stamp){gvt});
        throttle_mark(&throttle, 0);
        cr_assert_eq(throttle_allowance(&throttle, WINDOW, false), 0);
    }
    throttle_free(&throttle);
    chains_free(&chains);
}

Test(throttle, a_frontier_is_stale_once_most_work_lies_behind_it) {
    struct chains chains;
    struct throttle throttle;
    chains_init(&chains);
    throttle_init(&throttle, &chains, 0, 1 << 30);
    throttle_note_slice(&throttle, 10000, true, 0, (struct stamp){1000000});
    throttle_note_slice(&throttle, 30000, false, 0, (struct stamp){10});
    cr_assert(!throttle_is_stale(&throttle, 1000), "repeating its lead a few times is ordinary");
    throttle_note_slice(&throttle, 100000, false, 0, (struct stamp){20});
    cr_assert(throttle_is_stale(&throttle, 1000));
    throttle_restart(&throttle, (struct stamp){20}, 0);
    cr_assert(!throttle_is_stale(&throttle, 1000));
    throttle_free(&throttle);
    chains_free(&chains);
}
