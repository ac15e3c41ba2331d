/* A made-up Internet, grown by preferential attachment, for runs without a file. */
#include "bgp/as_graph.h"

enum { CORE = 8, MOST_PROVIDERS = 3, MOST_PEERS = 4, MOST_NEW_LINKS = CORE + MOST_PROVIDERS + MOST_PEERS };

struct growth {
    wd_builder *builder;
    struct as_link *links;
    size_t count, first_own; /* the newest AS's links start at `first_own` */
    uint64_t draws;
};

static uint64_t draw_below(struct growth *growth, uint64_t bound) {
    return wd_build_random(growth->builder, 0, growth->draws++) % bound;
}

static void link_once(struct growth *growth, uint32_t newest, uint32_t older, enum relation relation) {
    for (size_t i = growth->first_own; i < growth->count; i++)
        if (growth->links[i].ends[1] == older)
            return;
    growth->links[growth->count++] = (struct as_link){{newest, older}, relation};
}

static void attach(struct growth *growth, uint32_t newest) {
    /* A random end of a random link picks an AS in proportion to its degree. */
    for (uint64_t left = 1 + draw_below(growth, MOST_PROVIDERS); left > 0; left--) {
        const struct as_link *link = &growth->links[draw_below(growth, growth->first_own)];
        link_once(growth, newest, link->ends[draw_below(growth, 2)], PROVIDER);
    }
    for (uint64_t left = draw_below(growth, MOST_PEERS + 1); left > 0; left--)
        link_once(growth, newest, 1 + (uint32_t)draw_below(growth, newest - 1), PEER);
}

struct as_graph *as_graph_synthesize(wd_reader *source, uint32_t as_count, size_t *size) {
    struct growth growth = {source->builder,
                            wd_scratch(source->builder, NULL, as_count, MOST_NEW_LINKS * sizeof(struct as_link))};
    for (uint32_t newest = 1; newest <= as_count; newest++) {
        growth.first_own = growth.count;
        for (uint32_t older = 1; newest <= CORE && older < newest; older++)
            link_once(&growth, newest, older, PEER);
        if (newest > CORE)
            attach(&growth, newest);
    }
    return as_graph_build(source, growth.links, growth.count, size);
}
