#include "verify/trial.h"

#include "runtime/transition.h"
#include "verify/bags.h"

enum { MOST_BRANCHES = 1 << 16, MOST_CHOICES = 256 };

/* Each transition runs at both of these times. If it does the same at both, it needs neither. */
static const wd_time trial_clocks[] = {(wd_time)1 << 60, ((wd_time)1 << 61) + INT64_C(0x123456789abcdef)};

struct trial {
    struct odometer choices;
    struct move draft;
    VECTOR(struct send) sends;
    VECTOR(uint32_t) outputs;
    VECTOR(struct move) found;
    struct open_bag bag;
    bytes snapshot, input, scratch, failure;
    bytes *rows; /* where the trace goes */
};

static struct system *system_of(wd_context *ctx) {
    return (struct system *)ctx;
}

static NORETURN void refuse(wd_context *ctx, const char *reason) {
    system_refuse(system_of(ctx), ctx->atomic->place, reason);
}

static NORETURN void refuse_branching(wd_context *ctx) {
    refuse(ctx, "has more than 65536 ways, or 256 random choices, in one transition: too many for verify");
}

static NORETURN void start_again_with_clock(struct system *system) {
    system->clock_reader = system->context.atomic->place;
    system_start_again(system);
}

static size_t choose(wd_context *ctx, const double *probabilities, size_t count) {
    struct trial *trial = system_of(ctx)->trial;
    if (ctx->phase > PHASE_TIME_ADVANCE)
        wd_fail(ctx, "print and report functions cannot draw random numbers");
    size_t possible = probabilities ? 0 : count;
    for (size_t i = 0; probabilities && i < count; i++)
        possible += probabilities[i] > 0;
    if (possible == 0)
        return SIZE_MAX;
    if (possible > MOST_BRANCHES || trial->choices.position >= MOST_CHOICES)
        refuse_branching(ctx);
    size_t chosen = odometer_read(&trial->choices, (uint32_t)possible);
    for (size_t i = 0; probabilities && i <= chosen; i++)
        chosen += !(probabilities[i] > 0);
    if (possible > 1)
        trial->draft.probability *= probabilities ? probabilities[chosen] : 1 / (double)count;
    return chosen;
}

static void note_field(wd_context *ctx, enum field_kind kind, const void *field, size_t item_size) {
    struct system *system = system_of(ctx);
    struct layout *layout = &system->facts[ctx->atomic->place]->layout;
    const bool had_timers = layout->has_timers;
    /* A timer that lies elsewhere is a way to read the clock. A container that does is found as a stray. */
    if (!layout_note(layout, ctx, kind, field, item_size) && kind == FIELD_TIMER)
        system->probe.read_clock = true;
    if (layout->has_timers != had_timers)
        system_start_again(system);
}

static void note_time_left(wd_context *ctx) {
    struct kind_facts *facts = system_of(ctx)->facts[ctx->atomic->place];
    if (facts_need_firing(facts))
        return;
    facts->reads_time_left = true;
    system_start_again(system_of(ctx));
}

static void route(wd_context *ctx, const wd_message *output, wd_time delay) {
    struct system *system = system_of(ctx);
    struct trial *trial = system->trial;
    struct router *router = &system->router;
    const uint32_t message = system_add_message(system, output, &trial->scratch);
    VECTOR_PUSH(trial->outputs) = message;
    trial->draft.signature = hash_mix(hash_mix(trial->draft.signature + ctx->atomic->place, message), (uint64_t)delay);
    router_route(router, &system->hierarchy, ctx, output);
    for (size_t i = 0; i < router->departures.count; i++) {
        const struct departure *passed = &router->departures.items[i];
        trial->draft.emits_watched |= passed->from == system->watched.from && passed->port == system->watched.port &&
                                      (system->watched.slot == ANY_INDEX || passed->slot == system->watched.slot);
    }
    for (size_t i = 0; i < router->receivers.count; i++) {
        const struct receiver *receiver = &router->receivers.items[i];
        const wd_message input = {receiver->port, receiver->slot, output->data, output->size};
        const struct send send = {system_quanta(system, context_arrival(ctx, delay, receiver->delay) - ctx->now),
                                  receiver->place, system_add_message(system, &input, &trial->scratch)};
        VECTOR_PUSH(trial->sends) = send;
    }
}

