/* The bags of a rank's Parallel atomics, for the one round of an instant that is open.
 *
 * A message in a bag is still pending: it has changed no state, and a tombstone can still cancel it. Only the
 * transition that takes the bag is saved, with all its messages. If an event of an earlier round comes up, the bags are
 * spilt back into the event queue.
 *
 * An output is written once, as a letter, for up to 16 receivers. Each receiver has a link in the letter, which leads
 * to its previous message. So to fill a bag touches none of the receiver's memory. */
#pragma once

#include "kernel/message.h"
#include "runtime/population.h"
#include "runtime/transition.h"
#include "time/beats.h"

struct lp;

/* Followed by a link for each receiver. Its body lies just before it, and on several ranks its postmark before that. */
struct letter {
    uint32_t slot; /* of the first receiver; each further one adds the step */
    uint32_t sender, size;
    uint16_t port;
    uint8_t slot_step;
    uint8_t room; /* of its body; or UNUSUAL_LETTER for a payload or a choice, which take the least */
};

/* Of a letter's first receiver. Each further one adds 1 to the serial and the id. */
struct letter_postmark {
    alignas(ATOMIC_ALIGNMENT) uint64_t order;
    uint64_t serial;
    uint32_t id;
};

/* A link is a letter's offset plus the receiver's position in it, or else one of the first five of these. */
enum {
    LINK_NO_BAG,   /* the atomic is Classic, or on another rank */
    LINK_IDLE,     /* it has no part in the round so far, or has only been marked */
    LINK_EMPTY,    /* it is a mover, with no message so far */
    LINK_LATCHED,  /* it is a mover, and its messages are in its state already */
    LINK_POSTCARD, /* it is a mover, and its oldest message is its postcard */
    LETTER_RECEIVERS = ATOMIC_ALIGNMENT,
    FIRST_LETTER = ATOMIC_ALIGNMENT,
};

enum { UNUSUAL_LETTER = UINT8_MAX };

/* An output function's wd_choose reaches the atomic's own transition as a message to this port, which no type has. */
enum { PORT_OF_CHOICE = MAX_PORTS };

/* Whether it is Parallel, has given its output, and has yet to make its transition. Its next firing's order is then the
 * start of that beat. */
static inline bool atomic_awaits_transition(const struct atomic *atomic) {
    return beat_is_for_transitions(order_beat(atomic->progress.next_order));
}

/* Where an input with this stamp takes effect: a Parallel unit takes it with the transitions of its round. */
static inline struct stamp stamp_of_taking(const struct atomic *unit, struct stamp input) {
    return unit->is_parallel ? round_transitions(input) : input;
}

typedef VECTOR(wd_message) message_vector;

/* Often a rank's atomics have consecutive places and one size, as in a strip of a grid. They then need no directory. */
struct spacing {
    uintptr_t origin; /* where place 0 would lie */
    size_t size;      /* 0 if that is not so */
    uint32_t first_place;
};

ALWAYS_INLINE struct atomic *spacing_find(struct spacing spacing, uint32_t place) {
    return (struct atomic *)(spacing.origin + place * spacing.size); // NOLINT(performance-no-int-to-ptr)
}

/* On one rank, an output with many receivers is a circular: successive receivers that have had the same messages so far
 * share one link, and so one bag. This is the last of the round that took a single letter. */
struct circular {
    uint32_t audience, port; /* of its output; an audience of 0 if there is none */
    uint32_t link, positions;
    size_t letter_bytes; /* of the round, just after it */
};

/* On one rank, the last long bag that was taken in this round. */
struct shared_bag {
    uint32_t link; /* that leads to it; or LINK_NO_BAG */
    struct bag bag;
    message_vector messages; /* that hold it */
};

enum { POSTCARD_DATA = ATOMIC_ALIGNMENT };

/* See postcards.h. */
struct postcard {
    wd_message message;
    uint32_t sender;
    alignas(ATOMIC_ALIGNMENT) char data[POSTCARD_DATA];
};

struct bags {
    uint32_t *newest;       /* a link, by place; NULL if the model has no Parallel atomics */
    size_t places;          /* of the whole model */
    size_t owners;          /* the rank's Parallel atomics */
    bool are_all_here;      /* those are all the model's atomics */
    struct spacing spacing; /* only if all the rank's atomics are Parallel */
    bytes letters;
    size_t most_letter_bytes;          /* of earlier rounds; the capacity beyond has not been touched */
    VECTOR(struct payload *) payloads; /* that the letters hold */

