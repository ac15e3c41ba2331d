/* The containers against plain arrays, through growth, shrinking and undoing. */
#include "base/hash.h"
#include "runtime/lone_atomic.h"

#include <criterion/criterion.h>

enum { MOST = 2048, KEYS = 3000 };

struct list {
    size_t count;
    uint64_t items[MOST];
};

struct contents {
    wd_array array;
    wd_fifo fifo;
    wd_heap heap;
    wd_map map;
    /* A heap's item is its priority times 2^32 plus its arrival. A map's value is its key plus one. */
    struct list plain_array, plain_fifo, plain_heap, plain_keys;
    uint64_t arrivals;
};

static void list_remove(struct list *list, size_t position) {
    memmove(list->items + position, list->items + position + 1, (--list->count - position) * sizeof *list->items);
}

static size_t list_find(const struct list *list, uint64_t least) {
    size_t position = 0;
    while (position < list->count && list->items[position] != least)
        position++;
    return position;
}

static void add(wd_context *ctx, struct contents *all, uint64_t value) {
    wd_array_push(ctx, &all->array, &value, sizeof value);
    all->plain_array.items[all->plain_array.count++] = value;
    wd_fifo_push(ctx, &all->fifo, &value, sizeof value);
    all->plain_fifo.items[all->plain_fifo.count++] = value;
    const uint64_t item = value % 16 << 32 | all->arrivals++;
    wd_heap_push(ctx, &all->heap, (int64_t)(value % 16), &item, sizeof item);
    all->plain_heap.items[all->plain_heap.count++] = item;
    const uint64_t key = value % KEYS << 20;
    const bool is_new = list_find(&all->plain_keys, key) == all->plain_keys.count;
    uint64_t *mapped = wd_map_edit(ctx, &all->map, key, sizeof key);
    cr_assert_eq(*mapped, is_new ? 0 : key + 1);
    *mapped = key + 1;
    if (is_new)
        all->plain_keys.items[all->plain_keys.count++] = key;
}

static void drop(wd_context *ctx, struct contents *all, uint64_t value) {
    const size_t position = value % all->array.count;
    all->plain_array.items[position] = *(uint64_t *)wd_array_edit(ctx, &all->array, position) = value;
    all->plain_fifo.items[position] = *(uint64_t *)wd_fifo_edit(ctx, &all->fifo, position) = value;
    wd_array_truncate(ctx, &all->array, --all->plain_array.count);
    wd_fifo_pop(ctx, &all->fifo);
    list_remove(&all->plain_fifo, 0);
    uint64_t least = UINT64_MAX;
    for (size_t i = 0; i < all->plain_heap.count; i++)
        least = MIN(least, all->plain_heap.items[i]);
    cr_assert_eq(*(const uint64_t *)wd_heap_top(ctx, &all->heap), least);
    cr_assert_eq(wd_heap_top_priority(ctx, &all->heap), (int64_t)(least >> 32));
    wd_heap_pop(ctx, &all->heap);
    list_remove(&all->plain_heap, list_find(&all->plain_heap, least));
    cr_assert(!wd_map_remove(ctx, &all->map, 1) && !wd_map_find(ctx, &all->map, 1));
    struct list *keys = &all->plain_keys;
    if (keys->count == 0)
        return;
    uint64_t *key = &keys->items[value % keys->count];
    cr_assert(wd_map_remove(ctx, &all->map, *key));
    *key = keys->items[--keys->count];
}

static void assert_equal_contents(wd_context *ctx, const struct contents *all) {
    bool equal = all->array.count == all->plain_array.count && all->fifo.count == all->plain_fifo.count &&
                 all->heap.count == all->plain_heap.count && all->map.count == all->plain_keys.count;
    for (size_t i = 0; equal && i < all->array.count; i++)
        equal = *(const uint64_t *)wd_array_at(ctx, &all->array, i) == all->plain_array.items[i] &&
                *(const uint64_t *)wd_fifo_at(ctx, &all->fifo, i) == all->plain_fifo.items[i];
    for (size_t i = 0; equal && i < all->map.count; i++) {
        const uint64_t key = all->plain_keys.items[i];
        const uint64_t *value = wd_map_find(ctx, &all->map, key);
        equal = wd_map_key_at(ctx, &all->map, i) == key && value && *value == key + 1;
    }
    cr_assert(equal);
}

