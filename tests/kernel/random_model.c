#include "kernel/random_model.h"

#include "base/hash.h"
#include "runtime/context.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { OUT_A, OUT_B, OUT_FAN };
enum { TIMERS = 2, MOST_CHILDREN = 6, MOST_COUPLINGS = 16, NAME_SIZE = 32, HERD_PERIOD = 3 };

struct temper {
    uint64_t fuel;                    /* firings before an atomic falls passive */
    uint64_t zero_share;              /* of 8 time advances */
    uint64_t delay_share;             /* of 8 outputs and couplings */
    uint64_t failure_odds, stop_odds; /* one in this many transitions; 0 for never */
    uint64_t crash_odds;              /* the same, among speculative ones */
    bool relays;                      /* it fires only when woken, so chains grow long */
    bool replies;
    bool shows_one_byte, shows_time; /* to --sample */
    bool keeps_step;                 /* it mostly fires at multiples of a period, as do its fellows */
    size_t ballast;                  /* further bytes of state */
    uint64_t plain_firings;          /* before an atomic first uses a container */
};

struct fickle {
    uint64_t mood, fired;
    bool woken;
    wd_timer timers[TIMERS];
    wd_fifo fifo;
    wd_heap heap;
    wd_map arrays; /* of wd_array */
    wd_tally tally;
    wd_histogram histogram;
    unsigned char ballast[];
};

struct row {
    wd_time time;
    int64_t mood;
};

static const wd_table moods = {
    "moods.csv",
    (const wd_field[]){{WD_FIELD(struct row, time, WD_TIME)}, {WD_FIELD(struct row, mood, WD_INTEGER)}, {0}}};

static uint64_t whim(struct fickle *fickle, uint64_t bound) {
    fickle->mood = hash_mix(fickle->mood, 1);
    return fickle->mood % bound;
}

static void churn_containers(wd_context *ctx, struct fickle *fickle) {
    const uint64_t key = whim(fickle, 5);
    wd_array *array = NULL;
    switch (whim(fickle, 10)) {
    case 0:
    case 1:
        for (uint64_t count = whim(fickle, 6); count > 0; count--)
            wd_fifo_push(ctx, &fickle->fifo, &count, sizeof count);
        break;
    case 2:
        for (uint64_t count = whim(fickle, 9); count > 0 && fickle->fifo.count > 0; count--) {
            fickle->mood += *(const uint64_t *)wd_fifo_at(ctx, &fickle->fifo, 0);
            wd_fifo_pop(ctx, &fickle->fifo);
        }
        break;
    case 3:
    case 4:
        wd_heap_push(ctx, &fickle->heap, (int64_t)key, &fickle->mood, sizeof fickle->mood);
        break;
    case 5:
        if (fickle->heap.count > 0) {
            fickle->mood += *(const uint64_t *)wd_heap_top(ctx, &fickle->heap);
            wd_heap_pop(ctx, &fickle->heap);
        }
        break;
    case 6:
    case 7:
        array = wd_map_edit(ctx, &fickle->arrays, key, sizeof *array);
        wd_array_push(ctx, array, &fickle->mood, sizeof fickle->mood);
        fickle->mood += (*(uint64_t *)wd_array_edit(ctx, array, whim(fickle, array->count)))++;
        break;
    case 8:
        if (fickle->arrays.count > 0) {
            const uint64_t oldest = wd_map_key_at(ctx, &fickle->arrays, 0);
            wd_array_clear(ctx, wd_map_edit(ctx, &fickle->arrays, oldest, sizeof *array));
            fickle->mood += oldest + wd_map_remove(ctx, &fickle->arrays, oldest);
        }
        break;
    default:
        wd_timer_set(ctx, &fickle->timers[key % TIMERS], (wd_time)whim(fickle, 6));
    }
}

