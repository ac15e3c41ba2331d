#include "kernel/kernel.h"

#include <endian.h>

enum { DEEPEST_INSERTION = 8, MOST_SORTING_WORDS_FOR_A_MOVER = 64, FIRST_MESSAGES = 16 };

/* A link has 32 bits. */
#define MOST_LETTER_BYTES ((size_t)UINT32_MAX)

void bags_init(struct bags *bags, const struct population *population) {
    if (!population->model->root->holds_parallel)
        return;
    bags->places = population->model->root->atomics;
    /* The pages that hold only other ranks' places are never written, and so take no memory. */
    bags->newest = allocate_zeroed(bags->places, sizeof *bags->newest);
    const struct atomic *first = population_after(population, NULL);
    bool is_even = first != NULL;
    FOR_EACH_ATOMIC(atomic, population) {
        is_even = is_even && atomic->is_parallel && atomic->place == first->place + bags->owners &&
                  atomic->behaviour->saved_size == first->behaviour->saved_size;
        if (atomic->is_parallel) {
            bags->newest[atomic->place] = LINK_IDLE;
            bags->owners++;
        }
    }
    if (is_even) {
        const size_t size = behaviour_atomic_size(first->behaviour);
        bags->spacing = (struct spacing){(uintptr_t)first - first->place * size, size, first->place};
        bags->marks = allocate_zeroed(bags->places / 64 + 1, 64);
    }
    bags->are_all_here = bags->owners == bags->places;
    bags->letters.count = FIRST_LETTER;
    VECTOR_RESERVE(bags->messages, (size_t)FIRST_MESSAGES);
    VECTOR_RESERVE(bags->shared.messages, (size_t)FIRST_MESSAGES);
}

void bags_free(struct bags *bags) {
    free(bags->newest);
    bytes_free(&bags->letters);
    free((void *)bags->payloads.items);
    free(bags->movers.items);
    free(bags->messages.items);
    free(bags->shared.messages.items);
    free(bags->links.items);
    free(bags->sorting_bits.items);
    free(bags->marks);
    free(bags->postcards);
}

size_t bags_bytes(const struct bags *bags) {
    return bags->owners * (sizeof *bags->newest + (bags->marks ? sizeof *bags->marks : 0)) + bags->most_letter_bytes +
           VECTOR_BYTES(bags->movers) + VECTOR_BYTES(bags->messages) + VECTOR_BYTES(bags->shared.messages) +
           VECTOR_BYTES(bags->links) + VECTOR_BYTES(bags->sorting_bits) +
           (bags->postcards ? bags->places * sizeof *bags->postcards : 0) +
           (bags->letters.count - MIN(bags->letters.count, bags->most_letter_bytes));
}

void bags_trim(struct bags *bags) {
    if (!bags->newest || bags_are_open(bags))
        return;
    bytes_free(&bags->letters);
    bags->letters.count = FIRST_LETTER;
    bags->most_letter_bytes = 0;
    free(bags->postcards);
    bags->postcards = NULL;
}

/* ---- Filling ---- */

bool bags_make_room(struct lp *lp) {
    struct bags *bags = &lp->bags;
    if (bags->letters.count + LONGEST_LETTER > MOST_LETTER_BYTES) {
        bytes reason = {0};
        bytes_append_text(&reason, "the bags of one round may take 4 GiB on a rank at most; use more ranks");
        course_abort(&lp->course, &reason);
        execution_interrupt(&lp->execution);
        bytes_free(&reason);
        return false;
    }
    VECTOR_RESERVE(bags->letters, bags->letters.count + LONGEST_LETTER);
    bags->letters.capacity = MIN(bags->letters.capacity, MOST_LETTER_BYTES);
    VECTOR_RESERVE(bags->movers, bags->movers.count + LETTER_RECEIVERS);
    return true;
}

static struct stamp stamp_of_link(const struct bags *bags, uint32_t link) {
    const struct letter_postmark *postmark = letter_postmark(bags_letter(bags, link));
    return (struct stamp){bags->tick, postmark->order, postmark->serial + link % LETTER_RECEIVERS};
}

