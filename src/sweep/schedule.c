#include "sweep/schedule.h"

#include "sweep/interval.h"
#include "sweep/run_folder.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

enum { DEFAULT_MOST_REPLICATIONS = 1000 };

static void add_if_given(bytes *pairs, const char *subject, const char *value) {
    if (value)
        pairs_add(pairs, subject, "", value);
}

static struct table_key key_of_shared(const struct schedule *schedule) {
    const struct sweep_config *config = schedule->config;
    bytes pairs = {0};
    add_if_given(&pairs, "model", config->model.name);
    add_if_given(&pairs, UNTIL_SUBJECT, config->model.until);
    add_if_given(&pairs, "sample", config->run.sample.interval);
    add_if_given(&pairs, "sample each", config->run.sample.each);
    for (size_t i = 0; i < config->model.settings.count; i++)
        pairs_add(&pairs, SETTING_SUBJECT, config->model.settings.items[i].name, config->model.settings.items[i].value);
    const uint64_t numbers[] = {config->model.max_chain, config->keeps_files, schedule->checkpoint};
    bytes_append(&pairs, numbers, sizeof numbers);
    const struct table_key key = table_name_key(0, pairs.items, pairs.count);
    bytes_free(&pairs);
    return key;
}

/* Also leaves the run's own settings in `pairs`. */
static struct run_identity identify(struct schedule *schedule, uint32_t run) {
    const struct design *design = schedule->design;
    schedule->pairs.count = 0;
    for (size_t column = 0; column < design->columns.count; column++) {
        const struct varied varied = design->columns.items[column];
        const char *value = design_value(design, run / schedule->most_replications, column);
        if (varied.is_until)
            pairs_add(&schedule->pairs, UNTIL_SUBJECT, "", value);
        else
            pairs_add(&schedule->pairs, SETTING_SUBJECT, varied.name, value);
    }
    const uint64_t seed = schedule->first_seed + run % schedule->most_replications;
    bytes *whole = &schedule->text;
    whole->count = 0;
    bytes_append(whole, &schedule->shared_key, sizeof schedule->shared_key);
    bytes_append(whole, &seed, sizeof seed);
    /* Or two ranks could write to one run's folder at once. */
    const uint32_t repeat = schedule->points[run / schedule->most_replications].repeat;
    bytes_append(whole, &repeat, sizeof repeat);
    bytes_append_all(whole, &schedule->pairs);
    return (struct run_identity){table_name_key(0, whole->items, whole->count), schedule->program, seed};
}

static void note_ending(struct schedule *schedule, uint32_t run, const struct slip *outcome, uint64_t position) {
    assert(schedule->positions[run] == 0);
    schedule->positions[run] = position;
    schedule->points[run / schedule->most_replications].ended++;
    schedule->ended++;
    schedule->failed += outcome->kind != SLIP_DONE;
    schedule->refused += outcome->kind == SLIP_REFUSED;
    /* No table names such files, and how far they got depends on the ranks and on chance. */
    if (outcome->kind != SLIP_DONE && schedule->config->keeps_files)
        run_folder_tidy(schedule->config->out, outcome->run);
}

/* The run is about to write in its folder again. If it is killed amid that, the earlier outcome must not vouch for what
 * is there. */
static void disown_files(struct schedule *schedule, struct run_identity run) {
    schedule->text.count = 0;
    slip_append_failure(run, SLIP_FAILED, "it is being done again", &schedule->text);
    journal_add(schedule->journal, slip_at(&schedule->text, 0));
    journal_flush(schedule->journal);
}

/* A run that has failed is tried again, since the cause may be gone, unless it would end the job once more. */
static bool reuse(struct schedule *schedule, uint32_t run) {
    if (schedule->journal->latest.count == 0)
        return false;
    const struct run_identity identity = identify(schedule, run);
    const uint64_t position = journal_find(schedule->journal, identity);
    if (position == 0)
        return false;
    const struct slip *outcome = journal_read(schedule->journal, position);
    if (outcome->kind != SLIP_DONE && outcome->kind != SLIP_FATAL)
        return false;
    const bool is_outdated = !file_hashes_match(&schedule->hashes, outcome);
    const bool has_files = outcome->kind == SLIP_DONE && schedule->config->keeps_files;
    if (is_outdated || (has_files && !run_folder_exists(schedule->config->out, identity))) {
        schedule->outdated += is_outdated;
        if (has_files)
            disown_files(schedule, identity);
        return false;
    }
    note_ending(schedule, run, outcome, position);
    schedule->reused++;
    return true;
}

static void want(struct schedule *schedule, size_t point, uint32_t replications) {
    struct point_state *state = &schedule->points[point];
    for (; state->wanted < replications; state->wanted++) {
        const uint32_t run = (uint32_t)point * schedule->most_replications + state->wanted;
        schedule->wanted++;
        if (!reuse(schedule, run))
            VECTOR_PUSH(schedule->waiting) = run;
    }
}

const struct slip *schedule_outcome(const struct schedule *schedule, size_t point, uint32_t replication) {
    const uint64_t position = schedule->positions[point * schedule->most_replications + replication];
    assert(position != 0);
    return journal_read(schedule->journal, position);
}

