#include "run/sharing.h"

static void release_node_memory(void *memory) {
    node_memory_free(memory);
}

static struct ownership *share_list(const struct world *world, const range_list *ranges, uint32_t places,
                                    uint32_t ranks) {
    struct node_memory *memory = node_memory_new(world, places * sizeof(uint32_t));
    uint32_t *list = node_memory_data(memory);
    if (world->rank == 0)
        ranges_fill_list(ranges, places, list);
    node_memory_broadcast(world, memory);
    return ownership_of_list(list, places, ranks, release_node_memory, memory);
}

struct ownership *share_ranges(const struct world *world, const range_list *ranges, uint32_t places, uint32_t ranks) {
    bytes few = {0};
    if (world->rank == 0 && ranges_are_few(ranges->count, places, ranks))
        bytes_append(&few, ranges->items, ranges->count * sizeof *ranges->items);
    world_broadcast(world, 0, &few);
    if (few.count == 0) {
        bytes_free(&few);
        return share_list(world, ranges, places, ranks);
    }
    const size_t count = few.count / sizeof *ranges->items;
    return ownership_of_ranges((range_list){(struct owned_range *)few.items, count, count}, places, ranks);
}
