/* Sorts a stride's inputs by atomic, and each atomic's by time. Both are done by counting, in the other order. */
#include "kernel/kernel.h"

enum { MOST_TIME_BITS = 11, MOVES_FOR_AN_INPUT = 16 };

static size_t roster_quotients(const struct roster *roster, const struct population *population) {
    return (population->size / ATOMIC_ALIGNMENT >> roster->shift) + 1;
}

size_t roster_bytes(const struct roster *roster, const struct population *population) {
    if (!roster->numbers)
        return 0;
    return (roster_quotients(roster, population) + 2 * population->count) * sizeof(uint32_t) + population->count;
}

void roster_free(struct roster *roster) {
    free(roster->numbers);
    free(roster->addresses);
    free(roster->inputs);
    free(roster->has_event);
    *roster = (struct roster){0};
}

static void make_roster(struct roster *roster, const struct population *population) {
    size_t least_size = SIZE_MAX;
    FOR_EACH_ATOMIC(atomic, population) {
        least_size = MIN(least_size, behaviour_atomic_size(atomic->behaviour));
    }
    roster->shift = 63U - (unsigned)__builtin_clzll(least_size / ATOMIC_ALIGNMENT);
    roster->numbers = allocate(roster_quotients(roster, population) * sizeof *roster->numbers);
    roster->addresses = allocate(population->count * sizeof *roster->addresses);
    roster->inputs = allocate_zeroed(population->count, sizeof *roster->inputs);
    roster->has_event = allocate_zeroed(population->count, sizeof *roster->has_event);
    uint32_t number = 0;
    FOR_EACH_ATOMIC(atomic, population) {
        roster->addresses[number] = population_address_of(population, atomic);
        roster->numbers[roster->addresses[number] >> roster->shift] = number;
        number++;
    }
}

struct time_bins {
    unsigned shift;
    uint32_t count;
    uint32_t next[1 << MOST_TIME_BITS]; /* first how many inputs each has */
};

static void plan_bins(struct time_bins *bins, const struct stride *stride, size_t events) {
    /* With two bins at least, the shift stays below an offset's 32 bits. */
    const int bits = MIN(63 - __builtin_clzll(events | 2), MOST_TIME_BITS);
    const uint64_t last_offset = (uint64_t)(stride->end - stride->start - 1);
    bins->shift = (unsigned)MAX(64 - __builtin_clzll(last_offset | 1) - bits, 0);
    bins->count = (uint32_t)(last_offset >> bins->shift) + 1;
    memset(bins->next, 0, bins->count * sizeof *bins->next);
}

/* A firing only earns its atomic a turn, which looks at the atomic's own next firing. Firings and inputs come in no
 * order, so this loop has no branch on which it is. */
static size_t list_inputs(struct lp *lp, struct event_span events, struct time_bins *bins) {
    struct stride *stride = &lp->stride;
    const struct roster roster = stride->roster;
    const uintptr_t atomics = (uintptr_t)lp->population.atomics;
    const wd_time start = stride->start;
    const unsigned shift = bins->shift;
    struct stride_input *input = stride->inputs.items;
    for (const struct event *event = events.first; event < events.end; event++) {
        __builtin_prefetch(event[EVENT_SPAN_SLACK].subject);
        const uint32_t is_input = !event_is_firing(event);
        uint32_t receiver = 0;
        memcpy(&receiver, event->subject + offsetof(struct message, receiver), sizeof receiver);
        const uint32_t unit = (uint32_t)(((uintptr_t)event->subject - atomics) / ATOMIC_ALIGNMENT);
        const uint32_t number = roster.numbers[(unit ^ ((unit ^ receiver) & -is_input)) >> roster.shift];
        const uint32_t offset = (uint32_t)(event->tick - start);
        *input = (struct stride_input){offset, number, event_message(event)};
        input += is_input;
        roster.has_event[number] = true;
        roster.inputs[number] += is_input;
        bins->next[offset >> shift] += is_input;
    }
    return (size_t)(input - stride->inputs.items);
}

static void deal_by_time(struct stride *stride, struct time_bins *bins) {
    for (uint32_t bin = 0, start = 0; bin < bins->count; bin++) {
        const uint32_t size = bins->next[bin];
        bins->next[bin] = start;
        start += size;
    }
    const unsigned shift = bins->shift;
    struct stride_input *dealt = stride->by_time.items;
    for (const struct stride_input *input = stride->inputs.items, *end = input + stride->inputs.count; input < end;
         input++)
        dealt[bins->next[input->offset >> shift]++] = *input;
}

static void deal_by_atomic(struct stride *stride, size_t atomics) {
    const struct roster roster = stride->roster;
    struct stride_turn *turn = stride->turns.items;
    for (uint32_t number = 0, end = 0; number < atomics; number++) {
        const uint32_t start = end;
        end += roster.inputs[number];
        roster.inputs[number] = start;
        *turn = (struct stride_turn){roster.addresses[number], end};
        turn += roster.has_event[number];
    }
    stride->turns.count = (size_t)(turn - stride->turns.items);
    struct stride_input *dealt = stride->inputs.items;
    for (const struct stride_input *input = stride->by_time.items, *end = input + stride->inputs.count; input < end;
         input++)
        dealt[roster.inputs[input->number]++] = *input;
    memset(roster.inputs, 0, atomics * sizeof *roster.inputs);
    memset(roster.has_event, 0, atomics * sizeof *roster.has_event);
}

void stride_deal(struct lp *lp, struct event_span events) {
    struct stride *stride = &lp->stride;
    const size_t count = (size_t)(events.end - events.first);
    if (!stride->roster.numbers)
        make_roster(&stride->roster, &lp->population);
    VECTOR_RESERVE(stride->inputs, count + STRIDE_SLACK);
    VECTOR_RESERVE(stride->by_time, count);
    VECTOR_RESERVE(stride->turns, MIN(count, lp->population.count) + STRIDE_SLACK);
    struct time_bins bins;
    plan_bins(&bins, stride, count);
    stride->inputs.count = list_inputs(lp, events, &bins);
    deal_by_time(stride, &bins);
    deal_by_atomic(stride, lp->population.count);
    for (size_t i = 0; i < STRIDE_SLACK; i++) {
        stride->inputs.items[stride->inputs.count + i] = (struct stride_input){0};
        stride->turns.items[stride->turns.count + i] = stride->turns.items[0];
    }
}

static int compare_inputs(const void *a, const void *b) {
    return stride_input_before(a, b) ? -1 : stride_input_before(b, a);
}

/* Most are close to their places. A crowd at one tick may not be. */
void stride_sort_inputs(struct stride_input *inputs, size_t count) {
    size_t moves = 0;
    for (size_t i = 1; i < count; i++) {
        const struct stride_input input = inputs[i];
        size_t gap = i;
        for (; gap > 0 && stride_input_before(&input, &inputs[gap - 1]); gap--)
            inputs[gap] = inputs[gap - 1];
        inputs[gap] = input;
        moves += i - gap;
        if (moves > MOVES_FOR_AN_INPUT * count) {
            sort_items(inputs, count, sizeof *inputs, compare_inputs);
            return;
        }
    }
}
