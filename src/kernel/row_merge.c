#include "kernel/row_merge.h"

struct order {
    const struct chains *chains;
    const char *rows;
};

ALWAYS_INLINE const struct stamped_row *row_at(struct order order, size_t offset) {
    return (const struct stamped_row *)(order.rows + offset);
}

ALWAYS_INLINE bool is_before(struct order order, size_t first, size_t second) {
    const struct stamped_row *a = row_at(order, first);
    const struct stamped_row *b = row_at(order, second);
    if (LIKELY(a->tick != b->tick))
        return a->tick < b->tick;
    if (a->order != b->order)
        return order_compare(order.chains, a->order, b->order) < 0;
    return a->serial != b->serial ? a->serial < b->serial : first < second;
}

void row_pile_find_runs(struct row_pile *pile, const struct chains *chains, size_t start, bool is_one_run) {
    const struct order order = {chains, pile->rows.items};
    const size_t end = pile->rows.count;
    for (size_t offset = start; !is_one_run && offset < end;) {
        const size_t next = offset + row_bytes(row_at(order, offset));
        if (next < end && UNLIKELY(is_before(order, next, offset))) {
            VECTOR_PUSH(pile->runs) = (struct row_run){start, next};
            start = next;
        }
        offset = next;
    }
    if (start < end)
        VECTOR_PUSH(pile->runs) = (struct row_run){start, end};
}

static int compare_runs(const void *a, const void *b, void *order) {
    const size_t left = ((const struct row_run *)a)->next;
    const size_t right = ((const struct row_run *)b)->next;
    return is_before(*(struct order *)order, right, left) - is_before(*(struct order *)order, left, right);
}

/* The heap holds the runs that have been begun, and wait for their next turn. */
ALWAYS_INLINE void heap_push(struct order order, struct row_run *heap, size_t count, struct row_run run) {
    size_t hole = count;
    for (; hole > 0 && is_before(order, run.next, heap[(hole - 1) / 2].next); hole = (hole - 1) / 2)
        heap[hole] = heap[(hole - 1) / 2];
    heap[hole] = run;
}

ALWAYS_INLINE void heap_replace_first(struct order order, struct row_run *heap, size_t count, struct row_run run) {
    size_t hole = 0;
    for (size_t child = 1; child < count; child = 2 * hole + 1) {
        child += child + 1 < count && is_before(order, heap[child + 1].next, heap[child].next);
        if (is_before(order, run.next, heap[child].next))
            break;
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = run;
}

/* Lists the run's next row, and those after it that precede the rival's row. */
ALWAYS_INLINE const struct stamped_row **take_rows(struct order order, struct row_run *run, const struct row_run *rival,
                                                   const struct stamped_row **sorted) {
    enum { BYTES_TO_PREFETCH = 768 };
    const size_t bound = rival ? rival->next : 0;
    do {
        __builtin_prefetch(order.rows + MIN(run->next + BYTES_TO_PREFETCH, run->end));
        *sorted = row_at(order, run->next);
        run->next += row_bytes(*sorted++);
    } while (run->next < run->end && (!rival || is_before(order, run->next, bound)));
    return sorted;
}

void row_merge(struct row_merger *merger, const struct chains *chains, struct row_pile *pile) {
    const struct order order = {chains, pile->rows.items};
    merger->sorted.count = 0;
    if (pile->runs.count == 0)
        return;
    qsort_r(pile->runs.items, pile->runs.count, sizeof *pile->runs.items, compare_runs,
            &(struct order){chains, order.rows});
    VECTOR_RESERVE(merger->sorted, pile->rows.count / sizeof(struct stamped_row));
    VECTOR_RESERVE(merger->heap, pile->runs.count);
    const struct stamped_row **sorted = merger->sorted.items;
    struct row_run *const heap = merger->heap.items;
    const struct row_run *fresh = pile->runs.items;
    const struct row_run *const end = fresh + pile->runs.count;
    struct row_run run = *fresh++;
    for (size_t waiting = 0; fresh < end || waiting > 0;) {
        const bool is_fresh_next = fresh < end && (waiting == 0 || is_before(order, fresh->next, heap[0].next));
        const struct row_run rival = is_fresh_next ? *fresh++ : heap[0];
        sorted = take_rows(order, &run, &rival, sorted);
        if (is_fresh_next) {
            if (run.next < run.end)
                heap_push(order, heap, waiting++, run);
        } else {
            if (run.next == run.end)
                run = heap[--waiting];
            heap_replace_first(order, heap, waiting, run);
        }
        run = rival;
    }
    merger->sorted.count = (size_t)(take_rows(order, &run, NULL, sorted) - merger->sorted.items);
    pile->runs.count = 0;
}

void row_pile_free(struct row_pile *pile) {
    bytes_free(&pile->rows);
    free(pile->runs.items);
    *pile = (struct row_pile){0};
}

void row_merger_free(struct row_merger *merger) {
    free((void *)merger->sorted.items);
    free(merger->heap.items);
    *merger = (struct row_merger){0};
}