/* The link that is to lead to a message with this stamp. One that belongs far down goes on top, until the bag is
 * tidied. */
static uint32_t *find_position(struct lp *lp, struct atomic *receiver, const struct stamp *stamp) {
    struct bags *bags = &lp->bags;
    uint32_t *link = &bags->newest[receiver->place];
    if (order_compare(&lp->chains, stamp->order, bags->latest_order) > 0) {
        bags->latest_order = stamp->order;
        return link;
    }
    const size_t deepest = lp->options.forced_many ? 0 : DEEPEST_INSERTION;
    for (size_t depth = 0; *link >= FIRST_LETTER; depth++) {
        const struct stamp other = stamp_of_link(bags, *link);
        if (!stamp_before(&lp->chains, stamp, &other))
            break;
        if (depth == deepest) {
            receiver->has_unsorted_bag = true;
            return &bags->newest[receiver->place];
        }
        link = bags_previous(bags, *link);
    }
    return link;
}

/* On one rank, where letters have no postmarks. */
static uint32_t *find_position_before(struct bags *bags, uint32_t place, uint32_t next_link) {
    uint32_t *link = &bags->newest[place];
    while (*link >= next_link)
        link = bags_previous(bags, *link);
    return link;
}

void bags_add(struct lp *lp, struct atomic *receiver, const struct message *message, const void *body) {
    bags_open(&lp->bags, lp->context.now, lp->execution.order);
    bags_insert(lp, receiver, lp->execution.order, UINT32_MAX, message, body);
}

void bags_insert(struct lp *lp, struct atomic *receiver, uint64_t order, uint32_t next_link,
                 const struct message *message, const void *body) {
    struct bags *bags = &lp->bags;
    if (!bags_have_room(bags) && !bags_make_room(lp))
        return;
    assert(bags->newest[receiver->place] != LINK_LATCHED && "latches are set once all of a round's messages are in");
    bags_enlist(bags, receiver->place);
    const struct letter_postmark postmark = {order, message->serial, message->id};
    uint32_t *link = lp_is_alone(lp)
                         ? find_position_before(bags, receiver->place, next_link)
                         : find_position(lp, receiver, &(struct stamp){bags->tick, postmark.order, postmark.serial});
    struct letter *letter = bags_begin_letter(bags, lp_is_alone(lp) ? NULL : &postmark, body, message->size);
    letter->slot = message->slot;
    letter->sender = message->sender;
    letter->port = message->port;
    letter->slot_step = 0;
    if (needs_payload(message->size) || UNLIKELY(message->port == PORT_OF_CHOICE))
        letter->room = UNUSUAL_LETTER;
    if (needs_payload(message->size)) {
        body_payload(body)->holders++;
        VECTOR_PUSH(bags->payloads) = body_payload(body);
    }
    letter_links(letter)[0] = *link;
    *link = bags_link_to(bags, letter);
    bags_end_letter(bags, letter, 1);
}

/* A bag's letters can only be read one after another, but those of many bags can be waited for together. */
void bags_fetch_letters(const struct bags *bags, size_t near) {
    enum { MOST_LETTERS_OF_A_BAG = 8 };
    uint32_t links[BAGS_FETCHED_TOGETHER];
    const uint32_t *const movers = bags->movers.items + bags->next_mover;
    size_t count = 0;
    uint32_t least = UINT32_MAX;
    uint32_t greatest = 0;
    for (size_t i = 0; i < MIN(bags_movers_left(bags), BAGS_FETCHED_TOGETHER); i++) {
        const uint32_t link = links[count] = bags->newest[movers[i]];
        count += link >= FIRST_LETTER;
    }
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, links[i]);
        greatest = MAX(greatest, links[i]);
    }
    if (count == 0 || greatest - least < near)
        return;
    for (size_t depth = 0; depth < MOST_LETTERS_OF_A_BAG; depth++) {
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            __builtin_prefetch((const char *)bags_letter(bags, links[i]) - ATOMIC_ALIGNMENT);
            __builtin_prefetch(bags_previous(bags, links[i]));
        }
        for (size_t i = 0; i < count; i++) {
            const uint32_t link = links[kept] = *bags_previous(bags, links[i]);
            kept += link >= FIRST_LETTER;
        }
        count = kept;
    }
    /* Or the compiler would drop a function that only prefetches. */
    __asm__ volatile("");
}

