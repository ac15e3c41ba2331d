#include "kernel/circular.h"

#include "kernel/kernel.h"

static struct letter *begin(struct lp *lp, const wd_message *output, const struct route *first) {
    struct letter *letter = bags_begin_letter(&lp->bags, NULL, output->data, output->size);
    letter->sender = lp->context.atomic->place;
    letter->slot = first->slot;
    letter->port = first->port;
    letter->slot_step = 0;
    return letter;
}

/* Gives one link to the first receiver and all that follow it with the same bag. Returns the route after theirs. */
static const struct route *link_alike(struct bags *bags, struct letter *letter, uint32_t position,
                                      const struct route *first, const struct route *end) {
    uint32_t *const newest = bags->newest;
    const uint32_t sender = letter->sender;
    const uint32_t link = bags_link_to(bags, letter) + position;
    const uint32_t previous = letter_links(letter)[position] = newest[sender + first->place];
    const struct route *route = first;
    do
        newest[sender + route->place] = link;
    while (++route < end && newest[sender + route->place] == previous);
    if (previous == LINK_IDLE) {
        VECTOR_RESERVE(bags->movers, bags->movers.count + (size_t)(route - first));
        for (const struct route *woken = first; woken < route; woken++)
            bags->movers.items[bags->movers.count++] = sender + woken->place;
    }
    return route;
}

static NEVER_INLINE void post_to_each(struct lp *lp, const wd_message *output, const struct port_routes *port,
                                      uint32_t audience) {
    struct bags *bags = &lp->bags;
    const struct route *const end = routes_of_port(port) + port->singles;
    for (const struct route *route = routes_of_port(port); route < end; audience = 0) {
        if (!bags_have_room(bags) && !bags_make_room(lp))
            return;
        struct letter *letter = begin(lp, output, route);
        uint32_t positions = 0;
        for (; route < end && positions < LETTER_RECEIVERS; positions++) {
            route = link_alike(bags, letter, positions, route, end);
            /* Two paths lead to this receiver, so its links cannot be moved one by one. */
            if (letter_links(letter)[positions] >= bags_link_to(bags, letter))
                audience = 0;
        }
        bags_end_letter(bags, letter, positions);
        bags->circular =
            (struct circular){audience, output->port, bags_link_to(bags, letter), positions, bags->letters.count};
    }
}

/* The last circular is the newest message of the very same receivers. So it moves to a new letter, the output takes its
 * place, and no receiver need be told. */
static void post_over_last(struct lp *lp, const wd_message *output) {
    struct bags *bags = &lp->bags;
    struct circular *circular = &bags->circular;
    struct letter *last = bags_letter(bags, circular->link);
    struct letter *moved = bags_begin_letter(bags, NULL, letter_body(last), output->size);
    *moved = *last;
    for (uint32_t position = 0; position < circular->positions; position++) {
        letter_links(moved)[position] = letter_links(last)[position];
        letter_links(last)[position] = bags_link_to(bags, moved) + position;
    }
    bags_end_letter(bags, moved, circular->positions);
    circular->letter_bytes = bags->letters.count;
    last->sender = lp->context.atomic->place;
    copy_short((char *)last - last->room, output->data, output->size);
    lp_note(lp, MECHANISM_CIRCULAR_OVER_LAST);
}

void circular_post(struct lp *lp, const wd_message *output) {
    const struct bags *bags = &lp->bags;
    const struct atomic *sender = lp->context.atomic;
    const struct port_routes *port = &sender->routes[output->port];
    const uint32_t audience = routes_audience(port, sender->place);
    assert(!latches_are_due(&lp->latches));
    if (bags->circular.audience == audience && bags->circular.port == output->port &&
        bags->circular.letter_bytes == bags->letters.count &&
        bags_letter(bags, bags->circular.link)->size == output->size)
        post_over_last(lp, output);
    else
        post_to_each(lp, output, port, audience);
}
