#include "output/report.h"

/* Reports are gathered a slab of places at a time, so that the first rank never holds them all. */
enum { SLAB_PLACES = 1 << 15 };

struct packed_effect {
    uint64_t size;
    uint32_t place;
    enum effect_kind kind;
};

static void pack(wd_context *ctx, enum effect_kind kind, const void *data, size_t size) {
    bytes *effects = &((struct reporter *)ctx)->effects;
    const struct packed_effect header = {size, ctx->atomic->place, kind};
    bytes_append(effects, &header, sizeof header);
    bytes_append(effects, data, size);
}

void reporter_init(struct reporter *reporter, const struct model *model, struct wanted_effects wanted) {
    context_init(&reporter->context, model, wanted);
    reporter->context.emit = pack;
    reporter->effects = (bytes){0};
}

void reporter_free(struct reporter *reporter) {
    context_free(&reporter->context);
    bytes_free(&reporter->effects);
}

/* Commits the effects from `offset` on, up to and including those of `last_place`. */
static void unpack(const bytes *effects, size_t *offset, uint32_t last_place, wd_time tick, struct sink *sink) {
    while (*offset < effects->count) {
        struct packed_effect header;
        memcpy(&header, effects->items + *offset, sizeof header);
        if (header.place > last_place)
            return;
        sink->commit(sink, &(struct effect){header.kind, header.place, tick, effects->items + *offset + sizeof header,
                                            header.size});
        *offset += sizeof header + header.size;
    }
}

static void gather_slab(struct reporter *reporter, const struct world *world, const struct population *population,
                        uint32_t first, uint32_t end, wd_time tick, struct sink *sink) {
    bytes *gathered = world_gather(world, &reporter->effects);
    reporter->effects.count = 0;
    if (!gathered)
        return;
    size_t *offsets = allocate_zeroed(world->ranks, sizeof *offsets);
    for (uint32_t place = first; place < end && world->ranks > 1; place++) {
        const uint32_t address = population_address(population, place);
        const uint32_t rank = address & ADDRESS_REMOTE ? address & ~ADDRESS_REMOTE : 0;
        unpack(&gathered[rank], &offsets[rank], place, tick, sink);
    }
    for (uint32_t rank = 0; rank < world->ranks; rank++)
        unpack(&gathered[rank], &offsets[rank], UINT32_MAX, tick, sink);
    free(offsets);
    world_free_gathered(world, gathered);
}

void reporter_run(struct reporter *reporter, const struct world *world, const struct population *population,
                  wd_time end_time, struct sink *sink) {
    const uint32_t atomics = population->model->root->atomics;
    struct atomic *atomic = population_after(population, NULL);
    for (uint32_t first = 0; first < atomics; first += SLAB_PLACES) {
        const uint32_t end = MIN(first + SLAB_PLACES, atomics);
        while (atomic && atomic->place < end)
            atomic = context_report(&reporter->context, atomic, end_time) ? population_after(population, atomic) : NULL;
        reporter->context.phase = PHASE_NONE;
        gather_slab(reporter, world, population, first, end, end_time, sink);
    }
    context_report_counts(&reporter->context);
    gather_slab(reporter, world, population, 0, 0, end_time, sink);
}

bool reporter_run_one(struct reporter *reporter, struct atomic *atomic, wd_time end_time, struct sink *sink) {
    const bool reported = context_report(&reporter->context, atomic, end_time);
    context_report_counts(&reporter->context);
    size_t offset = 0;
    unpack(&reporter->effects, &offset, UINT32_MAX, end_time, sink);
    reporter->effects.count = 0;
    return reported;
}