    /* The open round. On one rank, where stamps have no beats, its beat is always 1. */
    wd_time tick;
    uint32_t beat; /* of its transitions */
    uint64_t latest_order;
    VECTOR(uint32_t) movers; /* the places of the atomics that have given their output, or have a bag */
    size_t next_mover;
    bool is_moving; /* the movers are in Select order, and those before `next_mover` have made their transitions */

    message_vector messages; /* of the bag that was taken last, at the end */
    struct circular circular;
    struct shared_bag shared;
    VECTOR(uint32_t) links; /* of one that is being tidied */
    VECTOR(uint64_t) sorting_bits;
    uint8_t *marks; /* by place: movers that have yet to be listed; NULL without a spacing */
    bool has_marked_movers;
    struct postcard *postcards; /* by place; NULL before the first dense round */
};

void bags_init(struct bags *bags, const struct population *population);
void bags_free(struct bags *bags);
size_t bags_bytes(const struct bags *bags);
/* Gives back what is only kept for reuse. */
void bags_trim(struct bags *bags);

ALWAYS_INLINE size_t bags_movers_left(const struct bags *bags) {
    return bags->movers.count - bags->next_mover;
}

ALWAYS_INLINE bool bags_are_open(const struct bags *bags) {
    return bags->movers.count > 0;
}

/* `is_even` is a constant, and says that the rank's atomics have a spacing. */
ALWAYS_INLINE struct atomic *bags_find_mover(const struct bags *bags, const struct population *population, bool is_even,
                                             uint32_t place) {
    return is_even ? spacing_find(bags->spacing, place)
                   : population_at(population, population_address(population, place));
}

/* While they are open: no transition of the round lies before this. */
static inline struct stamp bags_stamp(const struct bags *bags) {
    if (bags->is_moving)
        return (struct stamp){bags->tick, order_in_beat(bags->beat, bags->movers.items[bags->next_mover])};
    return (struct stamp){bags->tick, order_of_beat(bags->beat)};
}

/* Before anything is added for an event with this tick and order. Its round must be the open one, if any is. */
ALWAYS_INLINE void bags_open(struct bags *bags, wd_time tick, uint64_t order) {
    if (!bags_are_open(bags)) {
        bags->tick = tick;
        bags->beat = order_transition_beat(order);
        bags->latest_order = 0;
    }
    bags->is_moving = false;
}

/* Makes the atomic a mover, unless it is one. */
ALWAYS_INLINE void bags_enlist(struct bags *bags, uint32_t place) {
    VECTOR_RESERVE(bags->movers, bags->movers.count + 1);
    const uint32_t link = bags->newest[place];
    bags->movers.items[bags->movers.count] = place;
    bags->movers.count += link == LINK_IDLE;
    bags->newest[place] = MAX(link, LINK_EMPTY);
}

enum {
    LONGEST_LETTER = sizeof(struct letter_postmark) + LONGEST_INLINE_DATA + sizeof(struct letter) +
                     LETTER_RECEIVERS * sizeof(uint32_t)
};

/* For one more letter and its movers. */
ALWAYS_INLINE bool bags_have_room(const struct bags *bags) {
    return bags->letters.count + LONGEST_LETTER <= bags->letters.capacity &&
           bags->movers.count + LETTER_RECEIVERS <= bags->movers.capacity;
}

/* If this is false, the run is being aborted. */
NEVER_INLINE bool bags_make_room(struct lp *lp);

/* Starts a letter with a copy of the body, which may be the pointer to a payload. `postmark` is NULL on one rank. */
ALWAYS_INLINE struct letter *bags_begin_letter(struct bags *bags, const struct letter_postmark *postmark,
                                               const void *body, size_t size) {
    char *start = bags->letters.items + bags->letters.count;
    if (postmark) {
        *(struct letter_postmark *)start = *postmark;
        start += sizeof *postmark;
    }
    copy_short(start, body, body_size(size));
    const size_t room = ROUND_UP(body_size(size), ATOMIC_ALIGNMENT);
    struct letter *letter = (struct letter *)(start + room);
    letter->room = (uint8_t)room;
    letter->size = (uint32_t)size;
    return letter;
}

ALWAYS_INLINE uint32_t bags_link_to(const struct bags *bags, const struct letter *letter) {
    return (uint32_t)((const char *)letter - bags->letters.items);
}

ALWAYS_INLINE uint32_t *letter_links(struct letter *letter) {
    return (uint32_t *)(letter + 1);
}