static void emit(wd_context *ctx, enum effect_kind kind, const void *data, size_t size) {
    struct trial *trial = system_of(ctx)->trial;
    if (kind == EFFECT_TRACE) {
        bytes_append(trial->rows, data, size);
    } else if (kind == EFFECT_ERROR) {
        trial->failure.count = 0;
        bytes_append(&trial->failure, data, size);
    }
}

static void stop(wd_context *ctx) {
    system_of(ctx)->trial->draft.stops = true;
}

static void explain_memory(wd_context *ctx, size_t wanted, bytes *text) {
    refuse(ctx, "has containers that outgrow --memory");
}

struct trial *trial_new(struct system *system) {
    wd_context *ctx = &system->context;
    system->probe = (struct probe){.choose = choose, .note_time_left = note_time_left, .note_field = note_field};
    ctx->probe = &system->probe;
    ctx->route = route;
    ctx->emit = emit;
    ctx->stop = stop;
    ctx->explain_memory = explain_memory;
    return allocate_zeroed(1, sizeof(struct trial));
}

void trial_free(struct trial *trial) {
    free(trial->choices.wheels.items);
    free(trial->sends.items);
    free(trial->outputs.items);
    free(trial->found.items);
    open_bag_free(&trial->bag);
    bytes_free(&trial->snapshot);
    bytes_free(&trial->input);
    bytes_free(&trial->scratch);
    bytes_free(&trial->failure);
    free(trial);
}

/* Makes the atomic the running one, in that local state at that tick. */
static void set_up(struct system *system, uint32_t place, const struct part *part, wd_time tick) {
    wd_context *ctx = &system->context;
    const struct kind_facts *facts = system->facts[place];
    ctx->atomic = population_find(&system->population, place);
    ctx->now = tick;
    ctx->keep_timer = ctx->has_set_timer = false;
    snapshot_clear(ctx);
    if (!part) {
        ctx->atomic->progress = (struct progress){.last = tick, .next = WD_NEVER};
        return;
    }
    /* Few kinds depend on the next firing. For the others, a mark in its place shows whether a transition keeps it. */
    const wd_time next = facts_need_firing(facts) ? ticks_add(tick, system_ticks(system, part->remaining)) : TIMER_KEPT;
    ctx->atomic->progress = (struct progress){.last = tick - system_ticks(system, part->elapsed), .next = next};
    snapshot_restore(ctx, &facts->layout, system_is_clocked(system), string_set_at(&facts->snapshots, part->local));
}

static void take_result(struct system *system) {
    wd_context *ctx = &system->context;
    struct trial *trial = system->trial;
    struct kind_facts *facts = system->facts[ctx->atomic->place];
    const wd_time next = ctx->atomic->progress.next;
    trial->draft.lifetime = next == TIMER_KEPT || next == WD_NEVER ? next : next - ctx->now;
    const enum snapshot_result result = snapshot_take(ctx, &facts->layout, system_is_clocked(system), &trial->snapshot);
    system->probe.read_clock |= result == SNAPSHOT_NEEDS_CLOCK;
    if (result == SNAPSHOT_STRAY_CONTAINER)
        refuse(ctx, "keeps a container inside another, or moves or overwrites one; verify can only compare "
                    "containers that stay members of the state");
    trial->draft.local = string_set_add(&facts->snapshots, string_of(&trial->snapshot));
}

static enum transition_kind parallel_kind(const struct occasion *occasion) {
    if (occasion->cause == EMPTY_BAG)
        return TRANSITION_INTERNAL;
    return occasion->output == OUTPUT_NOT_GIVEN ? TRANSITION_EXTERNAL : TRANSITION_CONFLUENT;
}

