#include "kernel/wager.h"

#include <math.h>

/* A snapshot takes a few rounds, however small the model is. The first must also wait for fresh memory. */
static const double SECONDS_FOR_A_CUT = 100e-6, SECONDS_TO_STORE_AN_ATOMIC = 100e-9;
/* In costs of a snapshot: the least time between two, and the least experience to plan a border on. */
static const double SHORTEST_INTERVAL = 40, SHORTEST_EXPERIENCE = 8;
static const double LONGEST_INTERVAL_SECONDS = 30;
/* A run that may stop repeats what it has done since its last snapshot. So it takes them more often, and begins only
 * when that costs less than an interior gains. */
static const double SHORTEST_INTERVAL_BEFORE_A_STOP = 8, SHORTEST_EXPERIENCE_BEFORE_A_STOP = 32;
/* Shares of the time: what an interior is taken to gain, and the most that breaches may lose beyond that. */
static const double GAIN = 0.1, MOST_LOSS = 0.03;

struct wager wager_new(double now, uint64_t atomics_on_a_rank, bool may_stop) {
    return (struct wager){now, SECONDS_FOR_A_CUT + SECONDS_TO_STORE_AN_ATOMIC * (double)atomics_on_a_rank,
                          .may_stop = may_stop};
}

void wager_defer(struct wager *wager, double now) {
    const double experience = wager->may_stop ? SHORTEST_EXPERIENCE_BEFORE_A_STOP : SHORTEST_EXPERIENCE;
    wager->due = now + fmax(experience * wager->snapshot_cost, (now - wager->began) / 2);
}

void wager_arm(struct wager *wager, double now) {
    wager->armed_at = now;
    wager_renew(wager, now);
}

/* A border that has held for some time will probably hold for a few times as long. Snapshots and breaches then lose
 * least together at about this interval. A stop is likely to come sooner: within as long as the run has lasted. */
void wager_renew(struct wager *wager, double now) {
    const double cost = wager->snapshot_cost;
    const double best =
        wager->may_stop ? 1.5 * sqrt(cost * (now - wager->began)) : 3 * sqrt(cost * (now - wager->armed_at));
    const double shortest = (wager->may_stop ? SHORTEST_INTERVAL_BEFORE_A_STOP : SHORTEST_INTERVAL) * cost;
    wager->snapshot_at = now;
    wager->due = now + fmax(shortest, fmin(best, LONGEST_INTERVAL_SECONDS));
}

void wager_note_snapshot_cost(struct wager *wager, double seconds) {
    /* Only half of the way, since the system may have held a rank up. */
    wager->snapshot_cost = sqrt(wager->snapshot_cost * (SECONDS_FOR_A_CUT + seconds));
}

void wager_lose(struct wager *wager, double now) {
    wager->debt += now - wager->snapshot_at - GAIN * (wager->snapshot_at - wager->armed_at);
    wager->due = fmax(now + SHORTEST_EXPERIENCE * wager->snapshot_cost, wager->began + wager->debt / MOST_LOSS);
}
