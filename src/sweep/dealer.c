#include "sweep/dealer.h"

#include "base/clock.h"
#include "sweep/runner.h"
#include "transport/teams.h"

#include <assert.h>
#include <math.h>

enum { LARGEST_BATCH = 2048, BATCH_GROWTH = 8, MOST_NOTICES = 20 };
static const double FIRST_PROGRESS_SECONDS = 2, LONGEST_PROGRESS_SECONDS = 60;

/* A nap keeps a team waiting, and waking from it takes a few microseconds from the run on this core. */
static const double NAP_SHARE = 1.0 / 4, SHORTEST_NAP = 20e-6, LONGEST_NAP = 1e-3;

double nap_after(double quiet_seconds) {
    return MIN(MAX(NAP_SHARE * quiet_seconds, SHORTEST_NAP), LONGEST_NAP);
}

struct dealer dealer_new(struct job *job, struct schedule *schedule, struct teams teams) {
    const double now = clock_seconds();
    struct dealer dealer = {job,
                            schedule,
                            teams,
                            allocate_zeroed(teams.count, sizeof *dealer.hands),
                            .started = now,
                            .heard_at = now,
                            .progress_due = FIRST_PROGRESS_SECONDS};
    for (uint32_t team = teams.count - 1; team > 0; team--)
        VECTOR_PUSH(dealer.free_teams) = team;
    return dealer;
}

static bool can_deal(const struct dealer *dealer) {
    return schedule_waiting(dealer->schedule) > 0 && dealer->job->problem.count == 0;
}

/* Batches shrink towards the end, so that the teams finish together. */
static void deal(struct dealer *dealer, uint32_t team, bytes *orders) {
    struct hand *hand = &dealer->hands[team];
    assert(hand->runs.count == 0);
    const size_t share = schedule_waiting(dealer->schedule) / (2 * (size_t)dealer->teams.count);
    const size_t size = MAX(MIN(hand->next_size, share), 1);
    orders->count = 0;
    while (hand->runs.count < size)
        VECTOR_PUSH(hand->runs) = schedule_deal(dealer->schedule, orders);
    hand->dealt_at = clock_seconds();
    dealer->busy_teams++;
}

/* Each is shown once, however many runs give it. */
static void show_notices(struct dealer *dealer, const char *lines) {
    bytes shown = {0};
    for (size_t length = 0; *lines != '\0' && dealer->shown_notices.count <= MOST_NOTICES; lines += length) {
        length = strcspn(lines, "\n");
        length += lines[length] != '\0';
        const struct table_key key = table_name_key(0, lines, length);
        if (table_get(&dealer->shown_notices, key))
            continue;
        table_put(&dealer->shown_notices, key, 1);
        if (dealer->shown_notices.count > MOST_NOTICES)
            bytes_append_text(&shown, "the runs' further notices are not shown\n");
        else
            bytes_append(&shown, lines, length);
    }
    job_notify(dealer->job, &shown);
    bytes_free(&shown);
}

static void record(struct dealer *dealer, uint32_t run, const struct slip *outcome) {
    struct schedule *schedule = dealer->schedule;
    const char *notices = slip_find(outcome, NOTICES_SUBJECT, "");
    if (notices)
        show_notices(dealer, notices);
    if (outcome->kind != SLIP_DONE && schedule->failed == 0) {
        bytes_append_text(&dealer->first_failure, "\nthe run with ");
        schedule_print_run(schedule, run / schedule->most_replications, run % schedule->most_replications,
                           &dealer->first_failure);
        bytes_printf(&dealer->first_failure, " has failed: %s", slip_find(outcome, CAUSE_SUBJECT, ""));
    }
    const char *changed = file_hashes_find_change(&schedule->hashes, outcome);
    if (changed && dealer->job->problem.count == 0)
        job_fail(dealer->job, STATUS_FAILED,
                 "%s has changed during the sweep; the same command keeps the runs that read it as it is then, and "
                 "does the others",
                 changed);
    schedule_record(schedule, run, outcome);
}

