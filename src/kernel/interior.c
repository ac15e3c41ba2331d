#include "kernel/kernel.h"

enum {
    /* A border that is so many times deeper than it must be needs no trial. */
    THICK_BORDER_FACTOR = 8,
    MOST_DEPTH = 1024,
    /* A border as small as the first of these costs little. One larger than the second leaves too little to gain. */
    ATOMICS_FOR_ONE_IN_AN_AMPLE_BORDER = 8,
    ATOMICS_FOR_ONE_IN_THE_LARGEST_BORDER = 3,
    /* A rollback past this part of the depth narrows the window, well before a breach. */
    DEPTHS_FOR_ONE_THAT_IS_SAFE = 4,
    ALWAYS_ALLOWED_NOTICES = 256,
    REMEMBERED_NOTICES = 64,
};

/* ---- Late inputs ---- */

/* The order of the atomic's last transition, compared with that of an input. A long chain may have been swept since. */
static int compare_last(const struct lp *lp, const struct atomic *atomic, const struct stamp *input) {
    /* Its output comes after all that is due before its round, and takes no input of that round. */
    if (atomic_awaits_transition(atomic))
        return stamp_before(&lp->chains, input, &(struct stamp){atomic->progress.next, atomic->progress.next_order})
                   ? 1
                   : -1;
    if (atomic->progress.last != input->tick)
        return COMPARE(atomic->progress.last, input->tick);
    if ((atomic->last_order & ORDER_LONG) && atomic->last_order >> 32 == input->order >> 32)
        return 1;
    return order_compare(&lp->chains, atomic->last_order, input->order);
}

bool interior_has_passed(const struct lp *lp, const struct atomic *atomic, const struct stamp *input) {
    return compare_last(lp, atomic, input) > 0;
}

bool interior_has_reached(const struct lp *lp, const struct atomic *atomic, const struct stamp *input) {
    return compare_last(lp, atomic, input) >= 0;
}

/* ---- Where rollbacks start ---- */

struct survey {
    struct lp *lp;
    size_t notices_left;
    uint32_t noticed[REMEMBERED_NOTICES]; /* places, plus one; many atomics may all send to one collector */
};

static bool expose_if_remote(void *argument, uint32_t place) {
    struct survey *survey = argument;
    const uint32_t address = population_address(&survey->lp->population, place);
    uint32_t *noticed = &survey->noticed[place % REMEMBERED_NOTICES];
    if (!(address & ADDRESS_REMOTE) || *noticed == place + 1)
        return true;
    *noticed = place + 1;
    channels_send(&survey->lp->channels, address & ~ADDRESS_REMOTE,
                  (struct item){.message = {.kind = MESSAGE_EXPOSURE, .receiver_place = place}}, NULL);
    return survey->notices_left-- > 0;
}

void interior_survey(struct lp *lp) {
    struct survey survey = {lp, lp->population.count / ATOMICS_FOR_ONE_IN_THE_LARGEST_BORDER + ALWAYS_ALLOWED_NOTICES};
    if (lp->routes.least_remote_delay == WD_NEVER)
        return;
    FOR_EACH_ATOMIC(atomic, &lp->population) {
        /* Other ranks wait for a beacon, so its messages are seldom late. */
        if (!beacons_announce(&lp->beacons, atomic) && !routes_visit_receivers(atomic, expose_if_remote, &survey)) {
            lp->interior.is_unsurveyed = true;
            return;
        }
    }
}

void interior_note_exposed(struct interior *interior, uint32_t address) {
    address_set_add(&interior->sources, address);
    interior->exposed_sources = interior->known_sources = interior->sources.list.count;
}

void interior_note_reached(struct lp *lp, const struct atomic *unit) {
    if (lp->interior.sources.bits)
        address_set_add(&lp->interior.sources, population_address_of(&lp->population, unit));
}

void interior_note_rollback(struct lp *lp, const struct atomic *unit) {
    struct interior *interior = &lp->interior;
    interior_note_reached(lp, unit);
    if (interior->exists)
        interior->had_deep_rollback |= address_set_has(&interior->deep, population_address_of(&lp->population, unit));
}

bool interior_take_warning(struct interior *interior) {
    const bool had_deep_rollback = interior->had_deep_rollback;
    interior->had_deep_rollback = false;
    return had_deep_rollback;
}

