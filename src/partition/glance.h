/* What a few dozen atomics' couplings tell of a model whose graph is too large to study before the run. */
#pragma once

#include "model/model.h"
#include "runtime/ownership.h"

struct glance {
    bool has_hints; /* a type has a load hint, or couplings differ in their traffic hints */
    /* For an average atomic. */
    double paths, cut_paths;
    double cut_narrow_paths; /* not from a port array to many atomics, which any partition would cut */
    /* Of the sampled atomics: those with a plain port that leads to many atomics on other ranks, with no delay. */
    double share_of_broadcasters;
    double share_in_cascades; /* at the head of a line that could all fire in one instant */
};

/* `ranges` is the partition that is in question. */
struct glance glance_at(const struct model *model, const range_list *ranges);

/* Whether even a quick look at the whole graph should give a much better partition. */
bool glance_wants_graph(const struct glance *glance);
/* Whether most atomics interrupt many others on other ranks at once, so that ranks would do little but roll back. */
bool glance_wants_one_rank(const struct glance *glance);
/* Whether the run is likely to be a few long zero-time cascades. One rank does those several times faster than any of
 * several, and to find that out by trial would take a second set-up. */
bool glance_sees_cascades(const struct glance *glance);
