#include "gvt/vote.h"

void vote_set_stamp(struct vote *vote, struct chains *chains, const struct stamp *gvt, struct stamp stamp) {
    vote->tick = stamp.tick;
    vote->serial = stamp.serial;
    vote->sender = stamp.order & ORDER_FIRING ? UINT32_MAX : order_first(stamp.order);
    if (!(stamp.order & ORDER_FIRING))
        return;
    const uint32_t whole = chains_node_of(chains, stamp.tick, stamp.order);
    if (gvt->tick == stamp.tick && (gvt->order & ORDER_FIRING))
        vote->shared = chains_shared_length(chains, whole, chains_node_of(chains, gvt->tick, gvt->order));
    const uint32_t prefix = chains_prefix(chains, whole, vote->shared);
    const struct chain_node *nodes = chains->nodes.items;
    /* The prefix may end inside a run. */
    const uint32_t depth = nodes[prefix].depth - (chains_ancestor(chains, whole, nodes[prefix].depth) != prefix);
    uint32_t node = chains_ancestor(chains, whole, depth + VOTE_RUNS);
    vote->truncated = node != whole;
    for (; nodes[node].depth > depth; node = nodes[node].parent) {
        const uint32_t count = (uint32_t)MIN(nodes[node].run.count, nodes[node].length - vote->shared);
        vote->runs[nodes[node].depth - depth - 1] = (struct chain_run){nodes[node].run.place, count};
    }
}

struct stamp vote_stamp(const struct vote *vote, struct chains *chains, const struct stamp *gvt) {
    if (vote->sender != UINT32_MAX)
        return (struct stamp){vote->tick, order_delayed(vote->sender), vote->serial};
    uint32_t node = 0;
    if (vote->shared > 0)
        node = chains_prefix(chains, chains_node_of(chains, gvt->tick, gvt->order), vote->shared);
    for (size_t i = 0; i < VOTE_RUNS && vote->runs[i].count > 0; i++)
        node = chains_append(chains, vote->tick, node, vote->runs[i]);
    return (struct stamp){vote->tick, chains_order_of(chains, node), vote->truncated ? SERIAL_LAST : vote->serial};
}

static bool vote_before(const struct vote *a, const struct vote *b) {
    if (a->tick != b->tick)
        return a->tick < b->tick;
    if (a->sender != b->sender)
        return a->sender < b->sender;
    /* No stamp is below GVT, so the sooner it parts from GVT, the greater it is. */
    if (a->shared != b->shared)
        return a->shared > b->shared;
    for (size_t i = 0; i < VOTE_RUNS; i++) {
        if (a->runs[i].place != b->runs[i].place)
            return a->runs[i].place < b->runs[i].place;
        if (a->runs[i].count != b->runs[i].count)
            return a->runs[i].count < b->runs[i].count;
    }
    if (a->truncated != b->truncated)
        return b->truncated;
    return a->serial != b->serial ? a->serial < b->serial : a->obstacle < b->obstacle;
}

static bool is_busier(const struct load *a, const struct load *b) {
    if (a->useful != b->useful)
        return a->useful > b->useful;
    return a->exchanging != b->exchanging ? a->exchanging > b->exchanging : a->lost > b->lost;
}

static void combine_broadcasts(struct broadcast both[2], const struct broadcast a[2], const struct broadcast b[2]) {
    const struct broadcast *earlier = broadcast_before(a[0], b[0]) ? a : b;
    const struct broadcast *later = earlier == a ? b : a;
    const struct broadcast rival = later[later[0].rank == earlier[0].rank];
    both[0] = earlier[0];
    both[1] = broadcast_before(rival, earlier[1]) ? rival : earlier[1];
}

void vote_combine(struct vote *total, const struct vote *other) {
    struct vote least = vote_before(other, total) ? *other : *total;
    least.flags = total->flags | other->flags;
    least.lookahead = MIN(total->lookahead, other->lookahead);
    least.first_send = MIN(total->first_send, other->first_send);
    least.least_sent = MIN(total->least_sent, other->least_sent);
    combine_broadcasts(least.broadcasts, total->broadcasts, other->broadcasts);
    least.unsaved_until = MAX(total->unsaved_until, other->unsaved_until);
    least.busiest = is_busier(&other->busiest, &total->busiest) ? other->busiest : total->busiest;
    least.tally = total->tally;
    *total = least;
}

void tally_add(struct tally *total, const struct tally *other) {
    total->transitions += other->transitions;
    total->undone += other->undone;
    total->advanced += other->advanced;
    total->settled += other->settled;
    total->row_bytes += other->row_bytes;
    total->unsurveyed += other->unsurveyed;
    total->executing += other->executing;
    total->wasted += other->wasted;
    total->throttled += other->throttled;
}
