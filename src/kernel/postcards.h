/* On one rank, a round in which a good share of the atomics give outputs is *dense*. Its movers are then only marked,
 * and listed all together before the transitions. And a receiver's first message, if it is short and for it alone, is a
 * *postcard*: it lies in a table by place, just as the transition is to see it. Most bags hold nothing else. */
#pragma once

#include "kernel/sending.h"

/* For the outputs of the cohort. Latches have their own use for the marks, and may put a message before all others. */
ALWAYS_INLINE bool postcards_pay(const struct lp *lp) {
    return !lp->latches.origins && bags_are_worth_marking(&lp->bags, lp->cohort.addresses.count);
}

/* Before outputs of a dense round. */
static inline void postcards_begin(struct lp *lp) {
    struct bags *bags = &lp->bags;
    if (!bags->postcards)
        bags->postcards = allocate(bags->places * sizeof *bags->postcards);
    bags->has_marked_movers = true;
}

/* As bags_enlist, in a dense round. */
ALWAYS_INLINE void postcards_enlist(struct bags *bags, uint32_t place) {
    bags->newest[place] = MAX(bags->newest[place], LINK_EMPTY);
    bags->marks[place] = true;
}

/* False, with nothing done, for an output that cannot be a postcard. */
ALWAYS_INLINE bool postcards_post(struct lp *lp, const wd_message *output, wd_time delay) {
    const struct bags *bags = &lp->bags;
    const struct atomic *sender = lp->context.atomic;
    const struct port_routes *port = &sender->routes[output->port];
    const size_t size = output->size;
    if (port->singles != 1 || UNLIKELY(!is_plain(lp, output, delay) || !port->are_alike || size > POSTCARD_DATA))
        return false;
    const struct route *path = routes_of_port(port);
    const uint32_t place = sender->place + path->place;
    if (bags->newest[place] > LINK_EMPTY)
        return false;
    struct postcard *postcard = &bags->postcards[place];
    postcard->message = (wd_message){path->port, path->slot, postcard->data, size};
    postcard->sender = sender->place;
    bags->newest[place] = LINK_POSTCARD;
    bags->marks[place] = true;
    copy_short(postcard->data, output->data, size);
    return true;
}