static void react(wd_context *ctx, struct fickle *fickle) {
    const struct temper *temper = wd_parameters(ctx);
    fickle->mood += (uint64_t)wd_elapsed(ctx) + (whim(fickle, 4) == 0 ? wd_random_bits(ctx) : 0);
    const bool is_plain = fickle->fired < temper->plain_firings;
    if (!is_plain)
        churn_containers(ctx, fickle);
    const uint64_t key = whim(fickle, 16) * temper->ballast / 16;
    if (temper->ballast > 0)
        fickle->mood += fickle->ballast[key]++;
    wd_tally_add(&fickle->tally, (double)whim(fickle, 1000) / 7);
    if (whim(fickle, 8) == 0) {
        if (!is_plain)
            wd_histogram_add(ctx, &fickle->histogram, (double)whim(fickle, 20));
        wd_record(ctx, &moods, &(struct row){wd_now(ctx), (int64_t)whim(fickle, 1000)});
        wd_log(ctx, "fired %llu times", (unsigned long long)fickle->fired);
    }
    /* As the crash guard would, in the middle of a transition that has changed much. */
    if (ctx->is_speculative && temper->crash_odds && fickle->mood % temper->crash_odds == 0)
        context_postpone(ctx);
    if (temper->stop_odds && whim(fickle, temper->stop_odds) == 0)
        wd_stop(ctx);
    wd_require(ctx, !temper->failure_odds || whim(fickle, temper->failure_odds) != 0);
}

static void fickle_init(wd_context *ctx, void *state) {
    struct fickle *fickle = state;
    const struct temper *temper = wd_parameters(ctx);
    fickle->mood = wd_random_bits(ctx);
    fickle->woken = whim(fickle, 12) == 0;
    if (whim(fickle, 4) == 0)
        wd_log(ctx, "starts");
    wd_require(ctx, !temper->failure_odds || whim(fickle, temper->failure_odds) != 0);
}

static wd_time fickle_time_advance(wd_context *ctx, const void *state) {
    const struct fickle *fickle = state;
    const struct temper *temper = wd_parameters(ctx);
    if (fickle->fired >= temper->fuel)
        return WD_NEVER;
    if (temper->relays)
        return fickle->woken ? fickle->mood % 64 == 0 : WD_NEVER;
    if (temper->keeps_step && fickle->mood % 16 > temper->zero_share / 2)
        return (fickle->mood % 5 == 0 ? 2 * HERD_PERIOD : HERD_PERIOD) - wd_now(ctx) % HERD_PERIOD;
    if (fickle->mood % 8 < temper->zero_share)
        return 0;
    const uint64_t advance = wd_random_below(ctx, 6);
    if (advance == 0)
        return wd_timer_deadline(fickle->timers[wd_timers_first(fickle->timers, TIMERS) % TIMERS]) < wd_now(ctx)
                   ? WD_NEVER
                   : wd_timers_advance(ctx, fickle->timers, TIMERS);
    return advance == 5 ? (wd_time)(fickle->mood >> 54) : (wd_time)advance;
}

static void fickle_output(wd_context *ctx, const void *state) {
    const struct temper *temper = wd_parameters(ctx);
    uint64_t words[24];
    for (size_t i = 0; i < LENGTH(words); i++)
        words[i] = ((const struct fickle *)state)->mood + i;
    if (temper->relays)
        wd_send(ctx, OUT_A, words, sizeof *words);
    for (uint64_t count = wd_random_below(ctx, 3); count > 0; count--) {
        const uint32_t port = (uint32_t)wd_random_below(ctx, 3);
        const uint32_t index = port == OUT_FAN ? (uint32_t)wd_random_below(ctx, 2) : 0;
        const wd_time delay = wd_random_below(ctx, 16) < temper->delay_share ? (wd_time)wd_random_below(ctx, 3) : 0;
        wd_send_to(ctx, port, index, delay, words, wd_random_below(ctx, wd_bernoulli(ctx, 0.1) ? sizeof words : 12));
    }
    wd_require(ctx, !temper->failure_odds || wd_random_below(ctx, temper->failure_odds) != 0);
}

static void fickle_internal(wd_context *ctx, void *state) {
    struct fickle *fickle = state;
    fickle->fired++;
    fickle->woken = false;
    react(ctx, fickle);
}

