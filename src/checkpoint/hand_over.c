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

void hand_over_exchange(struct hand_over *hand_over) {
    world_exchange(hand_over->world, hand_over->outgoing, hand_over->incoming);
    for (uint32_t rank = 0; rank < hand_over->world->ranks; rank++) {
        const bytes *records = &hand_over->incoming[rank];
        for (size_t done = 0; done < records->count;) {
            const struct snapshot_record *record = (const struct snapshot_record *)(records->items + done);
            restore(hand_over, record);
            done += record->size;
        }
    }
}

const char *hand_over_end(struct hand_over *hand_over) {
    world_free_gathered(hand_over->world, hand_over->outgoing);
    world_free_gathered(hand_over->world, hand_over->incoming);
    if (hand_over->has_misfit)
        return "holds a record that does not fit the model or the memory budget";
    return hand_over->atomics == lp_population(hand_over->lp)->count ? NULL : "does not hold every atomic once";
}
