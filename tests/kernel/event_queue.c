/* The queue gives events in order, however their times are spread and whenever they come. */
#include "kernel/event_queue.h"

#include "base/hash.h"

#include <criterion/criterion.h>

struct drill {
    struct event_queue queue;
    uint64_t seed, draws;
    uint64_t balance; /* a sum over the events that are in */
};

static uint64_t draw(struct drill *drill, uint64_t bound) {
    return hash_mix(drill->seed, drill->draws++) % bound;
}

static uint64_t weight_of(const struct event *event) {
    return hash_mix((uint64_t)event->tick, event->order);
}

static bool keep_some(void *drill, const struct event *event) {
    const bool kept = weight_of(event) % 8 != 0;
    ((struct drill *)drill)->balance -= kept ? 0 : weight_of(event);
    return kept;
}

static void subtract(void *balance, const struct event *event) {
    *(uint64_t *)balance -= weight_of(event);
}

static struct event draw_event(struct drill *drill, struct event *floor) {
    static alignas(2) const char unit[2];
    const uint64_t spread = (uint64_t)1 << (drill->seed % 3 == 0 ? draw(drill, 44) : drill->seed % 40);
    const wd_time straggle = draw(drill, 500) == 0 ? (wd_time)draw(drill, (uint64_t)floor->tick + 1) : 0;
    const struct event event = {floor->tick - straggle + (wd_time)draw(drill, spread),
                                order_alone((uint32_t)draw(drill, 1 + drill->seed % 5 * 300)) | draw(drill, 3),
                                (char *)unit + 1};
    drill->balance += weight_of(&event);
    if (event_before(NULL, &event, floor))
        *floor = event;
    return event;
}

/* Some come singly, and some in batches. */
static void add_events(struct drill *drill, struct event *floor) {
    if (drill->seed % 4 == 0 || draw(drill, 200) > 0) {
        event_queue_push(&drill->queue, draw_event(drill, floor));
        return;
    }
    for (uint64_t left = draw(drill, 300); left > 0; left--)
        event_queue_offer(&drill->queue, draw_event(drill, floor));
    event_queue_merge(&drill->queue);
}

/* An event that was passed over would come later, out of order. */
static bool pop_in_order(struct drill *drill, struct event *floor) {
    const struct event event = event_queue_pop(&drill->queue, event_queue_first(&drill->queue));
    const bool in_order = event.tick != floor->tick ? event.tick > floor->tick : event.order >= floor->order;
    drill->balance -= weight_of(&event);
    *floor = event;
    return in_order;
}

/* No event that stays may lie before the prefix's end. */
static bool take_prefix(struct drill *drill, struct event *floor) {
    const wd_time start = event_queue_lower_bound(&drill->queue);
    const wd_time limit = start + (wd_time)draw(drill, (uint64_t)1 << draw(drill, 40));
    const struct event_prefix prefix = event_queue_measure(&drill->queue, limit, 1 + draw(drill, 500));
    const struct event_span events = event_queue_take_before(&drill->queue, prefix.end);
    bool is_right = prefix.end <= limit && (size_t)(events.end - events.first) == prefix.count;
    for (const struct event *event = events.first; event < events.end; event++) {
        is_right &= event->tick >= MAX(start, floor->tick) && event->tick < prefix.end;
        drill->balance -= weight_of(event);
    }
    if (prefix.end > floor->tick)
        *floor = (struct event){prefix.end, 0, floor->subject};
    return is_right;
}

Test(event_queue, keeps_order_and_loses_nothing) {
    for (uint64_t seed = 0; seed < 120; seed++) {
        struct drill *drill = allocate_zeroed(1, sizeof *drill);
        drill->seed = seed;
        event_queue_init(&drill->queue, NULL);
        struct event floor = {0};
        bool in_order = true;
        const size_t size = (size_t)1 << draw(drill, 15);
        for (size_t step = 0; step < 30000; step++) {
            if (event_queue_count(&drill->queue) <= draw(drill, 2 * size))
                add_events(drill, &floor);
            else if (seed % 2 == 1 && draw(drill, 300) == 0)
                in_order &= take_prefix(drill, &floor);
            else
                in_order &= pop_in_order(drill, &floor);
            if (draw(drill, 10000) == 0)
                event_queue_filter(&drill->queue, keep_some, drill);
        }
        uint64_t unvisited = drill->balance;
        event_queue_visit(&drill->queue, subtract, &unvisited);
        while (event_queue_count(&drill->queue) > 0)
            in_order &= pop_in_order(drill, &floor);
        cr_assert(in_order && drill->balance == 0 && unvisited == 0 && !event_queue_first(&drill->queue), "seed %d",
                  (int)seed);
        event_queue_free(&drill->queue);
        free(drill);
    }
}

Test(event_queue, the_messages_of_one_sender_and_tick_come_by_serial) {
    enum { MESSAGES = 5000 };
    struct event_queue *queue = allocate_zeroed(1, sizeof *queue);
    struct message *messages = allocate_zeroed(MESSAGES, sizeof *messages);
    event_queue_init(queue, NULL);
    for (uint64_t i = 0; i < MESSAGES; i++) {
        messages[i].serial = i * 2999 % MESSAGES;
        event_queue_push(queue, (struct event){7, order_delayed(3), (char *)&messages[i]});
    }
    uint64_t popped = 0;
    for (const struct event *first = NULL; (first = event_queue_first(queue)) && event_stamp(first).serial == popped;
         popped++)
        event_queue_pop(queue, first);
    cr_assert_eq(popped, MESSAGES);
    event_queue_free(queue);
    free(queue);
    free(messages);
}