static void fickle_external(wd_context *ctx, void *state, const wd_message *input) {
    struct fickle *fickle = state;
    const struct temper *temper = wd_parameters(ctx);
    fickle->mood = hash_mix(fickle->mood + input->port + input->index, hash_bytes(input->data, input->size));
    fickle->woken = true;
    react(ctx, fickle);
    if (temper->replies && fickle->fired < temper->fuel && whim(fickle, 6) == 0) {
        fickle->fired++;
        wd_reply(ctx, OUT_B, 0, (wd_time)whim(fickle, 2), input->data, input->size);
    }
    if (!temper->relays && whim(fickle, 3) == 0)
        wd_keep_timer(ctx);
}

static void fickle_external_bag(wd_context *ctx, void *state, const wd_message *bag, size_t count) {
    ((struct fickle *)state)->mood += (uint64_t)wd_time_left(ctx);
    for (size_t i = 0; i < count; i++)
        fickle_external(ctx, state, &bag[i]);
}

/* The transition hears of the output function's choice. */
static void choosy_output(wd_context *ctx, const void *state) {
    if (((const struct fickle *)state)->mood % 4 == 0)
        wd_choose(ctx, (const double[]){0.25, 0.25, 0.5}, 3);
    fickle_output(ctx, state);
}

static void choosy_internal(wd_context *ctx, void *state) {
    struct fickle *fickle = state;
    if (fickle->mood % 4 == 0)
        fickle->mood += wd_chosen(ctx);
    fickle_internal(ctx, state);
}

static void fickle_confluent(wd_context *ctx, void *state, const wd_message *bag, size_t count) {
    choosy_internal(ctx, state);
    fickle_external_bag(ctx, state, bag, count);
}

static void fickle_report(wd_context *ctx, const void *state) {
    const struct fickle *fickle = state;
    wd_report_count(ctx, "mood", (int64_t)(fickle->mood >> 8));
    wd_report_tally(ctx, "tally", &fickle->tally);
    wd_report_histogram(ctx, "histogram", &fickle->histogram);
}

/* Sevenths, whose sum depends on their order unless it is exact. */
static void observe_fickle(wd_context *ctx, const void *state, double *values) {
    const struct fickle *fickle = state;
    const struct temper *temper = wd_parameters(ctx);
    const uint64_t mood = temper->shows_one_byte ? *(const uint8_t *)&fickle->mood : fickle->mood % 100000;
    values[0] = (double)mood / 7;
    values[1] = mood % 5 == 0 ? NAN : (double)(mood % 10);
    if (!temper->shows_one_byte)
        values[2] = (double)fickle->fifo.count + (temper->shows_time ? (double)wd_elapsed(ctx) : 0);
}

static void design_observables(wd_builder *builder, wd_atomic *type, struct temper *temper) {
    static const wd_observable observables[] = {{"mood"}, {"digit", WD_MEAN}, {"queued"}, {0}};
    const uint64_t way = wd_build_random(builder, 4, 0) % 4;
    temper->shows_one_byte = way == 0;
    temper->shows_time = way == 1;
    type->observables = observables;
    type->observe = observe_fickle;
    type->observables_change = temper->shows_time ? WD_WITH_TIME : WD_AT_TRANSITIONS;
    type->observed_offset = offsetof(struct fickle, mood);
    type->observed_size = temper->shows_one_byte;
}

struct designer {
    wd_builder *builder;
    uint64_t draws;
    const struct temper *temper;
    const wd_atomic *type;
    uint64_t select_share; /* of 8 coupled models */
    wd_time least_delay;
    const wd_atomic *parallel_type;
    uint64_t parallel_share; /* of 8 components */
    uint64_t parallel_draws, selects_above;
};

static uint64_t pick(struct designer *designer, uint64_t bound) {
    return wd_build_random(designer->builder, 0, designer->draws++) % bound;
}

/* It has a stream of its own, so a seed gives the same couplings in every formalism. */
static const wd_atomic *pick_type(struct designer *designer) {
    const uint64_t draw = wd_build_random(designer->builder, 2, designer->parallel_draws++);
    return designer->selects_above == 0 && draw % 8 < designer->parallel_share ? designer->parallel_type
                                                                               : designer->type;
}

