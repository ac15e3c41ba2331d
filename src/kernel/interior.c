#include "kernel/kernel.h"

enum {
    /* A thinner border would be breached too often, and a larger one would leave too little to gain. */
    LEAST_DEPTH = 8,
    MOST_DEPTH = 1024,
    ATOMICS_FOR_ONE_IN_THE_BORDER = 8,
    /* A rollback past this part of the depth narrows the window, well before a breach. */
    DEPTHS_FOR_ONE_THAT_IS_SAFE = 4,
    ALWAYS_ALLOWED_NOTICES = 256,
};

struct survey {
    struct lp *lp;
    size_t notices_left;
};

static bool expose_if_remote(void *argument, uint32_t place) {
    struct survey *survey = argument;
    const uint32_t address = population_address(&survey->lp->population, place);
    if (!(address & ADDRESS_REMOTE))
        return true;
    if (survey->notices_left-- == 0)
        return false;
    channels_send(&survey->lp->channels, address & ~ADDRESS_REMOTE,
                  (struct item){.message = {.kind = MESSAGE_EXPOSURE, .receiver_place = place}}, NULL);
    return true;
}

void interior_survey(struct lp *lp) {
    struct survey survey = {lp, lp->population.count / ATOMICS_FOR_ONE_IN_THE_BORDER + ALWAYS_ALLOWED_NOTICES};
    if (lp->routes.least_cut_delay == WD_NEVER)
        return;
    FOR_EACH_ATOMIC(atomic, &lp->population) {
        if (!routes_visit_receivers(atomic, expose_if_remote, &survey)) {
            lp->interior.is_unknown = true;
            return;
        }
    }
}

void interior_note_exposed(struct interior *interior, uint32_t address) {
    VECTOR_PUSH(interior->border) = address;
}

static size_t bitmap_words(const struct lp *lp) {
    return lp->population.size / ATOMIC_ALIGNMENT / 64 + 1;
}

static bool test_and_set(uint64_t *bitmap, uint32_t address) {
    const bool was_set = bitmap[address / 64] >> address % 64 & 1;
    bitmap[address / 64] |= UINT64_C(1) << address % 64;
    return was_set;
}

/* A breadth-first search along the couplings, from the exposed atomics. */
struct search {
    const struct population *population;
    uint64_t *is_reached;
    VECTOR(uint32_t) reached; /* addresses, by depth */
    VECTOR(size_t) depth_ends;
};

static void reach(struct search *search, uint32_t address) {
    if (!(address & ADDRESS_REMOTE) && !test_and_set(search->is_reached, address))
        VECTOR_PUSH(search->reached) = address;
}

static bool reach_place(void *argument, uint32_t place) {
    struct search *search = argument;
    reach(search, population_address(search->population, place));
    return true;
}

/* Adds whole depths while they fit. Returns whether they hold all that another rank can ever affect. */
static bool deepen(struct search *search, size_t most_depth, size_t most_atomics) {
    for (size_t next = 0; search->reached.count <= most_atomics && search->depth_ends.count < most_depth;) {
        const size_t end = search->reached.count;
        if (next == end)
            return true;
        VECTOR_PUSH(search->depth_ends) = end;
        for (; next < end; next++)
            if (!routes_visit_receivers(population_at(search->population, search->reached.items[next]), reach_place,
                                        search))
                return false;
    }
    return false;
}

static void divide(struct lp *lp, const struct search *search, bool is_closed) {
    const size_t depth = search->depth_ends.count;
    const size_t border = depth > 0 ? VECTOR_LAST(search->depth_ends) : 0;
    const size_t shallow = is_closed ? border : search->depth_ends.items[depth / DEPTHS_FOR_ONE_THAT_IS_SAFE];
    lp->interior.is_deep = allocate_zeroed(bitmap_words(lp), sizeof(uint64_t));
    FOR_EACH_ATOMIC(atomic, &lp->population) {
        atomic->history = HISTORY_OF_THE_INTERIOR;
    }
    for (size_t i = 0; i < border; i++) {
        population_at(&lp->population, search->reached.items[i])->history = 0;
        if (i >= shallow)
            test_and_set(lp->interior.is_deep, search->reached.items[i]);
    }
}

void interior_find(struct lp *lp) {
    struct search search = {&lp->population, allocate_zeroed(bitmap_words(lp), sizeof(uint64_t))};
    for (size_t i = 0; i < lp->interior.border.count; i++)
        reach(&search, lp->interior.border.items[i]);
    const uint32_t forced = lp->options.forced_border_depth;
    const bool is_closed = forced ? deepen(&search, forced, SIZE_MAX)
                                  : deepen(&search, MOST_DEPTH, lp->population.count / ATOMICS_FOR_ONE_IN_THE_BORDER);
    if (lp->population.count > 0 && (is_closed || search.depth_ends.count >= (forced ? forced : LEAST_DEPTH)))
        divide(lp, &search, is_closed);
    free(search.is_reached);
    free(search.reached.items);
    free(search.depth_ends.items);
}

void interior_abolish(struct lp *lp) {
    if (interior_exists(&lp->interior)) {
        FOR_EACH_ATOMIC(atomic, &lp->population) {
            if (is_interior(atomic))
                atomic->history = 0;
        }
    }
    interior_free(&lp->interior);
    lp->interior = (struct interior){0};
}

void interior_note_rollback(struct lp *lp, const struct atomic *unit) {
    const uint32_t address = population_address(&lp->population, unit->place);
    lp->interior.had_deep_rollback |= lp->interior.is_deep[address / 64] >> address % 64 & 1;
}

bool interior_take_warning(struct interior *interior) {
    const bool had_deep_rollback = interior->had_deep_rollback;
    interior->had_deep_rollback = false;
    return had_deep_rollback;
}

void interior_free(struct interior *interior) {
    free(interior->border.items);
    free(interior->is_deep);
}
