#include "kernel/event_queue.h"

enum {
    HEAP_ARITY = 4,
    RUN_SLACK = 64, /* room before the run, for what is woken in zero time */
    LEAST_RUN = 16,
    LONGEST_RUN = 2048,
    LONGEST_WHOLE_BUCKET = 4096,
    LEAST_HEAP_TO_REBUILD = 256,
    BUCKETS_TO_SPLIT = 64,
    LEAST_EVENTS_TO_SHED = 1 << 17,
    MOVES_LIKE_A_HEAP_PUSH = 16,
};

/* Empties the run, and leaves room for `count` events. */
static void reset_run(struct event_queue *queue, size_t count) {
    const size_t capacity = (size_t)(queue->run_end - queue->run);
    const size_t wanted = count + count / 2 + 2 * (size_t)RUN_SLACK;
    if (capacity < count + RUN_SLACK + 1 || capacity > 4 * MAX(wanted, LONGEST_RUN)) {
        free(queue->run);
        queue->run = allocate(wanted * sizeof *queue->run);
        queue->run_end = queue->run + wanted;
    }
    queue->head = queue->tail = queue->run + RUN_SLACK;
}

void event_queue_init(struct event_queue *queue, const struct chains *chains) {
    queue->chains = chains;
    reset_run(queue, 0);
}

void event_queue_free(struct event_queue *queue) {
    free(queue->run);
    free(queue->heap.items);
    free(queue->gathered.items);
    free(queue->newcomers.items);
    pool_free(&queue->chunks);
}

void event_queue_clear(struct event_queue *queue) {
    const struct chains *chains = queue->chains;
    event_queue_free(queue);
    memset(queue, 0, sizeof *queue);
    event_queue_init(queue, chains);
}

size_t event_queue_bytes(const struct event_queue *queue) {
    return (size_t)(queue->run_end - queue->run) * sizeof *queue->run + VECTOR_BYTES(queue->heap) +
           VECTOR_BYTES(queue->gathered) + VECTOR_BYTES(queue->newcomers) + queue->chunks.used;
}

static NEVER_INLINE void extend_bucket(struct event_queue *queue, struct bucket *bucket) {
    struct event_chunk *chunk = pool_take(&queue->chunks, sizeof *chunk);
    chunk->next = bucket->chunk;
    bucket->chunk = chunk;
    bucket->room = CHUNK_EVENTS;
    const size_t number = (size_t)(bucket - queue->buckets);
    queue->occupied[number / 64] |= UINT64_C(1) << number % 64;
}

ALWAYS_INLINE void put_in_bucket(struct event_queue *queue, struct event event) {
    struct bucket *bucket = event_queue_bucket(queue, event.tick);
    if (UNLIKELY(bucket->room == 0))
        extend_bucket(queue, bucket);
    bucket_add(bucket, event);
}

