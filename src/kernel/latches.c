#include "kernel/prefetch.h"

enum { LARGEST_COMMON_SIZE = 32 };

void latches_init(struct latches *latches, const struct bags *bags, const struct routes *routes) {
    /* As with the bags' links, other ranks' places take no memory. */
    if (routes->has_latches)
        latches->origins = allocate_zeroed(bags->places, sizeof *latches->origins);
}

void latches_free(struct latches *latches) {
    bytes_free(&latches->notes);
    free(latches->origins);
}

size_t latches_bytes(const struct latches *latches, const struct bags *bags) {
    return (latches->origins ? bags->owners * sizeof *latches->origins : 0) +
           MAX(latches->most_note_bytes, latches->notes.count);
}

void latches_trim(struct latches *latches) {
    if (latches_are_due(latches))
        return;
    bytes_free(&latches->notes);
    latches->most_note_bytes = 0;
}

static const char *data_of(const struct latch_note *note, size_t size) {
    return (const char *)note - ROUND_UP(size, ATOMIC_ALIGNMENT);
}

static COLD void post_as_letter(struct lp *lp, const struct latch_note *note, const struct route *route) {
    const char *data = data_of(note, note->port->latch_size);
    const uint32_t position = (uint32_t)(route - routes_of_port(note->port));
    struct letter_postmark postmark = {0};
    if (!lp_is_alone(lp))
        postmark = ((const struct letter_postmark *)data)[-1];
    const struct message message = {postmark.serial + position, postmark.id + position, .port = route->port,
                                    .sender = note->sender,     .slot = route->slot,    .size = note->port->latch_size};
    bags_insert(lp, population_find(&lp->population, note->sender + route->place), postmark.order, note->next_link,
                &message, data);
    lp_note(lp, MECHANISM_LATCH_AS_LETTER);
}

/* The notes are read from the last to the first, which is the order in which the digest takes a bag's messages. */
static const struct latch_note *note_before(const char *end) {
    return (const struct latch_note *)end - 1;
}

static size_t postmark_size(const struct lp *lp) {
    return lp_is_alone(lp) ? 0 : sizeof(struct letter_postmark);
}

/* The arguments are constants. `common_size` is that of all notes, or 0. With `is_dense` the rank's atomics are evenly
 * spaced, and the receivers are only marked. Otherwise they are listed as movers. With `is_plain` the round has no
 * letters, and the atomics are in the cache. */
ALWAYS_INLINE void set_each(struct lp *lp, bool is_dense, bool is_plain, size_t common_size) {
    struct bags *bags = &lp->bags;
    const char *const start = lp->latches.notes.items;
    const size_t postmark = postmark_size(lp);
    uint32_t *const newest = bags->newest;
    uint64_t *const origins = lp->latches.origins;
    uint8_t *const marks = bags->marks;
    const struct spacing spacing = bags->spacing;
    for (const char *end = start + lp->latches.notes.count; end > start;) {
        const struct latch_note *note = note_before(end);
        const struct route *const first = routes_of_port(note->port);
        const size_t size = common_size ? common_size : note->port->latch_size;
        const char *const data = data_of(note, size);
        /* The compiler keeps a copy in registers, since no latch can overlap it. */
        char word[LARGEST_COMMON_SIZE];
        memcpy(word, data, common_size);
        const uint32_t sender = note->sender;
        const uint32_t port = first->port;
        const struct route *route = first + note->port->singles;
        end = data - postmark;
        /* Notes of one size lie evenly, and most senders have the same routes as this one. */
        const size_t ahead = AHEAD_IN_A_LIST * (postmark + ROUND_UP(size, ATOMIC_ALIGNMENT) + sizeof *note);
        const bool prefetches = is_dense && !is_plain && common_size > 0;
        const uint32_t later_sender =
            prefetches && (size_t)(end - start) > ahead ? note_before(end - ahead)->sender : sender;
        const uintptr_t shift = ((uintptr_t)later_sender - sender) * spacing.size;
        do {
            const uint32_t place = sender + (--route)->place;
            if (!is_plain && UNLIKELY(newest[place] >= FIRST_LETTER)) {
                post_as_letter(lp, note, route);
                continue;
            }
            if (is_dense)
                marks[place] = true;
            else
                bags_enlist(bags, place);
            newest[place] = LINK_LATCHED;
            origins[place] = bag_add_origin(origins[place], sender, port, route->slot);
            char *latch = (is_dense ? spacing_find(spacing, place) : population_find(&lp->population, place))->state +
                          route->latch;
            if (prefetches)
                __builtin_prefetch((const void *)((uintptr_t)latch + shift), 1); // NOLINT(performance-no-int-to-ptr)
            if (common_size)
                memcpy(latch, word, common_size);
            else
                copy_short(latch, data, size);
        } while (route > first);
    }
}

#define COMPILE_SIZE(bytes)                                                                                            \
    static NEVER_INLINE void set_dense_##bytes(struct lp *lp) {                                                        \
        if (lp->bags.letters.count <= FIRST_LETTER && lp->population.size <= LATCHED_ATOMICS_IN_CACHE)                 \
            set_each(lp, true, true, bytes);                                                                           \
        else                                                                                                           \
            set_each(lp, true, false, bytes);                                                                          \
    }
COMPILE_SIZE(0)
COMPILE_SIZE(1)
COMPILE_SIZE(4)
COMPILE_SIZE(8)
COMPILE_SIZE(16)
COMPILE_SIZE(24)
COMPILE_SIZE(32)

static void set_dense(struct lp *lp) {
    static void (*const by_size[])(struct lp * lp) = {[1] = set_dense_1,   [4] = set_dense_4,   [8] = set_dense_8,
                                                      [16] = set_dense_16, [24] = set_dense_24, [32] = set_dense_32};
    const size_t size = lp->routes.latch_size;
    if (size <= LARGEST_COMMON_SIZE && by_size[size])
        by_size[size](lp);
    else
        set_dense_0(lp);
}

void latches_set(struct lp *lp) {
    struct bags *bags = &lp->bags;
    if (bags_are_worth_marking(bags, lp->latches.messages)) {
        set_dense(lp);
        bags_enlist_marked(bags, lp->latches.messages);
        lp_note(lp, MECHANISM_DENSE_LATCHES);
    } else {
        set_each(lp, false, false, 0);
        lp_note(lp, MECHANISM_SPARSE_LATCHES);
    }
    latches_forget(&lp->latches);
}

void latches_post_as_letters(struct lp *lp) {
    const bytes *notes = &lp->latches.notes;
    for (size_t left = notes->count; left > 0;) {
        const struct latch_note *note = note_before(notes->items + left);
        left = (size_t)(data_of(note, note->port->latch_size) - notes->items) - postmark_size(lp);
        const struct route *const first = routes_of_port(note->port);
        for (const struct route *route = first + note->port->singles; route-- > first;)
            post_as_letter(lp, note, route);
    }
    latches_forget(&lp->latches);
}
