/* Two ranks' rows interleave at random, so a merge would mispredict a branch for most of them. A radix sort on the
 * leading bits of the ticks has no such branches. Only the rows that it cannot tell apart are then compared. */
#include "kernel/row_sort.h"

#include <assert.h>

enum { MOST_DIGIT_BITS = 11, MOST_ROWS_TO_INSERT = 8 };
/* A key has the leading bits of a row's tick above the row's number. */
enum { NUMBER_BITS = 32 };

ALWAYS_INLINE bool row_before(const struct chains *chains, const struct stamped_row *a, const struct stamped_row *b) {
    return stamp_before(chains, &(struct stamp){a->tick, a->order, a->serial},
                        &(struct stamp){b->tick, b->order, b->serial});
}

ALWAYS_INLINE void insertion_sort(const struct chains *chains, const struct stamped_row **rows, size_t count) {
    for (size_t i = 1; i < count; i++) {
        const struct stamped_row *row = rows[i];
        size_t position = i;
        for (; position > 0 && row_before(chains, row, rows[position - 1]); position--)
            rows[position] = rows[position - 1];
        rows[position] = row;
    }
}

/* Each rank's rows come mostly in order, so two halves often need no merging. */
// NOLINTNEXTLINE(misc-no-recursion): its depth is the logarithm of the count
static void merge_sort(const struct chains *chains, const struct stamped_row **rows, size_t count,
                       const struct stamped_row **spare) {
    if (count <= MOST_ROWS_TO_INSERT) {
        insertion_sort(chains, rows, count);
        return;
    }
    const size_t half = count / 2;
    merge_sort(chains, rows, half, spare);
    merge_sort(chains, rows + half, count - half, spare);
    if (!row_before(chains, rows[half], rows[half - 1]))
        return;
    memcpy((void *)spare, (const void *)rows, half * sizeof(void *));
    for (size_t left = 0, right = half; left < half; left++) {
        for (; right < count && row_before(chains, rows[right], spare[left]); right++)
            rows[left + right - half] = rows[right];
        rows[left + right - half] = spare[left];
    }
}

static int bit_length(uint64_t value) {
    return value == 0 ? 0 : 64 - __builtin_clzll(value);
}

static void sort_by_digit(const uint64_t *keys, uint64_t *sorted, size_t count, int shift, int bits) {
    const uint32_t mask = (1U << bits) - 1;
    uint32_t positions[1 << MOST_DIGIT_BITS];
    memset(positions, 0, sizeof *positions << bits);
    for (size_t i = 0; i < count; i++)
        positions[keys[i] >> shift & mask]++;
    for (uint32_t digit = 0, total = 0; digit <= mask; digit++) {
        const uint32_t with_digit = positions[digit];
        positions[digit] = total;
        total += with_digit;
    }
    for (size_t i = 0; i < count; i++)
        sorted[positions[keys[i] >> shift & mask]++] = keys[i];
}

/* Lists the rows in `spare`, and returns their keys in order. */
static const uint64_t *sort_by_ticks(struct row_sorter *sorter, const bytes *rows) {
    const size_t most = rows->count / sizeof(struct stamped_row);
    VECTOR_RESERVE(sorter->spare, most);
    VECTOR_RESERVE(sorter->keys, 2 * most);
    uint64_t *keys = sorter->keys.items;
    uint64_t earliest = UINT64_MAX;
    uint64_t latest = 0;
    size_t count = 0;
    for (size_t offset = 0; offset < rows->count; count++) {
        const struct stamped_row *row = sorter->spare.items[count] = (const struct stamped_row *)(rows->items + offset);
        keys[count] = (uint64_t)row->tick;
        earliest = MIN(earliest, keys[count]);
        latest = MAX(latest, keys[count]);
        offset += row_bytes(row);
    }
    assert(count <= UINT32_MAX);
    sorter->spare.count = count;
    /* Two digits then give some tens of values for each row. */
    const int bits = MIN(bit_length(count) / 2 + 3, MOST_DIGIT_BITS);
    const int dropped = MAX(bit_length(latest - earliest) - 2 * bits, 0);
    for (size_t i = 0; i < count; i++)
        keys[i] = (keys[i] - earliest) >> dropped << NUMBER_BITS | i;
    if (earliest < latest) {
        sort_by_digit(keys, keys + count, count, NUMBER_BITS, bits);
        sort_by_digit(keys + count, keys, count, NUMBER_BITS + bits, bits);
    }
    return keys;
}

void row_sort(struct row_sorter *sorter, const struct chains *chains, const bytes *rows) {
    const uint64_t *keys = sort_by_ticks(sorter, rows);
    const size_t count = sorter->sorted.count = sorter->spare.count;
    VECTOR_RESERVE(sorter->sorted, count);
    const struct stamped_row **sorted = sorter->sorted.items;
    for (size_t i = 0; i < count; i++)
        sorted[i] = sorter->spare.items[(uint32_t)keys[i]];
    for (size_t first = 0, end = 1; first < count; first = end++) {
        while (end < count && (keys[first] ^ keys[end]) >> NUMBER_BITS == 0)
            end++;
        if (end - first <= MOST_ROWS_TO_INSERT)
            insertion_sort(chains, sorted + first, end - first);
        else
            merge_sort(chains, sorted + first, end - first, sorter->spare.items);
    }
}

size_t row_sorter_bytes(const struct row_sorter *sorter) {
    return (sorter->sorted.capacity + sorter->spare.capacity) * sizeof(void *) + VECTOR_BYTES(sorter->keys);
}

void row_sorter_free(struct row_sorter *sorter) {
    free((void *)sorter->sorted.items);
    free((void *)sorter->spare.items);
    free(sorter->keys.items);
    *sorter = (struct row_sorter){0};
}