/* ---- The order of the movers ---- */

static int compare_places(const void *a, const void *b) {
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void reserve_bits(struct bags *bags, size_t words) {
    if (words <= bags->sorting_bits.capacity)
        return;
    free(bags->sorting_bits.items);
    bags->sorting_bits.capacity = 2 * words;
    bags->sorting_bits.items = allocate_zeroed(2 * words, sizeof(uint64_t));
}

/* Lists the places of a word's bits, of which the lowest stands for `least`. Returns the end of the list. */
ALWAYS_INLINE uint32_t *list_bits(uint32_t *places, uint64_t bits, uint32_t least) {
    const uint32_t first = bits != 0 ? (uint32_t)__builtin_ctzll(bits) : 0;
    const bool is_one_run = (bits >> first & ((bits >> first) + 1)) == 0;
    if (is_one_run) {
        const uint32_t count = (uint32_t)__builtin_popcountll(bits);
        for (uint32_t i = 0; i < count; i++)
            places[i] = least + first + i;
        return places + count;
    }
    for (; bits != 0; bits &= bits - 1)
        *places++ = least + (uint32_t)__builtin_ctzll(bits);
    return places;
}

/* No place is there twice, so a bit for each sorts the movers that are left. */
ALWAYS_INLINE void sort_within(struct bags *bags, uint32_t least, size_t words) {
    reserve_bits(bags, words);
    uint64_t *const bits = bags->sorting_bits.items;
    uint32_t *places = bags->movers.items + bags->next_mover;
    for (const uint32_t *place = places, *end = places + bags_movers_left(bags); place < end; place++)
        bits[(*place - least) / 64] |= UINT64_C(1) << (*place - least) % 64;
    for (size_t word = 0; word < words; word++) {
        places = list_bits(places, bits[word], least + (uint32_t)word * 64);
        bits[word] = 0;
    }
}

/* Turns 64 bytes that are each 0 or 1 into as many bits, and clears them. */
ALWAYS_INLINE uint64_t take_marks(uint8_t *marks) {
    uint64_t groups[8];
    memcpy(groups, marks, sizeof groups);
    memset(marks, 0, sizeof groups);
    uint64_t bits = 0;
    /* The product has the low bit of each of eight bytes in its top byte. */
    for (size_t i = 0; i < LENGTH(groups); i++)
        bits |= le64toh(groups[i]) * UINT64_C(0x0102040810204080) >> 56 << 8 * i;
    return bits;
}

/* A byte is marked sooner than a bit, which must wait for the last change to its word. */
void bags_enlist_marked(struct bags *bags, size_t most) {
    VECTOR_RESERVE(bags->movers,
                   bags->movers.count + (bags->has_marked_movers ? bags->owners : MIN(most, bags->owners)));
    uint8_t *const marks = bags->marks;
    uint32_t *places = bags->movers.items + bags->next_mover;
    for (const uint32_t *place = places, *end = places + bags_movers_left(bags); place < end; place++)
        marks[*place] = true;
    const size_t end = bags->spacing.first_place + bags->owners;
    for (uint32_t least = bags->spacing.first_place / 64 * 64; least < end; least += 64)
        places = list_bits(places, take_marks(marks + least), least);
    bags->movers.count = (size_t)(places - bags->movers.items);
    bags->is_moving = true;
    bags->has_marked_movers = false;
}

void bags_sort_many_movers(struct bags *bags) {
    if (bags_are_worth_marking(bags, bags_movers_left(bags))) {
        bags_enlist_marked(bags, 0);
        return;
    }
    uint32_t *places = bags->movers.items + bags->next_mover;
    const size_t count = bags_movers_left(bags);
    /* To look through a word for each mover costs less than to find their bounds. */
    const size_t all_words = bags->places / 64 + 1;
    if (all_words <= count) {
        sort_within(bags, 0, all_words);
        return;
    }
    uint32_t least = UINT32_MAX;
    uint32_t greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, places[i]);
        greatest = MAX(greatest, places[i]);
    }
    const size_t words = (greatest - least) / 64 + 1;
    if (words <= MOST_SORTING_WORDS_FOR_A_MOVER * count)
        sort_within(bags, least, words);
    else
        sort_items(places, count, sizeof *places, compare_places);
}