struct figure_name figure_meaning(const char *name, int choice) {
    const char *unprefixed = pair_name(name, RESULT_PREFIX);
    if (choice == 0)
        return (struct figure_name){FIGURE_SUBJECT, name};
    return unprefixed ? (struct figure_name){FIGURE_SUBJECT, unprefixed} : (struct figure_name){TOTAL_SUBJECT, name};
}

const char *outcome_figure(const struct slip *outcome, const char *name) {
    const char *value = NULL;
    for (int choice = 0; choice < FIGURE_MEANINGS && !value; choice++) {
        const struct figure_name meaning = figure_meaning(name, choice);
        value = slip_find(outcome, meaning.subject, meaning.name);
    }
    return value;
}

/* How many times as wide as asked for the interval is. NaN if the runs give no interval. */
static double excess_width(const struct schedule *schedule, size_t point, const struct precision *precision) {
    wd_tally tally = {0};
    for (uint32_t replication = 0; replication < schedule->points[point].ended; replication++) {
        const char *value = outcome_figure(schedule_outcome(schedule, point, replication), precision->result);
        if (value && value[0] != '\0')
            wd_tally_add(&tally, strtod(value, NULL));
    }
    const double half_width = interval_half_width(&tally);
    return half_width == 0 ? 0 : half_width / (precision->half_width * (precision->is_relative ? fabs(tally.mean) : 1));
}

/* An interval narrows with the root of the replications. The estimate from a few is rough, so they double at most. They
 * grow by a tenth at least, since each look at the interval is a chance to stop at one that is narrow only by luck. */
static uint32_t replications_needed(struct schedule *schedule, size_t point) {
    struct point_state *state = &schedule->points[point];
    double worst = 0;
    state->is_precise = true;
    for (size_t i = 0; i < schedule->config->precisions.count; i++) {
        const double excess = excess_width(schedule, point, &schedule->config->precisions.items[i]);
        state->is_precise = state->is_precise && excess <= 1;
        worst = fmax(worst, excess);
    }
    if (worst <= 1)
        return state->ended;
    const double needed = ceil(state->ended * MIN(MAX(worst * worst, 1.1), 2));
    return (uint32_t)MIN(needed, schedule->most_replications);
}

/* Goes round again if the journal had all the further runs. */
static void review(struct schedule *schedule, size_t point) {
    const struct point_state *state = &schedule->points[point];
    for (uint32_t reviewed = 0; state->ended == state->wanted && reviewed < state->ended;) {
        reviewed = state->ended;
        want(schedule, point, replications_needed(schedule, point));
    }
}

static uint64_t most_replications(const struct sweep_config *config, size_t points) {
    if (config->precisions.count == 0)
        return config->replications;
    if (config->most_replications > 0)
        return config->most_replications;
    return MAX(config->replications, MIN(DEFAULT_MOST_REPLICATIONS, MOST_RUNS / points));
}

static void number_repeats(struct schedule *schedule) {
    struct table counts = {0};
    for (size_t point = 0; point < schedule->point_count; point++) {
        const struct table_key key = identify(schedule, (uint32_t)point * schedule->most_replications).key;
        const uint64_t earlier = table_get(&counts, key);
        table_put(&counts, key, earlier + 1);
        schedule->points[point].repeat = (uint32_t)earlier;
        schedule->repeated += earlier > 0;
    }
    table_free(&counts);
}

void schedule_begin(struct schedule *schedule) {
    schedule->shared_key = key_of_shared(schedule);
    schedule->point_count = design_points(schedule->design);
    schedule->most_replications = (uint32_t)most_replications(schedule->config, schedule->point_count);
    assert(schedule->point_count * schedule->most_replications <= MOST_RUNS);
    schedule->points = allocate_zeroed(schedule->point_count, sizeof *schedule->points);
    schedule->positions = allocate_zeroed(schedule->point_count * schedule->most_replications, sizeof(uint64_t));
    number_repeats(schedule);
    for (size_t point = 0; point < schedule->point_count; point++) {
        want(schedule, point, (uint32_t)schedule->config->replications);
        review(schedule, point);
    }
}

void schedule_free(struct schedule *schedule) {
    file_hashes_free(&schedule->hashes);
    free(schedule->points);
    free(schedule->positions);
    free(schedule->waiting.items);
    bytes_free(&schedule->pairs);
    bytes_free(&schedule->text);
}

uint32_t schedule_deal(struct schedule *schedule, bytes *orders) {
    assert(schedule_waiting(schedule) > 0);
    const uint32_t run = schedule->waiting.items[schedule->dealt++];
    const struct run_identity identity = identify(schedule, run);
    slip_append((struct slip){.run = identity, .kind = SLIP_ORDER}, &schedule->pairs, orders);
    return run;
}

void schedule_take_back(struct schedule *schedule, uint32_t run) {
    assert(schedule->dealt > 0);
    schedule->waiting.items[--schedule->dealt] = run;
}

void schedule_record(struct schedule *schedule, uint32_t run, const struct slip *outcome) {
    note_ending(schedule, run, outcome, journal_add(schedule->journal, outcome));
    review(schedule, run / schedule->most_replications);
}

void schedule_print_run(const struct schedule *schedule, size_t point, uint32_t replication, bytes *text) {
    const struct design *design = schedule->design;
    for (size_t column = 0; column < design->columns.count; column++)
        bytes_printf(text, "%s=%s, ", design->columns.items[column].name, design_value(design, point, column));
    bytes_printf(text, "seed %" PRIu64, schedule->first_seed + replication);
}
