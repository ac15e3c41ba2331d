/* A record that has a good checksum may still come from a faulty program, so restoring it takes nothing on trust. */
#include "runtime/snapshot_record.h"

#include <criterion/criterion.h>

static const struct behaviour stateless = {.saved_size = sizeof(struct progress)};

/* Returns the size of the record of an atomic with these blocks, or 0 if it is refused. */
static size_t store_and_restore(const struct block *slots, uint32_t count, uint32_t first_vacant) {
    struct block_store store = {.budget = 1 << 20};
    struct atomic original = {.behaviour = &stateless, .blocks = blocks_new(&store, count, first_vacant)};
    memcpy(original.blocks->slots, slots, count * sizeof *slots);
    bytes record = {0};
    atomic_record_append(&original, &record);
    cr_assert_eq(record.count, atomic_record_size(&original));
    struct atomic copy = {.behaviour = &stateless};
    const bool restored = atomic_record_restore(&copy, &store, (const struct snapshot_record *)record.items);
    for (uint32_t i = 0; restored && i < count; i++)
        if (slots[i].data)
            cr_assert_arr_eq(copy.blocks->slots[i].data, slots[i].data, block_bytes(slots[i]));
    const size_t size = restored ? record.count : 0;
    bytes_free(&record);
    block_store_free(&store);
    return size;
}

Test(records, the_list_of_vacant_blocks_must_link_exactly_those) {
    char items[8] = "items";
    const struct block used = {items, 1, sizeof items};
    const struct block last = {0};
    const struct block to_second = {.capacity = 2};
    const struct block to_third = {.capacity = 3};
    cr_assert(store_and_restore((struct block[]){used, to_third, last}, 3, 2));
    cr_assert_not(store_and_restore((struct block[]){used, to_third, last}, 3, 4));
    cr_assert_not(store_and_restore((struct block[]){used, to_third, last}, 3, 1));
    cr_assert_not(store_and_restore((struct block[]){used, to_third, last}, 3, 3));
    cr_assert_not(store_and_restore((struct block[]){used, to_third, to_second}, 3, 2));
    cr_assert_not(store_and_restore((struct block[]){used, to_third}, 2, 2));
}

Test(records, capacity_that_was_never_used_is_left_out_but_bounded) {
    char *items = allocate_zeroed(2 << 20, 1);
    items[20] = 1;
    const size_t size = store_and_restore(&(struct block){items, 1 << 16, 3}, 1, 0);
    cr_assert(size > 0 && size < 128);
    cr_assert_not(store_and_restore(&(struct block){items, 2 << 20, 1}, 1, 0));
    free(items);
}
