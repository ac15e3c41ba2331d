#include "stepping/outbox.h"

#include "stepping/taps.h"

/* One output. Followed by its data. */
struct parcel {
    struct root_output to;
    /* As for any receiver, what comes over a delay is first in its instant, by the sender's place. All else has
     * UINT32_MAX here. */
    uint32_t delayed_from;
    uint32_t size;
    uint64_t serial;
};

static size_t parcel_bytes(const struct parcel *parcel) {
    return sizeof *parcel + parcel->size;
}

static bool arrives_before(const struct parcel *a, const struct parcel *b) {
    if (a->to.arrival != b->to.arrival)
        return a->to.arrival < b->to.arrival;
    return a->delayed_from != b->delayed_from ? a->delayed_from < b->delayed_from : a->serial < b->serial;
}

static void add_waiting(struct outbox *outbox, struct parcel *parcel) {
    size_t position = outbox->waiting.count;
    VECTOR_PUSH(outbox->waiting) = parcel;
    struct parcel **heap = outbox->waiting.items;
    for (; position > 0 && arrives_before(parcel, heap[(position - 1) / 2]); position = (position - 1) / 2)
        heap[position] = heap[(position - 1) / 2];
    heap[position] = parcel;
}

static struct parcel *take_first_waiting(struct outbox *outbox) {
    struct parcel **heap = outbox->waiting.items;
    struct parcel *first = heap[0];
    const size_t count = --outbox->waiting.count;
    size_t hole = 0;
    for (size_t child = 1; child < count; child = 2 * hole + 1) {
        if (child + 1 < count && arrives_before(heap[child + 1], heap[child]))
            child++;
        if (arrives_before(heap[count], heap[child]))
            break;
        heap[hole] = heap[child];
        hole = child;
    }
    heap[hole] = heap[count];
    return first;
}

static void commit(struct sink *sink, const struct effect *effect) {
    struct outbox *outbox = (struct outbox *)sink;
    struct parcel parcel = {.size = (uint32_t)(effect->size - sizeof parcel.to), .serial = outbox->count++};
    memcpy(&parcel.to, effect->data, sizeof parcel.to);
    parcel.delayed_from = parcel.to.arrival > effect->tick ? effect->place : UINT32_MAX;
    bytes_append(&outbox->committed, &parcel, sizeof parcel);
    bytes_append(&outbox->committed, effect->data + sizeof parcel.to, parcel.size);
}

void outbox_init(struct outbox *outbox) {
    outbox->sink.commit = commit;
}

void outbox_free(struct outbox *outbox) {
    bytes_free(&outbox->committed);
    pool_free(&outbox->memory);
    free((void *)outbox->waiting.items);
    free(outbox->arrived.items);
}

void outbox_share(struct outbox *outbox, const struct world *world) {
    world_broadcast(world, 0, &outbox->committed);
    for (size_t offset = 0; offset < outbox->committed.count;) {
        struct parcel header;
        memcpy(&header, outbox->committed.items + offset, sizeof header);
        const size_t size = parcel_bytes(&header);
        add_waiting(outbox, memcpy(pool_take(&outbox->memory, size), outbox->committed.items + offset, size));
        offset += size;
    }
    outbox->committed.count = 0;
}

void outbox_deliver(struct outbox *outbox, const struct ports *ports, wd_time before) {
    for (; outbox->arrived.count > 0; outbox->arrived.count--) {
        struct parcel *parcel = (struct parcel *)VECTOR_LAST(outbox->arrived).data - 1;
        pool_give(&outbox->memory, parcel, parcel_bytes(parcel));
    }
    while (outbox_next_tick(outbox) < before) {
        const struct parcel *parcel = take_first_waiting(outbox);
        VECTOR_PUSH(outbox->arrived) = (wd_output){parcel->to.arrival, ports->items[parcel->to.port].name,
                                                   parcel->to.slot, parcel + 1, parcel->size};
    }
}

wd_time outbox_next_tick(const struct outbox *outbox) {
    return outbox->waiting.count > 0 ? outbox->waiting.items[0]->to.arrival : WD_NEVER;
}