static wd_time pick_delay(struct designer *designer) {
    return designer->least_delay + (pick(designer, 8) < designer->temper->delay_share ? (wd_time)pick(designer, 4) : 0);
}

static uint32_t select_by_hash(const void *temper, const uint32_t *imminent, size_t count) {
    const uint64_t hash = hash_bytes(imminent, count * sizeof *imminent);
    return ((const struct temper *)temper)->failure_odds && hash % 61 == 0 ? 1000 : imminent[hash % count];
}

struct child_design {
    char name[NAME_SIZE];
    bool is_array, is_atomic;
};

static void couple_at_random(struct designer *designer, wd_coupled *coupled, const struct child_design *children,
                             size_t count) {
    bool used[MOST_CHILDREN + 1][2][MOST_CHILDREN + 1][2] = {0};
    for (uint64_t tries = pick(designer, MOST_COUPLINGS); tries > 0; tries--) {
        const size_t from = pick(designer, count + 1);
        const size_t to = pick(designer, from == count ? count : count + 1);
        const size_t from_port = pick(designer, 2);
        const size_t to_port = pick(designer, 2);
        if (used[from][from_port][to][to_port])
            continue;
        used[from][from_port][to][to_port] = true;
        const bool binds = from < count && children[from].is_array;
        const char *const indices[] = {"[*]", "[1]", "[i]", "[i+1]"};
        char source[2 * NAME_SIZE];
        char target[2 * NAME_SIZE];
        if (from == count)
            (void)snprintf(source, sizeof source, "%c", "pq"[from_port]);
        else
            (void)snprintf(source, sizeof source, "%s%s.%c", children[from].name, binds ? "[i]" : "", "ab"[from_port]);
        if (to == count)
            (void)snprintf(target, sizeof target, "%c", "ab"[to_port]);
        else
            (void)snprintf(target, sizeof target, "%s%s.%c", children[to].name,
                           children[to].is_array ? indices[pick(designer, binds ? 4 : 2)] : "", "pq"[to_port]);
        wd_couple_delayed(coupled, source, target, pick_delay(designer));
    }
}

static void couple_fans(struct designer *designer, wd_coupled *coupled, const struct child_design *children,
                        size_t count) {
    for (size_t from = 0; from < count; from++) {
        for (size_t to = 0; children[from].is_atomic && to < count; to++) {
            if (to != from && (!children[to].is_atomic || pick(designer, 3) != 0))
                continue;
            char source[2 * NAME_SIZE];
            char target[2 * NAME_SIZE];
            const bool one_slot = to != from && pick(designer, 2);
            (void)snprintf(source, sizeof source, "%.9s%s.fan[%s]", children[from].name,
                           children[from].is_array ? "[i]" : "", one_slot ? "1" : "j");
            (void)snprintf(target, sizeof target, "%.9s%s.slots[%s]", children[to].name,
                           !children[to].is_array ? ""
                           : one_slot             ? "[0]"
                                                  : "[j]",
                           one_slot ? "7" : "j");
            wd_couple_delayed(coupled, source, target, pick_delay(designer));
        }
    }
}

