/* Events by stamp. The far ones lie unsorted in time buckets. The near ones are a sorted run, so that those to come can
 * be prefetched, and a heap for newcomers that fit at neither end of the run. */
#pragma once

#include "base/pool.h"
#include "kernel/event.h"

enum { WHEEL_LEVELS = 8, WHEEL_BITS = 8, WHEEL_SPOKES = 1 << WHEEL_BITS, CHUNK_EVENTS = 42, MOST_UNFILED = 32 };

struct event_chunk {
    struct event_chunk *next; /* a full one */
    struct event events[CHUNK_EVENTS];
};

struct bucket {
    struct event_chunk *chunk;
    uint32_t room, count;
};

struct event_queue {
    struct event *head, *tail; /* of the run */
    VECTOR(struct event) heap;
    wd_time near_until; /* inclusive */
    size_t far_count;
    const struct chains *chains;
    struct event *run, *run_end;
    size_t heap_pushes;       /* since the last rebuild */
    ptrdiff_t heap_allowance; /* how many more pushes on the heap would not show that the run spans too much time */
    unsigned run_shift;       /* the run's last bucket was 2^run_shift ticks wide */
    unsigned split_shift, splits_left;
    VECTOR(struct event) gathered;
    VECTOR(struct event) newcomers; /* near events that wait for event_queue_merge */
    /* Far events wait here, and go into their buckets several at a time. A new event's tick is often the end of a long
     * computation, such as a random draw, and the processor would otherwise stall until it knew the bucket. */
    size_t unfiled_count;
    struct event unfiled[MOST_UNFILED];
    struct pool chunks;
    /* A tick's level is the highest byte in which it differs from `near_until`, and that byte is its spoke. */
    uint64_t occupied[WHEEL_LEVELS * WHEEL_SPOKES / 64];
    struct bucket buckets[WHEEL_LEVELS * WHEEL_SPOKES];
};

/* The queue must be zeroed. */
void event_queue_init(struct event_queue *queue, const struct chains *chains);
void event_queue_free(struct event_queue *queue);
void event_queue_clear(struct event_queue *queue);
size_t event_queue_bytes(const struct event_queue *queue);

/* Shows every event to `keep`, which must leave the queue alone. NULL keeps all. */
void event_queue_filter(struct event_queue *queue, bool (*keep)(void *argument, const struct event *event),
                        void *argument);

/* In no particular order. */
void event_queue_visit(const struct event_queue *queue, void (*visit)(void *argument, const struct event *event),
                       void *argument);

/* The events before a tick. */
struct event_prefix {
    wd_time end;
    size_t count;
};

struct event_span {
    const struct event *first, *end;
};

/* So many entries can be read past the end of a span. */
enum { EVENT_SPAN_SLACK = 16 };

/* No event lies before it. It is quicker to find than the first event. The queue must not be empty. */
wd_time event_queue_lower_bound(struct event_queue *queue);
/* Finds a prefix that ends at the limit or before it, and is quick to take. It ends early once it has `enough` events.
 */
struct event_prefix event_queue_measure(struct event_queue *queue, wd_time limit, size_t enough);
/* For the `end` that was just measured. The events are unsorted, but those of one tick are mostly in the order in which
 * they came. They last until the queue next changes. */
struct event_span event_queue_take_before(struct event_queue *queue, wd_time end);

/* Makes room at the end of the run. */
void event_queue_expect(struct event_queue *queue, size_t more);
/* Gives back the memory of a long run that is mostly done. */
void event_queue_shed(struct event_queue *queue);

void event_queue_push_and_file(struct event_queue *queue, wd_time tick, uint64_t order, char *subject);
void event_queue_file(struct event_queue *queue);
void event_queue_push_near(struct event_queue *queue, wd_time tick, uint64_t order, char *subject);
void event_queue_pop_heap(struct event_queue *queue);
void event_queue_refill(struct event_queue *queue);

static inline size_t event_queue_count(const struct event_queue *queue) {
    return (size_t)(queue->tail - queue->head) + queue->heap.count + queue->far_count;
}

ALWAYS_INLINE struct bucket *event_queue_bucket(struct event_queue *queue, wd_time far_tick) {
    const unsigned shift = (63U - (unsigned)__builtin_clzll((uint64_t)(far_tick ^ queue->near_until))) & ~7U;
    return &queue->buckets[(size_t)shift * (WHEEL_SPOKES / WHEEL_BITS) + ((uint64_t)far_tick >> shift) % WHEEL_SPOKES];
}