ALWAYS_INLINE void bags_end_letter(struct bags *bags, const struct letter *letter, size_t receivers) {
    bags->letters.count =
        bags_link_to(bags, letter) + sizeof *letter + ROUND_UP(receivers * sizeof(uint32_t), ATOMIC_ALIGNMENT);
}

ALWAYS_INLINE struct letter *bags_letter(const struct bags *bags, uint32_t link) {
    return (struct letter *)(bags->letters.items + (link - link % LETTER_RECEIVERS));
}

ALWAYS_INLINE const void *letter_body(const struct letter *letter) {
    return (const char *)letter - (letter->room == UNUSUAL_LETTER ? ATOMIC_ALIGNMENT : letter->room);
}

ALWAYS_INLINE uint32_t *bags_previous(const struct bags *bags, uint32_t link) {
    return &letter_links(bags_letter(bags, link))[link % LETTER_RECEIVERS];
}

/* From the newest message to the oldest. */
#define FOR_EACH_LINK(link, bags, place)                                                                               \
    for (uint32_t(link) = (bags)->newest[place]; (link) >= FIRST_LETTER; (link) = *bags_previous(bags, link))

ALWAYS_INLINE const struct letter_postmark *letter_postmark(const struct letter *letter) {
    return (const struct letter_postmark *)letter_body(letter) - 1;
}

/* On several ranks: the header that a link's message would have in the queue. */
ALWAYS_INLINE void bags_fill_in(const struct bags *bags, uint32_t link, uint32_t receiver, struct message *message) {
    const struct letter *letter = bags_letter(bags, link);
    const uint32_t position = link % LETTER_RECEIVERS;
    message->serial = letter_postmark(letter)->serial + position;
    message->id = letter_postmark(letter)->id + position;
    message->port = letter->port;
    message->kind = MESSAGE_INPUT;
    message->receiver = receiver;
    message->sender = letter->sender;
    message->slot = letter->slot + position * letter->slot_step;
    message->size = letter->size;
}

/* Adds one message, which has the running event's tick and order. */
void bags_add(struct lp *lp, struct atomic *receiver, const struct message *message, const void *body);
/* Adds one that was sent earlier in the open round: with this order, and before the letters from `next_link` on. */
void bags_insert(struct lp *lp, struct atomic *receiver, uint64_t order, uint32_t next_link,
                 const struct message *message, const void *body);

/* Whether so many movers are sorted faster by marking them, and then looking through all the marks. */
static inline bool bags_are_worth_marking(const struct bags *bags, size_t movers) {
    return bags->marks && movers >= bags->owners / 16;
}

/* Makes movers of the atomics that a dense round's outputs have marked, and of up to so many further marked ones.
 * Afterwards all movers are in Select order. */
void bags_enlist_marked(struct bags *bags, size_t most);

void bags_sort_many_movers(struct bags *bags);

/* Puts the movers that are left in Select order. */
ALWAYS_INLINE void bags_sort_movers(struct bags *bags) {
    enum { MOST_TO_INSERT = 16 };
    uint32_t *const places = bags->movers.items + bags->next_mover;
    const size_t count = bags_movers_left(bags);
    bags->is_moving = true;
    if (UNLIKELY(count > MOST_TO_INSERT)) {
        bags_sort_many_movers(bags);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        const uint32_t place = places[i];
        size_t gap = i;
        for (; gap > 0 && places[gap - 1] > place; gap--)
            places[gap] = places[gap - 1];
        places[gap] = place;
    }
}

enum { BAGS_FETCHED_TOGETHER = 64, LETTERS_THAT_STAY_IN_CACHE = 512 << 10 };

/* Brings the letters of the next BAGS_FETCHED_TOGETHER movers into the cache, unless they lie within `near` bytes:
 * neighbours in a grid have neighbouring letters, which the processor fetches by itself. */
void bags_fetch_letters(const struct bags *bags, size_t near);

/* On several ranks: drops a bag's cancelled messages, and puts the others in order. */
void bags_tidy(struct lp *lp, struct atomic *atomic);
/* Keeps the last so many messages at the end of a larger vector, and returns the first of them. */
COLD wd_message *bags_widen(struct bags *bags, size_t kept);

/* A bag is built from its newest message to its oldest. Its `messages` must have room before them. */
ALWAYS_INLINE void bag_prepend_input(struct bag *bag, const struct message *message, const void *data) {
    *--bag->messages = (wd_message){message->port, message->slot, data, message->size};
    bag->origins = bag_add_origin(bag->origins, message->sender, message->port, message->slot);
    bag->count++;
}