/* A report of no outcomes means that the team cannot work. It knows why. */
static void take_report(struct dealer *dealer, uint32_t team, const bytes *outcomes) {
    struct hand *hand = &dealer->hands[team];
    size_t ended = 0;
    FOR_EACH_SLIP(outcome, outcomes) {
        assert(ended < hand->runs.count);
        record(dealer, hand->runs.items[ended++], outcome);
    }
    journal_flush(dealer->schedule->journal);
    while (hand->runs.count > ended)
        schedule_take_back(dealer->schedule, hand->runs.items[--hand->runs.count]);
    hand->runs.count = 0;
    dealer->busy_teams--;
    dealer->heard_at = clock_seconds();
    const double fitting = ceil((double)ended * BATCH_SECONDS / (dealer->heard_at - hand->dealt_at));
    hand->next_size = (size_t)fmin(fitting, (double)MIN(BATCH_GROWTH * MAX(ended, hand->next_size), LARGEST_BATCH));
    if (team != 0 && ended > 0)
        VECTOR_PUSH(dealer->free_teams) = team;
}

static void show_progress(struct dealer *dealer, double seconds) {
    const struct schedule *schedule = dealer->schedule;
    const bool may_grow = schedule->config->precisions.count > 0;
    bytes line = {0};
    bytes_printf(&line, "%zu of %s%zu runs (%.1f%%)", schedule->ended, may_grow ? "at least " : "", schedule->wanted,
                 100 * (double)schedule->ended / (double)schedule->wanted);
    if (schedule->failed > 0)
        bytes_printf(&line, ", %zu failed", schedule->failed);
    const double rate = (double)(schedule->ended - schedule->reused) / seconds;
    if (rate > 0) {
        const long left = lround((double)(schedule->wanted - schedule->ended) / rate);
        bytes_printf(&line, ", %.3g a second, %ld:%02ld:%02ld left", rate, left / 3600, left / 60 % 60, left % 60);
    }
    bytes_append_all(&line, &dealer->first_failure);
    dealer->first_failure.count = 0;
    job_notify(dealer->job, &line);
    bytes_free(&line);
    dealer->progress_due = seconds + MIN(MAX(seconds / 4, FIRST_PROGRESS_SECONDS), LONGEST_PROGRESS_SECONDS);
}

static void serve_free_teams(struct dealer *dealer) {
    while (dealer->free_teams.count > 0 && can_deal(dealer)) {
        const uint32_t team = dealer->free_teams.items[--dealer->free_teams.count];
        deal(dealer, team, &dealer->letter);
        world_send_letter(&dealer->job->world, team_leader(dealer->teams, team), &dealer->letter);
    }
}

void dealer_attend(struct dealer *dealer) {
    serve_free_teams(dealer);
    /* Not without end, or the first rank's own team could be left waiting. */
    uint32_t from = 0;
    for (uint32_t taken = 0;
         taken < dealer->teams.count && world_take_letter(&dealer->job->world, &from, &dealer->letter); taken++) {
        take_report(dealer, team_of(dealer->teams, from), &dealer->letter);
        serve_free_teams(dealer);
    }
    const double seconds = clock_seconds() - dealer->started;
    if (seconds >= dealer->progress_due && !dealer_is_done(dealer))
        show_progress(dealer, seconds);
}

bool dealer_take_batch(struct dealer *dealer, bytes *orders) {
    if (!can_deal(dealer))
        return false;
    deal(dealer, 0, orders);
    return true;
}

void dealer_report(struct dealer *dealer, const bytes *outcomes) {
    take_report(dealer, 0, outcomes);
}

bool dealer_is_done(const struct dealer *dealer) {
    return dealer->busy_teams == 0 && !can_deal(dealer);
}

void dealer_dismiss(struct dealer *dealer) {
    assert(dealer_is_done(dealer));
    for (uint32_t team = 1; team < dealer->teams.count; team++)
        world_send_letter(&dealer->job->world, team_leader(dealer->teams, team), &(bytes){0});
    for (uint32_t team = 0; team < dealer->teams.count; team++)
        free(dealer->hands[team].runs.items);
    free(dealer->hands);
    free(dealer->free_teams.items);
    bytes_free(&dealer->letter);
    bytes_free(&dealer->first_failure);
    table_free(&dealer->shown_notices);
}