Test(containers, agree_with_plain_arrays_under_undoing) {
    struct lone_atomic *lone = lone_atomic_new();
    wd_context *ctx = &lone->context;
    struct contents *all = allocate_zeroed(2, sizeof *all);
    size_t most = 0;
    for (uint64_t turn = 0; turn < 1500; turn++) {
        const uint64_t position = lone->log.end;
        all[1] = all[0];
        for (uint64_t step = 0, luck = hash_mix(1, turn); step < luck % 64; step++) {
            const uint64_t value = hash_mix(luck, step);
            const bool grows = value >> 61 < (turn / 150 % 2 ? 1U : 6U);
            if (all->array.count == 0 || (grows && all->array.count < MOST))
                add(ctx, all, value);
            else
                drop(ctx, all, value);
        }
        if (hash_mix(2, turn) % 3 == 0) {
            lone_atomic_undo(lone, position);
            all[0] = all[1];
        }
        block_store_reclaim(&ctx->store, lone->log.end);
        undo_log_reclaim(&lone->log, lone->log.end);
        assert_equal_contents(ctx, all);
        most = MAX(most, all->array.count);
    }
    cr_assert(most > 1000 && ctx->store.pool.used < 32768, "%zu items at most, %zu bytes left", most,
              ctx->store.pool.used);
    free(all);
    lone_atomic_free(lone);
}

Test(containers, a_heap_takes_one_of_its_own_items) {
    struct lone_atomic *lone = lone_atomic_new();
    wd_context *ctx = &lone->context;
    wd_heap heap = {0};
    for (int64_t i = 100; i < 120; i++)
        wd_heap_push(ctx, &heap, i, &i, sizeof i);
    for (int64_t i = 0; i < 40; i++)
        wd_heap_push(ctx, &heap, -i, wd_heap_top(ctx, &heap), sizeof i);
    for (int64_t i = -40; i < 20; i++, wd_heap_pop(ctx, &heap))
        cr_assert_eq(*(const int64_t *)wd_heap_top(ctx, &heap), 100 + MAX(i, 0));
    lone_atomic_free(lone);
}

/* Returns the bytes logged for pushing and popping one item, again and again. */
static uint64_t cost_on_a_queue_of(uint64_t length) {
    struct lone_atomic *lone = lone_atomic_new();
    wd_context *ctx = &lone->context;
    wd_fifo fifo = {0};
    ctx->undo = NULL;
    for (uint64_t i = 0; i < length; i++)
        wd_fifo_push(ctx, &fifo, &i, sizeof i);
    ctx->undo = &lone->log;
    const uint64_t before = lone->log.end + ctx->store.taken;
    for (uint64_t i = 0; i < 1000; i++) {
        wd_fifo_push(ctx, &fifo, &i, sizeof i);
        wd_fifo_pop(ctx, &fifo);
    }
    const uint64_t cost = lone->log.end + ctx->store.taken - before;
    lone_atomic_free(lone);
    return cost;
}

Test(containers, a_change_saves_the_same_on_a_million_items_as_on_ten) {
    cr_assert_gt(cost_on_a_queue_of(10), 0);
    cr_assert_eq(cost_on_a_queue_of(1000000), cost_on_a_queue_of(10));
}

static void misuse(wd_context *ctx, size_t mistake) {
    wd_array array = {0};
    wd_array_extend(ctx, &array, 3, 4);
    const wd_array copy = array;
    switch (mistake) {
    case 0:
        wd_array_span(ctx, &array, 2, 2);
        break;
    case 1:
        wd_fifo_pop(ctx, &(wd_fifo){0});
        break;
    case 2:
        wd_heap_top(ctx, &(wd_heap){0});
        break;
    case 3:
        wd_map_key_at(ctx, &(wd_map){0}, 0);
        break;
    case 4:
        wd_array_extend(ctx, &array, 1, 8);
        break;
    case 5:
        wd_array_clear(ctx, &array);
        wd_array_at(ctx, &copy, 0);
        break;
    default:
        ctx->phase = PHASE_OUTPUT;
        wd_array_edit(ctx, &array, 0);
    }
}

static const char *failure_of(struct lone_atomic *lone, size_t mistake) {
    if (setjmp(lone->context.escape))
        return bytes_text(&lone->error);
    lone->context.phase = PHASE_INTERNAL;
    misuse(&lone->context, mistake);
    return "none";
}

Test(containers, misuse_fails_the_transition) {
    static const char *const messages[] = {"position 3 is out of bounds in an array of 3",
                                           "a FIFO of 0",
                                           "a priority queue of 0",
                                           "a map of 0",
                                           "another size",
                                           "is not valid",
                                           "only allowed in init and in the transition"};
    struct lone_atomic *lone = lone_atomic_new();
    for (size_t mistake = 0; mistake < LENGTH(messages); mistake++) {
        const char *failure = failure_of(lone, mistake);
        cr_assert(strstr(failure, messages[mistake]), "%s", failure);
    }
    lone_atomic_free(lone);
}
