#include "sweep/team.h"

#include "base/clock.h"
#include "base/simulated.h"
#include "sweep/crash_notes.h"
#include "sweep/worker.h"
#include "transport/teams.h"

/* With no letters to look for, only the progress line needs the rank. */
static const double LONG_WAIT_SECONDS = 0.25;
static const double SECONDS_BETWEEN_LOOKS = 1e-3;

struct team {
    struct job *job;
    struct runner *runner;
    struct dealer *dealer;
    double next_look;
    bytes orders, outcomes;
};

static void nap(double since) {
    const struct timespec span = {0, (long)(1e9 * nap_after(clock_seconds() - since))};
    (void)nanosleep(&span, NULL); /* a macro under SimGrid, which takes no compound literal */
}

/* On a team's first rank. Leaves the orders empty if there are no more. */
static void get_batch(struct team *team) {
    struct dealer *dealer = team->dealer;
    team->orders.count = 0;
    if (!dealer) {
        uint32_t from = 0;
        for (const double start = clock_seconds(); !world_take_letter(&team->job->world, &from, &team->orders);)
            nap(start);
        return;
    }
    while (!dealer_take_batch(dealer, &team->orders) && !dealer_is_done(dealer)) {
        nap(dealer->heard_at);
        dealer_attend(dealer);
    }
}

static void report(const struct team *team) {
    if (team->dealer)
        dealer_report(team->dealer, &team->outcomes);
    else
        world_send_letter(&team->job->world, 0, &team->outcomes);
}

/* ---- A team of one rank leaves the runs to a worker ---- */

static double wait_of(const struct dealer *dealer) {
    return dealer && dealer->teams.count > 1 ? nap_after(clock_seconds() - dealer->heard_at) : LONG_WAIT_SECONDS;
}

static void supervise(struct team *team, struct worker *worker) {
    team->outcomes.count = 0;
    if (team->job->problem.count > 0 || !worker_begin_batch(worker, &team->orders, team->job))
        return;
    do {
        if (team->dealer)
            dealer_attend(team->dealer);
    } while (!worker_wait(worker, wait_of(team->dealer), &team->outcomes, team->job));
}

static void work_alone(struct team *team) {
    struct worker worker;
    worker_open(&worker, team->runner, team->job);
    for (get_batch(team); team->orders.count > 0; get_batch(team)) {
        supervise(team, &worker);
        report(team);
    }
    worker_close(&worker);
}

/* ---- A larger team does them itself ---- */

static void attend_to_dealer(void *argument, double now) {
    struct team *team = argument;
    if (now < team->next_look)
        return;
    team->next_look = now + SECONDS_BETWEEN_LOOKS;
    if (team->dealer)
        dealer_attend(team->dealer);
}

static void do_batch_together(struct team *team, const struct crash_note *note) {
    struct runner *runner = team->runner;
    const double start = clock_seconds();
    team->outcomes.count = 0;
    FOR_EACH_SLIP(order, &team->orders) {
        attend_to_dealer(team, clock_seconds());
        if (runner->config->time_limit > 0)
            runner->deadline = clock_seconds() + runner->config->time_limit;
        crash_note_begin_run(note, order);
        runner_do(runner, order, &team->outcomes);
        int64_t is_due = clock_seconds() - start >= BATCH_SECONDS;
        world_max(&runner->team, &is_due, 1);
        if (is_due)
            break;
    }
}

static void work_together(struct team *team) {
    struct runner *runner = team->runner;
    const bool leads = runner->team.rank == 0;
    /* On all ranks, since a run must know on each of them that it may be asked to pause. */
    runner->attend = attend_to_dealer;
    runner->attend_argument = team;
    struct crash_note note = crash_note_open(runner->config->out, team->job->world.rank);
    for (;;) {
        if (leads)
            get_batch(team);
        world_broadcast(&runner->team, 0, &team->orders);
        if (team->orders.count == 0)
            break;
        do_batch_together(team, &note);
        if (leads)
            report(team);
    }
    crash_note_remove(&note);
    runner->attend = NULL;
    runner->attend_argument = NULL;
}

void team_work(struct job *job, struct runner *runner, struct dealer *dealer) {
    struct team team = {job, runner, dealer};
    /* Under SimGrid all ranks share a process, which cannot be forked. */
    if (runner->team.ranks == 1 && !IS_SIMULATED)
        work_alone(&team);
    else
        work_together(&team);
    if (dealer)
        dealer_dismiss(dealer);
    bytes_free(&team.orders);
    bytes_free(&team.outcomes);
}
