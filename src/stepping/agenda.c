#include "stepping/agenda.h"

#include <assert.h>

static bool is_before(const struct appointment *a, const struct appointment *b) {
    if (a->time != b->time)
        return a->time < b->time;
    return a->place != b->place ? a->place < b->place : a->serial < b->serial;
}

void agenda_add(agenda *queue, struct appointment appointment) {
    size_t position = queue->count;
    VECTOR_PUSH(*queue) = appointment;
    struct appointment *heap = queue->items;
    for (; position > 0 && is_before(&appointment, &heap[(position - 1) / 2]); position = (position - 1) / 2)
        heap[position] = heap[(position - 1) / 2];
    heap[position] = appointment;
}

struct appointment agenda_take_first(agenda *queue) {
    assert(queue->count > 0);
    struct appointment *heap = queue->items;
    const struct appointment first = heap[0];
    const size_t count = --queue->count;
    size_t hole = 0;
    for (size_t child = 1; child < count; child = 2 * hole + 1) {
        if (child + 1 < count && is_before(&heap[child + 1], &heap[child]))
            child++;
        if (is_before(&heap[count], &heap[child]))
            break;
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = heap[count];
    return first;
}
