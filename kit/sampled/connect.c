/* Turns needs into a Select order, in which every value comes before its users, and into couplings. */
#include "sampled/plan.h"

struct network {
    wd_builder *builder;
    struct plan **plans;
    size_t count;
    struct plan **stack; /* with room for each plan twice */
};

static wd_time agreed_step(const struct network *network) {
    const struct plan *stated = NULL;
    for (size_t i = 0; i < network->count; i++) {
        const struct plan *plan = network->plans[i];
        if (plan->given.step != 0 && stated && plan->given.step != stated->given.step)
            wd_refuse(network->builder, "%s: its step differs from that of \"%s\"; use `every` for a slower one",
                      plan->component.origin, stated->component.name);
        stated = plan->given.step != 0 ? plan : stated;
    }
    return stated ? stated->given.step : wd_parse_time(network->builder, "1", "the sampled components' default step");
}

static __attribute__((noreturn)) void refuse_cycle(const struct network *network, size_t depth,
                                                   const struct plan *start) {
    enum { MOST_SHOWN = 20 };
    size_t first = 0;
    while (network->stack[first] != start)
        first++;
    const char *chain = "";
    for (size_t i = first; i < depth && i < first + MOST_SHOWN; i++)
        chain = wd_format(network->builder, "%s\"%s\" needs ", chain, network->stack[i]->given.name);
    wd_refuse(network->builder, "%s: values form a cycle: %s%s\"%s\"; make one of these needs `previous`",
              start->component.origin, chain, depth > first + MOST_SHOWN ? "... " : "", start->given.name);
}

/* The next source whose value at the same step the plan needs, or NULL. */
static struct plan *next_source(struct plan *plan) {
    for (; plan->search.need < plan->need_count; plan->search.need++, plan->search.link = 0) {
        const struct need *need = &plan->needs[plan->search.need];
        if (!need->previous && plan->search.link < need->link_count)
            return need->links[plan->search.link++].source;
    }
    return NULL;
}

/* Depth first, without recursion: a chain of values may be long. */
static struct plan **sources_first(const struct network *network) {
    struct plan **order = wd_scratch(network->builder, NULL, network->count, sizeof(struct plan *));
    size_t placed = 0;
    for (size_t i = 0; i < network->count; i++) {
        size_t depth = 0;
        if (network->plans[i]->search.mark == UNSEEN)
            network->stack[depth++] = network->plans[i];
        while (depth > 0) {
            struct plan *plan = network->stack[depth - 1];
            plan->search.mark = OPEN;
            struct plan *source = next_source(plan);
            if (!source) {
                plan->search.mark = PLACED;
                order[placed++] = network->stack[--depth];
            } else if (source->search.mark == OPEN) {
                refuse_cycle(network, depth, source);
            } else if (source->search.mark == UNSEEN) {
                network->stack[depth++] = source;
            }
        }
    }
    return order;
}

/* Returns whether that is news. */
static bool demand(struct plan *plan, bool steadily) {
    const bool is_news = !plan->is_live || (steadily && !plan->is_steady);
    plan->is_live = true;
    plan->is_steady |= steadily;
    return is_news;
}

/* A previous value cannot be asked for afterwards, so its source is steady. */
static bool makes_steady(const struct plan *plan, const struct need *need, const struct link *link) {
    const bool takes_all = link->pick == PICK_ALL || link->source->component.count == 1 ||
                           (link->pick == PICK_BESIDE && link->offset == 0);
    return need->previous || (plan->is_steady && !plan->given.asks && takes_all && link_reaches(link, 0));
}

static void spread_demand(const struct network *network) {
    size_t depth = 0;
    for (size_t i = 0; i < network->count; i++) {
        struct plan *plan = network->plans[i];
        if (plan->given.every > 0 && plan->component.count > 0 && demand(plan, plan->given.every == 1))
            network->stack[depth++] = plan;
    }
    if (depth == 0)
        wd_notice(network->builder, "%s: no sampled component here sets `every`, so none is ever computed",
                  network->plans[0]->component.origin);
    while (depth > 0) {
        const struct plan *plan = network->stack[--depth];
        for (const struct need *need = plan->needs; need < plan->needs + plan->need_count; need++)
            for (const struct link *link = need->links; link < need->links + need->link_count; link++)
                if (link->slots > 0 && demand(link->source, makes_steady(plan, need, link)))
                    network->stack[depth++] = link->source;
    }
}

