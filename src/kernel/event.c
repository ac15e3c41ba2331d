/* Sorts events by counting, which unlike comparing has no branches to mispredict. */
#include "kernel/event.h"

enum { MOST_TO_INSERT = 12, MOST_BIN_BITS = 12 };

bool event_wins_tie(const struct chains *chains, const struct event *a, const struct event *b) {
    if (a->order != b->order)
        return order_compare(chains, a->order, b->order) < 0;
    if (event_is_firing(a) || event_is_firing(b))
        return !event_is_firing(b);
    const struct message *left = event_message(a);
    const struct message *right = event_message(b);
    if (left->serial != right->serial)
        return left->serial < right->serial;
    /* An anti-message goes last, so that an input can be renewed before it. */
    if ((left->kind == MESSAGE_ANTI) != (right->kind == MESSAGE_ANTI))
        return right->kind == MESSAGE_ANTI;
    /* Ids wrap around, so the earlier one is that which is less than half a turn behind. */
    return left->id - right->id > INT32_MAX;
}

bool events_are_sorted(const struct chains *chains, const struct event *events, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (event_before(chains, &events[i], &events[i - 1]))
            return false;
    return true;
}

static void insertion_sort(const struct chains *chains, struct event *events, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (!event_before(chains, &events[i], &events[i - 1]))
            continue;
        const struct event event = events[i];
        size_t gap = i;
        do {
            events[gap] = events[gap - 1];
        } while (--gap > 0 && event_before(chains, &event, &events[gap - 1]));
        events[gap] = event;
    }
}

static int compare_events(const void *a, const void *b, void *chains) {
    return event_before(chains, a, b) ? -1 : event_before(chains, b, a);
}

/* Each applies only to events that are equal in those before. */
enum key { KEY_TICK, KEY_FIRST_PLACE, KEY_SERIAL };

ALWAYS_INLINE uint64_t key_of(const struct event *event, enum key key) {
    if (key == KEY_SERIAL)
        return event_stamp(event).serial;
    return key == KEY_TICK ? (uint64_t)event->tick : event->order >> 32;
}

/* As the messages of one broadcast do. */
static bool have_one_order(const struct event *events, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (events[i].order != events[0].order)
            return false;
    return true;
}

/* Deals the events into bins, and returns how many there are; 0 if all have one key. */
ALWAYS_INLINE size_t deal(struct event *dealt, const struct event *events, size_t count, enum key key, uint32_t *ends) {
    uint64_t least = UINT64_MAX;
    uint64_t greatest = 0;
    for (size_t i = 0; i < count; i++) {
        least = MIN(least, key_of(&events[i], key));
        greatest = MAX(greatest, key_of(&events[i], key));
    }
    if (least == greatest)
        return 0;
    const int bits = MIN(65 - __builtin_clzll(count), MOST_BIN_BITS);
    const int shift = MAX(64 - __builtin_clzll(greatest - least) - bits, 0);
    const size_t bins = ((greatest - least) >> shift) + 1;
    memset(ends, 0, bins * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[(key_of(&events[i], key) - least) >> shift]++;
    uint32_t start = 0;
    uint32_t crowded = 0;
    for (size_t bin = 0; bin < bins; bin++) {
        const uint32_t size = ends[bin];
        crowded |= size > MOST_TO_INSERT;
        ends[bin] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        dealt[ends[(key_of(&events[i], key) - least) >> shift]++] = events[i];
    return crowded ? bins : 1;
}

/* Leaves every event within MOST_TO_INSERT of its position. Each level of recursion uses up five bits of key. */
// NOLINTNEXTLINE(misc-no-recursion)
static void sort_roughly(const struct chains *chains, struct event *sorted, struct event *unsorted, size_t count) {
    uint32_t ends[1 << MOST_BIN_BITS];
    size_t bins = deal(sorted, unsorted, count, KEY_TICK, ends);
    if (bins == 0)
        bins = deal(sorted, unsorted, count, KEY_FIRST_PLACE, ends);
    if (bins == 0 && have_one_order(unsorted, count))
        bins = deal(sorted, unsorted, count, KEY_SERIAL, ends);
    if (bins == 0) {
        memcpy(sorted, unsorted, count * sizeof *sorted);
        qsort_r(sorted, count, sizeof *sorted, compare_events, (void *)chains);
    }
    for (size_t bin = 0, start = 0; bins > 1 && bin < bins; start = ends[bin++]) {
        const size_t size = ends[bin] - start;
        if (size > MOST_TO_INSERT)
            sort_roughly(chains, sorted + start, memcpy(unsorted, sorted + start, size * sizeof *sorted), size);
    }
}

void events_sort(const struct chains *chains, struct event *sorted, struct event *unsorted, size_t count) {
    if (count > MOST_TO_INSERT)
        sort_roughly(chains, sorted, unsorted, count);
    else
        copy_bytes(sorted, unsorted, count * sizeof *sorted);
    insertion_sort(chains, sorted, count);
}