/* It lasts until the next call. */
static struct bag bag_of(const struct system *system, const struct occasion *occasion) {
    struct open_bag *open = &system->trial->bag;
    bag_open(system, occasion->cause, open);
    return (struct bag){.messages = open->messages.items,
                        .count = open->messages.count,
                        .chosen = occasion->output >= OUTPUT_CHOSE ? occasion->output - OUTPUT_CHOSE : SIZE_MAX};
}

/* False if it fails. */
static bool attempt(struct system *system, const struct occasion *occasion, wd_time tick) {
    wd_context *ctx = &system->context;
    if (setjmp(ctx->escape))
        return false;
    set_up(system, occasion->place, occasion->cause == CAUSE_INIT ? NULL : &occasion->part, tick);
    if (occasion->cause == CAUSE_INIT) {
        transition_init(ctx, ctx->atomic);
    } else if (occasion->cause == CAUSE_FIRING) {
        transition_output(ctx, ctx->atomic);
        transition_internal(ctx, ctx->atomic);
    } else if (occasion->cause == CAUSE_OUTPUT) {
        transition_parallel_output(ctx, ctx->atomic);
        system->trial->draft.output = ctx->chosen == SIZE_MAX ? OUTPUT_GIVEN : OUTPUT_CHOSE + (uint32_t)ctx->chosen;
    } else if (system_is_parallel(system, occasion->place)) {
        const struct bag bag = bag_of(system, occasion);
        transition_parallel(ctx, ctx->atomic, parallel_kind(occasion), &bag);
    } else {
        const wd_message input = system_message(system, occasion->cause, &system->trial->input);
        transition_external(ctx, ctx->atomic, &input, 0);
    }
    take_result(system);
    return true;
}

static void learn_from_probe(struct system *system) {
    wd_context *ctx = &system->context;
    struct kind_facts *facts = system->facts[ctx->atomic->place];
    if (system->probe.drew_bits)
        refuse(ctx, "draws from a continuous distribution, or another with too many values to explore; verify can "
                    "explore wd_choose, wd_bernoulli, wd_random_below, and wd_binomial of up to 100 trials");
    if (system->probe.read_clock && !system_is_clocked(system))
        start_again_with_clock(system);
    if (system->probe.read_elapsed && !facts->reads_elapsed) {
        facts->reads_elapsed = system->keeps_elapsed = true;
        system_start_again(system);
    }
}

/* Leaves the current branch in `draft`, with its lifetime in ticks. */
static void run_branch(struct system *system, const struct occasion *occasion, wd_time tick) {
    struct trial *trial = system->trial;
    trial->draft = (struct move){.probability = 1};
    trial->choices.position = trial->sends.count = trial->outputs.count = 0;
    system->probe.read_clock = system->probe.read_elapsed = system->probe.drew_bits = false;
    if (!attempt(system, occasion, tick)) {
        context_begin_message(&system->context);
        trial->draft.failure = bytes_text(&trial->failure) + system->context.text.count;
    }
    learn_from_probe(system);
}

static bool same_move(const struct move *a, const struct move *b) {
    return a->local == b->local && a->lifetime == b->lifetime && a->signature == b->signature && a->stops == b->stops &&
           a->output == b->output && a->probability == b->probability && !a->failure == !b->failure;
}

static void *keep(struct system *system, const void *data, size_t size) {
    return size > 0 ? memcpy(pool_take(&system->moves, size), data, size) : NULL;
}

static struct move find_move(struct system *system, const struct occasion *occasion) {
    const struct trial *trial = system->trial;
    const bool clocked = system_is_clocked(system);
    run_branch(system, occasion, clocked ? system_ticks(system, occasion->now) : trial_clocks[0]);
    const struct move first = trial->draft;
    run_branch(system, occasion, clocked ? system_ticks(system, occasion->now) : trial_clocks[1]);
    struct move move = trial->draft;
    if (!same_move(&first, &move) && !clocked)
        start_again_with_clock(system);
    if (!same_move(&first, &move))
        refuse(&system->context, "gives two results for one state and input: look for state in a global variable, "
                                 "or for bytes that are not initialised, such as a struct's padding");
    move.lifetime = move.lifetime == TIMER_KEPT ? TIMER_KEPT : system_quanta(system, move.lifetime);
    move.send_count = (uint32_t)trial->sends.count;
    move.sends = keep(system, trial->sends.items, trial->sends.count * sizeof *move.sends);
    move.output_count = (uint32_t)trial->outputs.count;
    move.outputs = keep(system, trial->outputs.items, trial->outputs.count * sizeof *move.outputs);
    move.failure = move.failure ? keep(system, move.failure, strlen(move.failure) + 1) : NULL;
    /* The same chances, multiplied in another order, differ in a double's last bits. */
    const float rounded = (float)move.probability;
    if (move.probability != 1)
        move.signature += hash_bytes(&rounded, sizeof rounded);
    return move;
}