/* It must have room. */
ALWAYS_INLINE void bucket_add(struct bucket *bucket, struct event event) {
    struct event *slot = &bucket->chunk->events[CHUNK_EVENTS - bucket->room--];
    __builtin_prefetch((char *)slot + 64, 1);
    *slot = event;
    bucket->count++;
}

ALWAYS_INLINE void event_queue_push_far(struct event_queue *queue, struct event event) {
    if (UNLIKELY(queue->unfiled_count == MOST_UNFILED))
        event_queue_file(queue);
    queue->unfiled[queue->unfiled_count++] = event;
    queue->far_count++;
}

ALWAYS_INLINE void event_queue_push(struct event_queue *queue, struct event event) {
    struct event *const head = queue->head;
    if (event.tick > queue->near_until)
        event_queue_push_far(queue, event);
    else if (head != queue->run && (head == queue->tail || event.tick < head->tick ||
                                    (event.tick == head->tick && event.order >> 32 < head->order >> 32)))
        *(queue->head = head - 1) = event;
    else if (head != queue->tail && queue->tail != queue->run_end && event.tick == queue->tail[-1].tick &&
             event.order >> 32 > queue->tail[-1].order >> 32)
        *queue->tail++ = event;
    else
        event_queue_push_near(queue, event.tick, event.order, event.subject);
}

/* For an event that is likely to be far, and whose tick took no time to compute. */
ALWAYS_INLINE void event_queue_push_filed(struct event_queue *queue, struct event event) {
    if (LIKELY(event.tick > queue->near_until)) {
        struct bucket *bucket = event_queue_bucket(queue, event.tick);
        if (LIKELY(bucket->room > 0)) {
            queue->far_count++;
            bucket_add(bucket, event);
            return;
        }
    }
    event_queue_push_and_file(queue, event.tick, event.order, event.subject);
}

/* For many events that come at once: offer each, and then merge. Until then they may be missing from the queue. */
ALWAYS_INLINE void event_queue_offer(struct event_queue *queue, struct event event) {
    if (event.tick > queue->near_until)
        event_queue_push_far(queue, event);
    else
        VECTOR_PUSH(queue->newcomers) = event;
}

void event_queue_merge(struct event_queue *queue);

/* The first event, if it is near. That includes all at the tick of the event that was popped last. */
ALWAYS_INLINE const struct event *event_queue_first_near(const struct event_queue *queue) {
    if (UNLIKELY(queue->head == queue->tail))
        return queue->heap.count > 0 ? queue->heap.items : NULL;
    const bool from_heap = queue->heap.count > 0 && event_before(queue->chains, queue->heap.items, queue->head);
    return from_heap ? queue->heap.items : queue->head;
}

/* NULL if the queue is empty. The pointer lasts until the queue next changes. */
ALWAYS_INLINE const struct event *event_queue_first(struct event_queue *queue) {
    if (UNLIKELY(queue->head == queue->tail) && queue->heap.count == 0 && queue->far_count > 0)
        event_queue_refill(queue);
    return event_queue_first_near(queue);
}

ALWAYS_INLINE struct event event_queue_pop(struct event_queue *queue, const struct event *first) {
    const struct event event = *first;
    if (LIKELY(first == queue->head))
        queue->head++;
    else
        event_queue_pop_heap(queue);
    return event;
}

/* True only if every event lies after the tick. It may be false even then. */
ALWAYS_INLINE bool event_queue_is_clear_through(const struct event_queue *queue, wd_time tick) {
    return queue->head != queue->tail && queue->head->tick > tick &&
           (queue->heap.count == 0 || queue->heap.items->tick > tick);
}

/* The first event, if it lies before the bound. */
ALWAYS_INLINE const struct event *event_queue_first_before(struct event_queue *queue, const struct stamp *bound) {
    const struct event *first = event_queue_first(queue);
    if (UNLIKELY(!first) || LIKELY(first->tick < bound->tick))
        return first;
    const struct stamp stamp = event_stamp(first);
    return stamp_before(queue->chains, &stamp, bound) ? first : NULL;
}