static const char *endpoint(wd_builder *builder, const struct plan *plan, const char *element, const char *port) {
    if (!plan->component.is_array)
        return wd_format(builder, "%s.%s", plan->component.name, port);
    return wd_format(builder, "%s[%s].%s", plan->component.name, element, port);
}

static void couple_link(wd_builder *builder, wd_coupled *parent, const struct plan *plan, struct need *need,
                        const struct link *link) {
    const bool beside = link->pick == PICK_BESIDE;
    const char *fixed = link->pick == PICK_FIXED ? wd_format(builder, "%lld", (long long)link->offset) : NULL;
    const bool slot_for_each = link->pick == PICK_ALL && link->source->component.is_array;
    const char *in = wd_format(builder, "in[%s%u]", slot_for_each ? "i+" : "", link->first_slot);
    wd_couple(parent, endpoint(builder, link->source, fixed ? fixed : "i", "value"),
              endpoint(builder, plan, beside ? wd_format(builder, "i%+lld", (long long)-link->offset) : "*", in));
    for (uint32_t i = 0; i < link->slots; i++)
        plan->is_awaited[link->first_slot + i] = plan->is_steady && link->source->is_steady && !need->previous;
    if (link->source->is_steady)
        return;
    need->must_request = true;
    const char *asked = beside ? wd_format(builder, "i%+lld", (long long)link->offset) : fixed ? fixed : "*";
    wd_couple(parent, endpoint(builder, plan, "i", wd_format(builder, "ask[%td]", need - plan->needs)),
              endpoint(builder, link->source, asked, "asked"));
}

static void couple_plan(wd_builder *builder, wd_coupled *parent, struct plan *plan, wd_time step) {
    const int64_t steps = plan->is_steady ? 1 : plan->given.every;
    if (__builtin_mul_overflow(steps, step, &plan->period))
        wd_refuse(builder, "%s: %lld steps do not fit in 63 bits of ticks", plan->component.origin, (long long)steps);
    plan->is_awaited = wd_alloc(builder, plan->slots, sizeof(bool));
    plan->own_slots = wd_alloc(builder, plan->need_count, sizeof(uint32_t));
    for (struct need *need = plan->needs; need < plan->needs + plan->need_count; need++)
        for (const struct link *link = need->links; link < need->links + need->link_count; link++)
            if (link->is_own)
                plan->own_slots[plan->own_slot_count++] = link->first_slot;
            else if (link->slots > 0)
                couple_link(builder, parent, plan, need, link);
}

static bool is_sampled(const wd_component *child) {
    return child->type && child->type->connect == plans_connect;
}

void plans_connect(wd_builder *builder, wd_coupled *parent, const wd_component *children, size_t count) {
    struct network network = {builder, wd_scratch(builder, NULL, count, sizeof(struct plan *)), 0,
                              wd_scratch(builder, NULL, 2 * count, sizeof(struct plan *))};
    for (size_t i = 0; i < count; i++)
        if (is_sampled(&children[i]))
            network.plans[network.count++] = (struct plan *)children[i].parameters; /* its `prepare` made it */
    plans_resolve(builder, network.plans, network.count);

    /* The other children keep their places. */
    struct plan *const *order = sources_first(&network);
    const char **names = wd_scratch(builder, NULL, count + 1, sizeof(const char *));
    for (size_t i = 0; i < count; i++)
        names[i] = is_sampled(&children[i]) ? (*order++)->component.name : children[i].name;
    wd_select_order(parent, names);

    spread_demand(&network);
    const wd_time step = agreed_step(&network);
    for (size_t i = 0; i < network.count; i++)
        if (network.plans[i]->is_live)
            couple_plan(builder, parent, network.plans[i], step);
}