NEVER_INLINE void event_queue_file(struct event_queue *queue) {
    for (size_t i = 0; i < queue->unfiled_count; i++)
        put_in_bucket(queue, queue->unfiled[i]);
    queue->unfiled_count = 0;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the event keeps it
NEVER_INLINE void event_queue_push_and_file(struct event_queue *queue, wd_time tick, uint64_t order, char *subject) {
    event_queue_push(queue, (struct event){tick, order, subject});
    event_queue_file(queue);
}

static void push_heap(struct event_queue *queue, const struct event *event) {
    VECTOR_RESERVE(queue->heap, queue->heap.count + 1);
    struct event *heap = queue->heap.items;
    size_t gap = queue->heap.count++;
    for (; gap > 0 && event_before(queue->chains, event, &heap[(gap - 1) / HEAP_ARITY]); gap = (gap - 1) / HEAP_ARITY)
        heap[gap] = heap[(gap - 1) / HEAP_ARITY];
    heap[gap] = *event;
}

void event_queue_pop_heap(struct event_queue *queue) {
    struct event *heap = queue->heap.items;
    const size_t count = --queue->heap.count;
    size_t gap = 0;
    for (size_t first = 1; first < count; first = gap * HEAP_ARITY + 1) {
        size_t least = first;
        for (size_t child = first + 1; child < MIN(first + HEAP_ARITY, count); child++)
            least = event_before(queue->chains, &heap[child], &heap[least]) ? child : least;
        if (!event_before(queue->chains, &heap[least], &heap[count]))
            break;
        heap[gap] = heap[least];
        gap = least;
    }
    heap[gap] = heap[count];
}

static void gather(struct event_queue *queue, const struct event *events, size_t count) {
    VECTOR_RESERVE(queue->gathered, queue->gathered.count + count + 1);
    copy_bytes(queue->gathered.items + queue->gathered.count, events, count * sizeof *events);
    queue->gathered.count += count;
}

static void resize_run(struct event_queue *queue, size_t capacity) {
    const size_t count = (size_t)(queue->tail - queue->head);
    const size_t start = MIN((size_t)(queue->head - queue->run), RUN_SLACK);
    if (queue->head != queue->run + start)
        memmove(queue->run + start, queue->head, count * sizeof *queue->run);
    queue->run = reallocate(queue->run, capacity * sizeof *queue->run);
    queue->run_end = queue->run + capacity;
    queue->head = queue->run + start;
    queue->tail = queue->head + count;
}

void event_queue_expect(struct event_queue *queue, size_t more) {
    const size_t count = (size_t)(queue->tail - queue->head);
    if ((size_t)(queue->run_end - queue->tail) < more)
        resize_run(queue, MAX((size_t)(queue->run_end - queue->run), 2 * (count + RUN_SLACK) + more));
}

void event_queue_shed(struct event_queue *queue) {
    const size_t count = (size_t)(queue->tail - queue->head);
    if ((size_t)(queue->head - queue->run) > MAX(count, LEAST_EVENTS_TO_SHED))
        resize_run(queue, count + 2 * (size_t)RUN_SLACK);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the event keeps it
void event_queue_push_near(struct event_queue *queue, wd_time tick, uint64_t order, char *subject) {
    const struct event event = {tick, order, subject};
    if (queue->head == queue->tail || !event_before(queue->chains, &event, queue->tail - 1)) {
        event_queue_expect(queue, 1);
        *queue->tail++ = event;
    } else if (queue->head != queue->run && event_before(queue->chains, &event, queue->head)) {
        *--queue->head = event;
    } else {
        push_heap(queue, &event);
        queue->heap_allowance--;
        /* A run that reaches far ahead leaves all the work to the heap. */
        const size_t count = event_queue_count(queue);
        if (++queue->heap_pushes > count && queue->heap.count > MAX(LEAST_HEAP_TO_REBUILD, count / 8))
            event_queue_filter(queue, NULL, NULL);
    }
}

/* Leaves a share more, so that a long run is seldom moved. */
static void make_room_before_head(struct event_queue *queue, size_t wanted) {
    const size_t count = (size_t)(queue->tail - queue->head);
    const size_t start = wanted + count / 8 + RUN_SLACK;
    if ((size_t)(queue->run_end - queue->run) < start + count)
        resize_run(queue, start + count + RUN_SLACK);
    queue->head = memmove(queue->run + start, queue->head, count * sizeof *queue->run);
    queue->tail = queue->head + count;
}

/* Merges sorted events into the run from its head, as far as that is cheaper than the heap. Returns how many. */
static size_t merge_at_head(struct event_queue *queue, const struct event *events, size_t count) {
    if (queue->head == queue->tail)
        return 0;
    const size_t reach = MIN(MOVES_LIKE_A_HEAP_PUSH * count, (size_t)(queue->tail - queue->head) - 1);
    while (count > 0 && !event_before(queue->chains, &events[count - 1], &queue->head[reach]))
        count--;
    if ((size_t)(queue->head - queue->run) < count)
        make_room_before_head(queue, count);
    const struct event *old = queue->head;
    struct event *next = queue->head -= count;
    for (const struct event *end = events + count; events < end; *next++ = *events++)
        while (event_before(queue->chains, old, events))
            *next++ = *old++;
    return count;
}

void event_queue_merge(struct event_queue *queue) {
    const size_t count = queue->newcomers.count;
    if (count == 0)
        return;
    struct event *events = queue->newcomers.items;
    if (!events_are_sorted(queue->chains, events, count)) {
        VECTOR_RESERVE(queue->gathered, count);
        events_sort(queue->chains, events, memcpy(queue->gathered.items, events, count * sizeof *events), count);
    }
    for (size_t i = merge_at_head(queue, events, count); i < count; i++)
        event_queue_push(queue, events[i]);
    queue->newcomers.count = 0;
}

static struct bucket take_bucket(struct event_queue *queue, size_t number) {
    const struct bucket bucket = queue->buckets[number];
    queue->buckets[number] = (struct bucket){0};
    queue->occupied[number / 64] &= ~(UINT64_C(1) << number % 64);
    queue->far_count -= bucket.count;
    return bucket;
}

static void drop_chunk(struct event_queue *queue, struct bucket *bucket) {
    struct event_chunk *chunk = bucket->chunk;
    *bucket = (struct bucket){.chunk = chunk->next};
    pool_give(&queue->chunks, chunk, sizeof *chunk);
}

/* A bucket's chunks were written long ago, and lie anywhere. */
ALWAYS_INLINE void prefetch_chunk(const struct event_chunk *chunk) {
    if (chunk)
        prefetch_lines(chunk, sizeof *chunk);
}

/* A bucket's newest chunk comes first, so this fills its place from the back. */
static void gather_bucket(struct event_queue *queue, struct bucket bucket) {
    VECTOR_RESERVE(queue->gathered, queue->gathered.count + bucket.count);
    queue->gathered.count += bucket.count;
    for (struct event *end = queue->gathered.items + queue->gathered.count; bucket.chunk; drop_chunk(queue, &bucket)) {
        prefetch_chunk(bucket.chunk->next);
        const size_t count = CHUNK_EVENTS - bucket.room;
        end = memcpy(end - count, bucket.chunk->events, count * sizeof *end);
    }
}

ALWAYS_INLINE void place_again(struct event_queue *queue, const struct event *event) {
    if (event->tick > queue->near_until) {
        put_in_bucket(queue, *event);
        queue->far_count++;
    } else {
        VECTOR_PUSH(queue->gathered) = *event;
    }
}

ALWAYS_INLINE void scatter(struct event_queue *queue, struct bucket bucket,
                           bool (*keep)(void *argument, const struct event *event), void *argument) {
    for (; bucket.chunk; drop_chunk(queue, &bucket)) {
        prefetch_chunk(bucket.chunk->next);
        for (size_t i = 0; i < CHUNK_EVENTS - bucket.room; i++)
            if (!keep || keep(argument, &bucket.chunk->events[i]))
                place_again(queue, &bucket.chunk->events[i]);
    }
}

static void sort_gathered(struct event_queue *queue) {
    reset_run(queue, queue->gathered.count);
    events_sort(queue->chains, queue->head, queue->gathered.items, queue->gathered.count);
    queue->tail += queue->gathered.count;
    queue->gathered.count = 0;
}

/* The first that has events, from this number on. There must be one. */
static size_t next_bucket(const struct event_queue *queue, size_t number) {
    size_t word = number / 64;
    uint64_t bits = queue->occupied[word] & UINT64_MAX << number % 64;
    while (bits == 0)
        bits = queue->occupied[++word];
    return word * 64 + (size_t)__builtin_ctzll(bits);
}

static size_t first_bucket(const struct event_queue *queue) {
    return next_bucket(queue, 0);
}

/* It is 2^shift ticks wide. */
static unsigned bucket_shift(size_t number) {
    return (unsigned)(number / WHEEL_SPOKES) * WHEEL_BITS;
}

static wd_time bucket_first_tick(const struct event_queue *queue, size_t number) {
    const unsigned shift = bucket_shift(number);
    const uint64_t above = (uint64_t)queue->near_until >> shift & ~(uint64_t)(WHEEL_SPOKES - 1);
    return (wd_time)((above | number % WHEEL_SPOKES) << shift);
}

static wd_time bucket_last_tick(const struct event_queue *queue, size_t number) {
    return bucket_first_tick(queue, number) | (wd_time)((UINT64_C(1) << bucket_shift(number)) - 1);
}

/* A bucket with few events may still span more time than the model's delays, and then every new event lands inside
 * the run and goes through the heap. After such a run, the next buckets of its width are split, however few they hold.
 */
static bool is_too_wide(struct event_queue *queue, unsigned shift, size_t count) {
    if (queue->splits_left == 0 || shift < queue->split_shift || count <= LEAST_RUN)
        return false;
    queue->splits_left--;
    return true;
}

void event_queue_refill(struct event_queue *queue) {
    event_queue_file(queue);
    /* A run that holds much of the queue spans so much time that new events land inside it. */
    const size_t longest = MIN(MAX(queue->far_count / 16, LEAST_RUN), LONGEST_RUN);
    /* Splitting a bucket into 256 costs more than that does, so one that is only somewhat too long stays whole. */
    const size_t longest_whole = MIN(MAX(queue->far_count / 4, LEAST_RUN), LONGEST_WHOLE_BUCKET);
    if (queue->heap_allowance < 0 && queue->run_shift > 0) {
        queue->split_shift = queue->run_shift;
        queue->splits_left = BUCKETS_TO_SPLIT;
    }
    wd_time bucket_start = 0;
    while (queue->far_count > 0 && queue->gathered.count <= longest / 8) {
        const size_t number = first_bucket(queue);
        const unsigned shift = bucket_shift(number);
        const bool crowded =
            queue->buckets[number].count > longest_whole || is_too_wide(queue, shift, queue->buckets[number].count);
        if (crowded && queue->gathered.count > 0)
            break;
        bucket_start = queue->near_until = bucket_first_tick(queue, number);
        const struct bucket bucket = take_bucket(queue, number);
        if (crowded) {
            scatter(queue, bucket, NULL, NULL);
        } else {
            queue->run_shift = shift;
            gather_bucket(queue, bucket);
        }
    }
    queue->heap_allowance = (ptrdiff_t)(2 * queue->gathered.count + LEAST_HEAP_TO_REBUILD);
    sort_gathered(queue);
    for (const struct event *event = queue->head; event < MIN(queue->tail, queue->head + LEAST_RUN); event++)
        __builtin_prefetch(event->subject);
    queue->near_until = MAX(bucket_start, queue->tail[-1].tick);
}

wd_time event_queue_lower_bound(struct event_queue *queue) {
    event_queue_file(queue);
    const struct event *first = event_queue_first_near(queue);
    return first ? first->tick : bucket_first_tick(queue, first_bucket(queue));
}

static size_t run_before(const struct event_queue *queue, wd_time end) {
    const struct event *low = queue->head;
    for (const struct event *high = queue->tail; low < high;) {
        const struct event *middle = low + (high - low) / 2;
        if (middle->tick < end)
            low = middle + 1;
        else
            high = middle;
    }
    return (size_t)(low - queue->head);
}

struct event_prefix event_queue_measure(struct event_queue *queue, wd_time limit, size_t enough) {
    event_queue_file(queue);
    struct event_prefix prefix = {limit, run_before(queue, limit)};
    for (size_t i = 0; i < queue->heap.count; i++)
        prefix.count += queue->heap.items[i].tick < limit;
    for (size_t number = 0, far = 0; far < queue->far_count; number++) {
        number = next_bucket(queue, number);
        if (prefix.count >= enough || bucket_last_tick(queue, number) >= limit) {
            prefix.end = MIN(limit, bucket_first_tick(queue, number));
            break;
        }
        far += queue->buckets[number].count;
        prefix.count += queue->buckets[number].count;
    }
    return prefix;
}

struct event_span event_queue_take_before(struct event_queue *queue, wd_time end) {
    const size_t near = run_before(queue, end);
    gather(queue, queue->head, near);
    queue->head += near;
    for (; queue->heap.count > 0 && queue->heap.items->tick < end; event_queue_pop_heap(queue))
        VECTOR_PUSH(queue->gathered) = *queue->heap.items;
    while (queue->far_count > 0) {
        const size_t number = first_bucket(queue);
        if (bucket_last_tick(queue, number) >= end)
            break;
        queue->near_until = bucket_last_tick(queue, number);
        gather_bucket(queue, take_bucket(queue, number));
    }
    const size_t count = queue->gathered.count;
    VECTOR_RESERVE(queue->gathered, count + EVENT_SPAN_SLACK);
    memset(queue->gathered.items + count, 0, EVENT_SPAN_SLACK * sizeof(struct event));
    queue->gathered.count = 0;
    return (struct event_span){queue->gathered.items, queue->gathered.items + count};
}

void event_queue_filter(struct event_queue *queue, bool (*keep)(void *argument, const struct event *event),
                        void *argument) {
    const struct event *first = event_queue_first(queue);
    if (!first)
        return;
    event_queue_file(queue);
    queue->near_until = first->tick;
    VECTOR(struct bucket) far = {0};
    while (queue->far_count > 0)
        VECTOR_PUSH(far) = take_bucket(queue, first_bucket(queue));
    for (; queue->head != queue->tail; queue->head++)
        if (!keep || keep(argument, queue->head))
            place_again(queue, queue->head);
    for (size_t i = 0; i < queue->heap.count; i++)
        if (!keep || keep(argument, &queue->heap.items[i]))
            place_again(queue, &queue->heap.items[i]);
    for (size_t i = 0; i < far.count; i++)
        scatter(queue, far.items[i], keep, argument);
    free(far.items);
    queue->heap.count = queue->heap_pushes = 0;
    sort_gathered(queue);
}

void event_queue_visit(const struct event_queue *queue, void (*visit)(void *argument, const struct event *event),
                       void *argument) {
    for (const struct event *event = queue->head; event < queue->tail; event++)
        visit(argument, event);
    for (size_t i = 0; i < queue->heap.count; i++)
        visit(argument, &queue->heap.items[i]);
    for (size_t i = 0; i < queue->unfiled_count; i++)
        visit(argument, &queue->unfiled[i]);
    for (const struct bucket *bucket = queue->buckets; bucket < queue->buckets + LENGTH(queue->buckets); bucket++) {
        size_t count = CHUNK_EVENTS - bucket->room;
        for (const struct event_chunk *chunk = bucket->chunk; chunk; chunk = chunk->next, count = CHUNK_EVENTS) {
            for (size_t i = 0; i < count; i++)
                __builtin_prefetch(chunk->events[i].subject);
            for (size_t i = 0; i < count; i++)
                visit(argument, &chunk->events[i]);
        }
    }
}