/* ---- The border ---- */

/* The border grows from the sources that were known at the last plan until it holds the newer ones too. Its depth is
 * thus one that would have sufficed for rollbacks that it knew nothing of. */
static void make_plan(struct lp *lp) {
    struct interior *interior = &lp->interior;
    const size_t count = lp->population.count;
    const uint32_t forced = lp->options.forced_border_depth;
    struct border_request request = {.beacons = &lp->beacons,
                                     .sources = interior->sources.list.items,
                                     .source_count = interior->known_sources,
                                     .wanted_count = interior->sources.list.count - interior->known_sources,
                                     .most_atomics = forced ? count : count / ATOMICS_FOR_ONE_IN_THE_LARGEST_BORDER,
                                     .ample_atomics = forced ? count : count / ATOMICS_FOR_ONE_IN_AN_AMPLE_BORDER,
                                     .most_depth = forced ? forced : MOST_DEPTH};
    if (request.wanted_count > 0)
        request.wanted = request.sources + request.source_count;
    border_free(&interior->plan);
    interior->plan = border_grow(&lp->population, request);
    /* One wide rollback, as at the start of a run, must not rule out an interior for ever. */
    if (interior->sources.list.count > request.most_atomics)
        address_set_truncate(&interior->sources, interior->exposed_sources);
    interior->known_sources = interior->sources.list.count;
}

static bool has_plan_held(const struct interior *interior) {
    bool has_held = interior->plan.is_complete;
    for (size_t i = interior->known_sources; i < interior->sources.list.count && has_held; i++)
        has_held = address_set_has(&interior->plan.atomics, interior->sources.list.items[i]);
    return has_held;
}

static bool has_short_chains(const struct lp *lp) {
    return lp->execution.longest_chain <= DEEP_CHAIN;
}

bool interior_plan(struct lp *lp) {
    struct interior *interior = &lp->interior;
    const struct border *plan = &interior->plan;
    if (interior->is_exposed_anywhere)
        return false;
    const bool has_held = has_plan_held(interior);
    if (!has_held)
        make_plan(lp);
    const bool is_thick = plan->is_closed || plan->layer_ends.count >= plan->needed_layers * THICK_BORDER_FACTOR;
    interior->is_ready =
        has_short_chains(lp) && (has_held || (plan->is_complete && is_thick) || lp->options.forced_border_depth);
    return interior->is_ready;
}

/* Rollbacks are to be expected in the layers that they have reached before. */
static void find_deep_atomics(struct lp *lp) {
    struct interior *interior = &lp->interior;
    const struct border *plan = &interior->plan;
    address_set_init(&interior->deep, &lp->population);
    if (plan->is_closed || plan->layer_ends.count == 0)
        return;
    const size_t shallow = MAX(plan->layer_ends.count / DEPTHS_FOR_ONE_THAT_IS_SAFE + 1, plan->needed_layers);
    for (size_t i = plan->layer_ends.items[shallow - 1]; i < plan->atomics.list.count; i++)
        if (!address_set_has(&interior->sources, plan->atomics.list.items[i]))
            address_set_add(&interior->deep, plan->atomics.list.items[i]);
}

void interior_establish(struct lp *lp) {
    struct interior *interior = &lp->interior;
    interior->exists = interior->is_ready && lp->population.count > 0 && has_short_chains(lp);
    interior->is_ready = false;
    if (!interior->exists)
        return;
    history_clear(lp); /* a journal would miss the transitions that are not saved */
    FOR_EACH_ATOMIC(atomic, &lp->population) {
        atomic->is_interior = !address_set_has(&interior->plan.atomics, population_address_of(&lp->population, atomic));
        atomic->history = 0;
    }
    find_deep_atomics(lp);
    border_free(&interior->plan);
}

void interior_abolish(struct lp *lp) {
    struct interior *interior = &lp->interior;
    if (!interior->exists)
        return;
    FOR_EACH_ATOMIC(atomic, &lp->population) {
        if (atomic->is_interior)
            atomic->history = 0;
        atomic->is_interior = false;
    }
    address_set_free(&interior->deep);
    interior->exists = interior->had_deep_rollback = false;
}

void interior_free(struct interior *interior) {
    address_set_free(&interior->sources);
    address_set_free(&interior->deep);
    border_free(&interior->plan);
}