// NOLINTNEXTLINE(misc-no-recursion)
static wd_coupled *design_coupled(struct designer *designer, uint64_t depth) {
    wd_coupled *coupled = wd_coupled_new(designer->builder, "Random", WD_NAMES("p", "q"), WD_NAMES("a", "b"));
    struct child_design children[MOST_CHILDREN];
    const char *order[MOST_CHILDREN + 1] = {0};
    /* No Parallel atomic may lie below a Select function, so a model that has some must decide beforehand. */
    const bool may_select = designer->parallel_share == 0 || pick(designer, 8) < designer->select_share;
    designer->selects_above += may_select;
    const size_t count = 1 + pick(designer, depth > 1 ? 3 : MOST_CHILDREN);
    for (size_t i = 0; i < count; i++) {
        struct child_design *child = &children[i];
        *child =
            (struct child_design){.is_array = pick(designer, 4) == 0, .is_atomic = depth == 0 || pick(designer, 2)};
        (void)snprintf(child->name, sizeof child->name, "c%zu", i);
        if (child->is_atomic && child->is_array)
            wd_add_atomic_array(coupled, child->name, 2 + (int64_t)pick(designer, 3), pick_type(designer),
                                designer->temper);
        else if (child->is_atomic)
            wd_add_atomic(coupled, child->name, pick_type(designer), designer->temper);
        else if (child->is_array)
            wd_add_coupled_array(coupled, child->name, 2, design_coupled(designer, depth - 1));
        else
            wd_add_coupled(coupled, child->name, design_coupled(designer, depth - 1));
        const size_t position = pick(designer, i + 1);
        order[i] = order[position];
        order[position] = child->name;
    }
    couple_at_random(designer, coupled, children, count);
    couple_fans(designer, coupled, children, count);
    wd_select_order(coupled, order);
    designer->selects_above -= may_select;
    if (designer->parallel_share > 0 ? may_select : pick(designer, 8) < designer->select_share)
        wd_select_function(coupled, select_by_hash, designer->temper);
    return coupled;
}

/* Each stage wakes the one before it in Select order, which makes a chain as long as the line. */
static wd_coupled *design_relay(struct designer *designer) {
    wd_coupled *line = wd_coupled_new(designer->builder, "Relay", NULL, NULL);
    wd_add_atomic_array(line, "stage", 20 + (int64_t)pick(designer, 60), pick_type(designer), designer->temper);
    wd_couple(line, "stage[i].a", "stage[i-1].p");
    wd_couple(line, "stage[i].b", pick(designer, 2) ? "stage[i].q" : "stage[i+2].q");
    wd_couple_delayed(line, "stage[i].fan[j]", "stage[i].slots[j]", 1 + pick_delay(designer));
    return line;
}

/* Many atomics fire in one round, and some are put off and called back in between. */
static wd_coupled *design_herd(struct designer *designer) {
    wd_coupled *herd = wd_coupled_new(designer->builder, "Herd", NULL, NULL);
    wd_add_atomic(herd, "dog", pick_type(designer), designer->temper);
    wd_add_atomic_array(herd, "sheep", 8 + (int64_t)pick(designer, 24), designer->parallel_type, designer->temper);
    wd_couple(herd, "sheep[i].a", "sheep[i+1].p");
    wd_couple(herd, "sheep[i].a", "sheep[i-2].p");
    wd_couple_delayed(herd, "sheep[i].b", "sheep[i+3].q", pick_delay(designer));
    wd_couple(herd, "sheep[5].b", "dog.p");
    wd_couple(herd, "dog.a", "sheep[*].q");
    wd_couple(herd, "dog.fan[j]", "sheep[j].slots[j]");
    wd_couple_delayed(herd, "sheep[i].fan[j]", "sheep[i].slots[j]", pick_delay(designer));
    return herd;
}

/* With each island on one rank there is a horizon, as well as deliveries with no delay. */
static wd_coupled *design_islands(struct designer *designer) {
    wd_coupled *island = wd_coupled_new(designer->builder, "Island", WD_NAMES("p"), WD_NAMES("a"));
    wd_add_atomic_array(island, "islander", 2, pick_type(designer), designer->temper);
    wd_couple(island, "p", "islander[0].p");
    wd_couple(island, "islander[i].a", "a");
    wd_couple(island, "islander[0].b", "islander[1].q");
    wd_couple(island, "islander[0].a", "islander[1].p");
    wd_couple(island, "islander[i].fan[j]", "islander[j].slots[j]");
    wd_coupled *sea = wd_coupled_new(designer->builder, "Islands", NULL, NULL);
    wd_add_coupled_array(sea, "island", 3 + (int64_t)pick(designer, 4), island);
    const wd_time delay = 1 + (wd_time)pick(designer, 12);
    wd_couple_delayed(sea, "island[i].a", "island[i+1].p", delay);
    wd_couple_delayed(sea, "island[i].a", "island[0].p", delay + (wd_time)pick(designer, 2));
    return sea;
}