/* ---- Emptying ---- */

wd_message *bags_widen(struct bags *bags, size_t kept) {
    const size_t capacity = bags->messages.capacity;
    VECTOR_RESERVE(bags->messages, 2 * capacity);
    wd_message *first = bags->messages.items + bags->messages.capacity - kept;
    return memmove(first, bags->messages.items + capacity - kept, kept * sizeof *first);
}

static int compare_links(const void *a, const void *b, void *argument) {
    const struct lp *lp = argument;
    const struct stamp left = stamp_of_link(&lp->bags, *(const uint32_t *)a);
    const struct stamp right = stamp_of_link(&lp->bags, *(const uint32_t *)b);
    return stamp_before(&lp->chains, &left, &right) ? -1 : stamp_before(&lp->chains, &right, &left);
}

void bags_tidy(struct lp *lp, struct atomic *atomic) {
    struct bags *bags = &lp->bags;
    bags->links.count = 0;
    FOR_EACH_LINK(link, bags, atomic->place) {
        struct message message;
        bags_fill_in(bags, link, population_address_of(&lp->population, atomic), &message);
        if (rollback_take_tombstone(lp, bags->tick, &message))
            lp_note(lp, MECHANISM_CANCELLED_IN_BAG);
        else
            VECTOR_PUSH(bags->links) = link;
    }
    if (bags->links.count > 1)
        qsort_r(bags->links.items, bags->links.count, sizeof *bags->links.items, compare_links, lp);
    if (atomic->has_unsorted_bag)
        lp_note(lp, MECHANISM_UNSORTED_BAG);
    atomic->has_unsorted_bag = false;
    uint32_t newest = LINK_EMPTY;
    for (size_t i = 0; i < bags->links.count; i++) {
        *bags_previous(bags, bags->links.items[i]) = newest;
        newest = bags->links.items[i];
    }
    bags->newest[atomic->place] = newest;
}

void bags_spill(struct lp *lp) {
    struct bags *bags = &lp->bags;
    struct pending *pending = &lp->pending;
    latches_post_as_letters(lp);
    for (size_t i = bags->next_mover; i < bags->movers.count; i++) {
        const uint32_t place = bags->movers.items[i];
        struct atomic *atomic = population_find(&lp->population, place);
        assert((bags->newest[place] != LINK_LATCHED || course_is_cut_short(&lp->course)) && "a latched round stands");
        if (atomic->cancelled)
            bags_tidy(lp, atomic);
        FOR_EACH_LINK(link, bags, place) {
            const struct letter *letter = bags_letter(bags, link);
            struct message message;
            bags_fill_in(bags, link, population_address(&lp->population, place), &message);
            pending_add(pending, bags->tick, letter_postmark(letter)->order,
                        message_new(&pending->messages, message, letter_body(letter)));
        }
        bags->newest[place] = LINK_IDLE;
        atomic->has_unsorted_bag = false;
        if (atomic_awaits_transition(atomic))
            pending_schedule(pending, atomic, bags->tick);
    }
    bags_close(bags, &pending->messages);
    lp_note(lp, MECHANISM_SPILT_BAGS);
}

void bags_forget(struct lp *lp) {
    struct bags *bags = &lp->bags;
    if (!bags->newest)
        return;
    for (size_t i = bags->next_mover; i < bags->movers.count; i++) {
        const uint32_t place = bags->movers.items[i];
        if (bags->newest[place] == LINK_LATCHED)
            lp->latches.origins[place] = 0;
        bags->newest[place] = LINK_IDLE;
    }
    latches_forget(&lp->latches);
    bags->payloads.count = 0;
    bags_close(bags, NULL);
}
