#include "stepping/outbox.h"

#include "stepping/taps.h"

/* One output. Followed by its data. Checkpoints hold these bytes, so the layout must not change. */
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

static void commit(struct sink *sink, const struct effect *effect) {
    struct outbox *outbox = (struct outbox *)sink;
    struct parcel parcel = {.size = (uint32_t)(effect->size - sizeof parcel.to), .serial = outbox->count++};
    memcpy(&parcel.to, effect->data, sizeof parcel.to);
    parcel.delayed_from = outbox->delays_all || parcel.to.arrival > effect->tick ? effect->place : UINT32_MAX;
    bytes_append(&outbox->committed, &parcel, sizeof parcel);
    bytes_append(&outbox->committed, effect->data + sizeof parcel.to, parcel.size);
}

void outbox_init(struct outbox *outbox) {
    outbox->sink.commit = commit;
}

void outbox_free(struct outbox *outbox) {
    bytes_free(&outbox->committed);
    pool_free(&outbox->memory);
    free(outbox->waiting.items);
    free(outbox->arrived.items);
}

/* `source` need not be aligned. */
static void add_waiting(struct outbox *outbox, const struct parcel *header, const char *source) {
    void *parcel = memcpy(pool_take(&outbox->memory, parcel_bytes(header)), source, parcel_bytes(header));
    agenda_add(&outbox->waiting,
               (struct appointment){header->to.arrival, header->delayed_from, header->serial, parcel});
}

void outbox_take_in(struct outbox *outbox, const struct world *world) {
    if (world)
        world_broadcast(world, 0, &outbox->committed);
    struct parcel header;
    for (size_t offset = 0; offset < outbox->committed.count; offset += parcel_bytes(&header)) {
        memcpy(&header, outbox->committed.items + offset, sizeof header);
        add_waiting(outbox, &header, outbox->committed.items + offset);
    }
    outbox->committed.count = 0;
}

void outbox_deliver(struct outbox *outbox, const struct ports *ports, wd_time before) {
    for (; outbox->arrived.count > 0; outbox->arrived.count--) {
        struct parcel *parcel = (struct parcel *)VECTOR_LAST(outbox->arrived).data - 1;
        pool_give(&outbox->memory, parcel, parcel_bytes(parcel));
    }
    while (outbox_next_tick(outbox) < before) {
        const struct parcel *parcel = agenda_take_first(&outbox->waiting).item;
        VECTOR_PUSH(outbox->arrived) = (wd_output){parcel->to.arrival, ports->items[parcel->to.port].name,
                                                   parcel->to.slot, parcel + 1, parcel->size};
    }
}

uint32_t outbox_port_of(const wd_output *output) {
    return ((const struct parcel *)output->data - 1)->to.port;
}

void outbox_save(const struct outbox *outbox, bytes *saved) {
    for (size_t i = 0; i < outbox->waiting.count; i++)
        bytes_append(saved, outbox->waiting.items[i].item, parcel_bytes(outbox->waiting.items[i].item));
}

bool outbox_restore(struct outbox *outbox, const struct ports *ports, const bytes *saved) {
    struct parcel header;
    for (size_t offset = 0; offset < saved->count; offset += parcel_bytes(&header)) {
        if (saved->count - offset < sizeof header)
            return false;
        memcpy(&header, saved->items + offset, sizeof header);
        if (saved->count - offset < parcel_bytes(&header) || header.to.port >= ports->count)
            return false;
        add_waiting(outbox, &header, saved->items + offset);
        outbox->count = MAX(outbox->count, header.serial + 1);
    }
    return true;
}