/* The same, for a message that may be a choice. */
ALWAYS_INLINE void bag_prepend(struct bag *bag, const struct message *message, const void *data) {
    if (UNLIKELY(message->port == PORT_OF_CHOICE))
        bag->chosen = *(const size_t *)data;
    else
        bag_prepend_input(bag, message, data);
}

/* The same, for the message that a link leads to. Returns the link to the one before it. */
ALWAYS_INLINE uint32_t bags_prepend_linked(const struct bags *bags, struct bag *bag, uint32_t link) {
    struct letter *letter = bags_letter(bags, link);
    const uint32_t position = link % LETTER_RECEIVERS;
    const uint32_t previous = letter_links(letter)[position];
    const struct message message = {.port = letter->port,
                                    .sender = letter->sender,
                                    .slot = letter->slot + position * letter->slot_step,
                                    .size = letter->size};
    if (LIKELY(letter->room != UNUSUAL_LETTER))
        bag_prepend_input(bag, &message, letter_body(letter));
    else
        bag_prepend(bag, &message, body_data(letter_body(letter), letter->size));
    return previous;
}

/* For a bag that is nothing but its postcard. */
ALWAYS_INLINE struct bag bags_take_postcard(struct bags *bags, uint32_t place) {
    struct postcard *postcard = &bags->postcards[place];
    bags->newest[place] = LINK_IDLE;
    return (struct bag){&postcard->message, 1,
                        bag_add_origin(0, postcard->sender, postcard->message.port, postcard->message.index), SIZE_MAX};
}

/* Takes all a bag's letters, and returns the link that the oldest leads to. */
ALWAYS_INLINE uint32_t bags_take_letters(struct bags *bags, uint32_t place, struct bag *bag) {
    *bag = (struct bag){bags->messages.items + bags->messages.capacity, .chosen = SIZE_MAX};
    uint32_t link = bags->newest[place];
    bags->newest[place] = LINK_IDLE;
    /* The commonest bag has one message, and the vector always has room for that. */
    if (link >= FIRST_LETTER)
        link = bags_prepend_linked(bags, bag, link);
    while (link >= FIRST_LETTER) {
        if (UNLIKELY(bag->messages == bags->messages.items))
            bag->messages = bags_widen(bags, bag->count);
        link = bags_prepend_linked(bags, bag, link);
    }
    return link;
}

/* On several ranks: empties a tidy bag. What it returns lasts until the next is taken. */
ALWAYS_INLINE struct bag bags_take(struct bags *bags, uint32_t place) {
    struct bag bag;
    bags_take_letters(bags, place, &bag);
    return bag;
}

/* The same on one rank, where a bag may start with a postcard, and receivers may share a link and so one bag. */
ALWAYS_INLINE struct bag bags_take_or_share(struct bags *bags, uint32_t place) {
    enum { MESSAGES_WORTH_SHARING = 4 };
    const uint32_t link = bags->newest[place];
    if (link == bags->shared.link) {
        bags->newest[place] = LINK_IDLE;
        return bags->shared.bag;
    }
    struct bag bag;
    if (bags_take_letters(bags, place, &bag) == LINK_POSTCARD) {
        const struct postcard *postcard = &bags->postcards[place];
        if (UNLIKELY(bag.messages == bags->messages.items))
            bag.messages = bags_widen(bags, bag.count);
        bag_prepend_input(&bag,
                          &(struct message){.port = (uint16_t)postcard->message.port,
                                            .sender = postcard->sender,
                                            .slot = postcard->message.index,
                                            .size = (uint32_t)postcard->message.size},
                          postcard->data);
    } else if (UNLIKELY(bag.count >= MESSAGES_WORTH_SHARING)) {
        const message_vector spare = bags->shared.messages;
        bags->shared = (struct shared_bag){link, bag, bags->messages};
        bags->messages = spare;
    }
    return bag;
}

/* After the last transition of the round. */
ALWAYS_INLINE void bags_close(struct bags *bags, struct pool *messages) {
    while (UNLIKELY(bags->payloads.count > 0))
        payload_release(messages, bags->payloads.items[--bags->payloads.count]);
    bags->most_letter_bytes = MAX(bags->most_letter_bytes, bags->letters.count);
    bags->letters.count = FIRST_LETTER;
    bags->shared.link = LINK_NO_BAG;
    bags->circular.audience = 0;
    bags->movers.count = bags->next_mover = 0;
    bags->is_moving = false;
}

/* On several ranks: closes the round, and queues all that was left of it. */
void bags_spill(struct lp *lp);
/* Drops it all, with the pool of messages. */
void bags_forget(struct lp *lp);