const struct moves *trial_run(struct system *system, const struct occasion *occasion) {
    struct trial *trial = system->trial;
    odometer_reset(&trial->choices);
    trial->found.count = 0;
    do {
        if (trial->found.count == MOST_BRANCHES)
            refuse_branching(&system->context);
        const struct move move = find_move(system, occasion);
        VECTOR_PUSH(trial->found) = move;
    } while (odometer_advance(&trial->choices));
    struct moves *moves = pool_take(&system->moves, sizeof *moves + trial->found.count * sizeof *moves->items);
    moves->count = (uint32_t)trial->found.count;
    copy_bytes(moves->items, trial->found.items, trial->found.count * sizeof *moves->items);
    return moves;
}

void trial_print_state(struct system *system, uint32_t place, uint32_t local, bytes *text) {
    wd_context *ctx = &system->context;
    if (setjmp(ctx->escape)) {
        bytes_append_char(text, '?');
        return;
    }
    set_up(system, place, &(struct part){.local = local}, trial_clocks[0]);
    if (!ctx->atomic->behaviour->type->print_state) {
        bytes_printf(text, "#%u", local);
        return;
    }
    ctx->text.count = 0;
    context_print(ctx, NULL, &ctx->text);
    bytes_append_all(text, &ctx->text);
}

static void print_rows(struct system *system, const struct occasion *occasion, const struct move *move, wd_time tick) {
    wd_context *ctx = &system->context;
    if (setjmp(ctx->escape))
        return;
    set_up(system, occasion->place, &occasion->part, tick);
    for (uint32_t i = 0; i < move->output_count; i++) {
        const wd_message output = system_message(system, move->outputs[i], &system->trial->input);
        context_trace_output(ctx, &output);
    }
    if (move->failure || occasion->cause == CAUSE_OUTPUT)
        return;
    set_up(system, occasion->place, &(struct part){MAX(move->lifetime, 0), 0, move->local}, tick);
    if (occasion->cause == CAUSE_FIRING) {
        context_settle(ctx, TRANSITION_INTERNAL, NULL, 0);
    } else if (system_is_parallel(system, occasion->place)) {
        const struct bag bag = bag_of(system, occasion);
        context_settle(ctx, parallel_kind(occasion), bag.messages, bag.count);
    } else {
        const wd_message input = system_message(system, occasion->cause, &system->trial->input);
        context_settle(ctx, TRANSITION_EXTERNAL, &input, 1);
    }
}

void trial_print_rows(struct system *system, const struct occasion *occasion, const struct move *move, wd_time tick,
                      bytes *text) {
    system->trial->rows = text;
    system->context.wanted.trace = true;
    if (occasion->cause != CAUSE_INIT)
        print_rows(system, occasion, move, tick);
    system->context.wanted.trace = false;
}

void trial_print_failure(struct system *system, uint32_t place, const char *failure, wd_time tick, bytes *text) {
    set_up(system, place, NULL, tick);
    context_begin_message(&system->context);
    bytes_printf(text, "%s%s", bytes_text(&system->context.text), failure);
}

void trial_print_bad_select(struct system *system, const struct processor *coordinator, uint32_t child, wd_time tick,
                            bytes *text) {
    system->context.now = tick;
    if (!setjmp(system->context.escape))
        context_fail_select(&system->context, coordinator->coupled, coordinator->first_place, child);
    bytes_append_text(text, bytes_text(&system->trial->failure));
}
