#include "checkpoint/hand_over.h"

struct hand_over hand_over_begin(const struct world *world, struct lp *lp) {
    return (struct hand_over){world, lp, allocate_zeroed(world->ranks, sizeof(bytes)),
                              allocate_zeroed(world->ranks, sizeof(bytes))};
}

static void restore(struct hand_over *hand_over, const struct snapshot_record *record) {
    if (hand_over->has_misfit)
        return;
    hand_over->atomics += record->kind != SNAPSHOT_MESSAGE;
    if (hand_over->update)
        record = hand_over->update(hand_over->update_argument, record);
    hand_over->has_misfit = !record || !lp_restore(hand_over->lp, record);
}

void hand_over_add(struct hand_over *hand_over, const struct snapshot_record *record) {
    const uint32_t address = population_address(lp_population(hand_over->lp), record->place);
    if (address & ADDRESS_REMOTE)
        bytes_append(&hand_over->outgoing[address & ~ADDRESS_REMOTE], record, record->size);
    else
        restore(hand_over, record);
}

static const struct snapshot_record *record_at(const bytes *records, size_t offset) {
    return (const struct snapshot_record *)(records->items + offset);
}

/* Pending messages come in no order of their receivers, so without looking ahead each would wait for memory. */
void hand_over_add_all(struct hand_over *hand_over, const bytes *records) {
    enum { BYTES_AHEAD = 1024 };
    const struct population *population = lp_population(hand_over->lp);
    for (size_t done = 0, ahead = 0; done < records->count; done += record_at(records, done)->size) {
        for (; ahead < MIN(done + BYTES_AHEAD, records->count); ahead += record_at(records, ahead)->size)
            __builtin_prefetch(population_find(population, record_at(records, ahead)->place));
        hand_over_add(hand_over, record_at(records, done));
    }
}

void hand_over_exchange(struct hand_over *hand_over) {
    world_exchange(hand_over->world, hand_over->outgoing, hand_over->incoming);
    for (uint32_t rank = 0; rank < hand_over->world->ranks; rank++)
        hand_over_add_all(hand_over, &hand_over->incoming[rank]);
}

const char *hand_over_end(struct hand_over *hand_over) {
    world_free_gathered(hand_over->world, hand_over->outgoing);
    world_free_gathered(hand_over->world, hand_over->incoming);
    if (hand_over->has_misfit)
        return "holds a record that does not fit the model or the memory budget";
    return hand_over->atomics == lp_population(hand_over->lp)->count ? NULL : "does not hold every atomic once";
}