static const wd_atomic *design_parallel_type(wd_builder *builder, const wd_atomic *classic) {
    const uint64_t draw = wd_build_random(builder, 3, 0);
    wd_atomic *type = wd_alloc(builder, 1, sizeof *type);
    *type = *classic;
    type->name = "ParallelFickle";
    type->parallel = true;
    type->output = choosy_output;
    type->internal = choosy_internal;
    if (draw % 3 != 0) {
        type->external = NULL;
        type->external_bag = fickle_external_bag;
    }
    if (draw / 3 % 2 == 0)
        type->confluent = fickle_confluent;
    return type;
}

/* `parallel_share` is of 8 components. */
static wd_coupled *design(wd_builder *builder, uint64_t parallel_share) {
    static const char *const inputs[] = {"p", "q", "slots[]", NULL};
    static const char *const outputs[] = {"a", "b", "fan[]", NULL};
    static const wd_table *const tables[] = {&moods, NULL};
    struct temper *temper = wd_alloc(builder, 1, sizeof *temper);
    wd_atomic *type = wd_alloc(builder, 1, sizeof *type);
    struct designer designer = {.builder = builder, .temper = temper, .type = type, .parallel_share = parallel_share};
    temper->relays = pick(&designer, 8) == 0;
    temper->fuel = 2 + pick(&designer, temper->relays ? 8 : 24);
    temper->zero_share = pick(&designer, 8);
    temper->delay_share = pick(&designer, 9);
    temper->failure_odds = pick(&designer, 4) == 0 ? 100 + pick(&designer, 2000) : 0;
    temper->stop_odds = pick(&designer, 4) == 0 ? 20 + pick(&designer, 1000) : 0;
    temper->replies = pick(&designer, 3) == 0;
    designer.select_share = pick(&designer, 4);
    designer.least_delay = pick(&designer, 4) == 0 ? 1 + (wd_time)pick(&designer, 3) : 0;
    const bool has_islands = !temper->relays && pick(&designer, 4) == 0;
    temper->fuel *= has_islands ? 3 : 1;
    temper->stop_odds *= !has_islands;
    temper->ballast = pick(&designer, has_islands ? 3 : 6) == 0 ? pick(&designer, 10000) : 0;
    temper->plain_firings = has_islands || temper->ballast > 0 ? pick(&designer, 2 * temper->fuel) : 0;
    temper->crash_odds = wd_build_random(builder, 1, 0) % 8 == 0 ? 37 : 0;
    *type = (wd_atomic){.name = "Fickle",
                        .inputs = inputs,
                        .outputs = outputs,
                        .state_size = sizeof(struct fickle) + temper->ballast,
                        .init = fickle_init,
                        .time_advance = fickle_time_advance,
                        .output = fickle_output,
                        .internal = fickle_internal,
                        .external = fickle_external,
                        .report = fickle_report,
                        .stops = temper->stop_odds != 0,
                        .replies = temper->replies,
                        .tables = tables};
    design_observables(builder, type, temper);
    designer.parallel_type = design_parallel_type(builder, type);
    if (has_islands)
        return design_islands(&designer);
    temper->keeps_step = parallel_share > 0 && !temper->relays && wd_build_random(builder, 3, 2) % 5 == 0;
    if (temper->keeps_step)
        return design_herd(&designer);
    return temper->relays ? design_relay(&designer) : design_coupled(&designer, pick(&designer, 4));
}

static wd_coupled *build_classic(wd_builder *builder, const void *parameters) {
    return design(builder, 0);
}

/* Half of these are wholly Parallel, but for what lies below a Select function. */
static wd_coupled *build_with_bags(wd_builder *builder, const void *parameters) {
    return design(builder, MIN(2 + wd_build_random(builder, 3, 1) % 12, 8));
}

const wd_model random_model = {.name = "random", .tick = "1", .build = build_classic};
const wd_model random_parallel_model = {.name = "random-parallel", .tick = "1", .build = build_with_bags};
