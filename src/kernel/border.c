#include "kernel/border.h"

#include "kernel/beacons.h"
#include "kernel/routes.h"

void address_set_init(struct address_set *set, const struct population *population) {
    *set =
        (struct address_set){.bits = allocate_zeroed(population->size / ATOMIC_ALIGNMENT / 64 + 1, sizeof(uint64_t))};
}

void address_set_add(struct address_set *set, uint32_t address) {
    if (address_set_has(set, address))
        return;
    set->bits[address / 64] |= UINT64_C(1) << address % 64;
    VECTOR_PUSH(set->list) = address;
}

void address_set_truncate(struct address_set *set, size_t count) {
    while (set->list.count > count) {
        const uint32_t address = set->list.items[--set->list.count];
        set->bits[address / 64] &= ~(UINT64_C(1) << address % 64);
    }
}

void address_set_free(struct address_set *set) {
    free(set->list.items);
    free(set->bits);
    *set = (struct address_set){0};
}

struct search {
    const struct population *population;
    const struct beacons *beacons;
    struct address_set *reached;
};

static bool reach(void *argument, uint32_t place) {
    const struct search *search = argument;
    const uint32_t address = population_address(search->population, place);
    if (!(address & ADDRESS_REMOTE))
        address_set_add(search->reached, address);
    return true;
}

/* False if one of those atomics can send almost anywhere. */
static bool reach_from(struct search search, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        const struct atomic *sender = population_at(search.population, search.reached->list.items[i]);
        if (!beacons_hold_back(search.beacons, sender) && !routes_visit_receivers(sender, reach, &search))
            return false;
    }
    return true;
}

/* Leaves the layer that did not fit in the set. */
static void add_layers(struct border *border, const struct population *population, struct border_request request) {
    for (size_t first = 0, held = 0;; first = VECTOR_LAST(border->layer_ends)) {
        const size_t end = border->atomics.list.count;
        border->is_closed = first == end;
        if (border->is_closed) {
            border->is_complete = held == request.wanted_count;
            return;
        }
        if (end > (border->is_complete ? request.ample_atomics : request.most_atomics) ||
            border->layer_ends.count == request.most_depth)
            return;
        VECTOR_PUSH(border->layer_ends) = end;
        border->needed_layers += !border->is_complete;
        while (held < request.wanted_count && address_set_has(&border->atomics, request.wanted[held]))
            held++;
        border->is_complete = held == request.wanted_count;
        if (!reach_from((struct search){population, request.beacons, &border->atomics}, first, end))
            return;
    }
}

struct border border_grow(const struct population *population, struct border_request request) {
    struct border border = {0};
    address_set_init(&border.atomics, population);
    for (size_t i = 0; i < request.source_count; i++)
        address_set_add(&border.atomics, request.sources[i]);
    add_layers(&border, population, request);
    address_set_truncate(&border.atomics, border.layer_ends.count > 0 ? VECTOR_LAST(border.layer_ends) : 0);
    return border;
}

void border_free(struct border *border) {
    address_set_free(&border->atomics);
    free(border->layer_ends.items);
    *border = (struct border){0};
}
