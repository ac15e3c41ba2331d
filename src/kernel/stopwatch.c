#include "kernel/stopwatch.h"

/* The period is a prime, so that it does not keep time with the rounds of GVT. */
enum { STEPS_ALL_TIMED = 512, SAMPLING_PERIOD = 61 };

void stopwatch_begin_step(struct stopwatch *stopwatch) {
    const uint64_t step = stopwatch->steps++;
    stopwatch->weight = step < STEPS_ALL_TIMED ? 1 : step % SAMPLING_PERIOD == 0 ? SAMPLING_PERIOD : 0;
    if (stopwatch_weight(stopwatch) == 0)
        return;
    stopwatch->step = (struct time_account){0};
    stopwatch->current = SPENT_COMMUNICATION;
    stopwatch->communicated = stopwatch->transport->seconds;
    stopwatch->since = clock_seconds();
}

void stopwatch_lap(struct stopwatch *stopwatch) {
    const double now = clock_seconds();
    /* A batch that fills up is sent in the middle of other work. */
    const double sending = stopwatch->transport->seconds - stopwatch->communicated;
    stopwatch->step.seconds[stopwatch->current] += MAX(now - stopwatch->since - sending, 0);
    stopwatch->step.seconds[SPENT_COMMUNICATION] += sending;
    stopwatch->communicated = stopwatch->transport->seconds;
    stopwatch->since = now;
}

void stopwatch_end_step(struct stopwatch *stopwatch, bool was_busy) {
    if (stopwatch_weight(stopwatch) == 0)
        return;
    stopwatch_lap(stopwatch);
    for (enum spent kind = 0; was_busy && kind < SPENT_KINDS; kind++)
        stopwatch->total.seconds[kind] += stopwatch->weight * stopwatch->step.seconds[kind];
    stopwatch->weight = 0;
}

struct time_account stopwatch_account(const struct stopwatch *stopwatch, struct run_time time, double undone_share) {
    struct time_account account = stopwatch->total;
    double sampled = 0;
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
        sampled += account.seconds[kind];
    if (sampled <= 0)
        return (struct time_account){{[SPENT_USEFUL] = time.busy, [SPENT_IDLE] = time.seconds - time.busy}};
    account.seconds[SPENT_UNDONE] += undone_share * account.seconds[SPENT_USEFUL];
    account.seconds[SPENT_USEFUL] *= 1 - undone_share;
    for (enum spent kind = 0; kind < SPENT_KINDS; kind++)
        account.seconds[kind] *= time.busy / sampled;
    account.seconds[SPENT_IDLE] = time.seconds - time.busy;
    return account;
}
