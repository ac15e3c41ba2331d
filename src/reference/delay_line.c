#include "reference/delay_line.h"

static bool arrives_before(const struct parcel *a, const struct parcel *b) {
    if (a->arrival != b->arrival)
        return a->arrival < b->arrival;
    return a->sender != b->sender ? a->sender < b->sender : a->serial < b->serial;
}

void delay_line_add(struct delay_line *line, struct parcel parcel, const void *data) {
    parcel.serial = line->sent++;
    parcel.data = allocate(parcel.size);
    copy_bytes(parcel.data, data, parcel.size);
    size_t hole = line->parcels.count;
    VECTOR_PUSH(line->parcels) = parcel;
    struct parcel *parcels = line->parcels.items;
    for (; hole > 0 && arrives_before(&parcel, &parcels[(hole - 1) / 2]); hole = (hole - 1) / 2)
        parcels[hole] = parcels[(hole - 1) / 2];
    parcels[hole] = parcel;
}

wd_time delay_line_next(const struct delay_line *line) {
    return line->parcels.count > 0 ? line->parcels.items[0].arrival : WD_NEVER;
}

void delay_line_drop(struct delay_line *line) {
    struct parcel *parcels = line->parcels.items;
    free(parcels[0].data);
    const size_t last = --line->parcels.count;
    size_t hole = 0;
    for (size_t child = 1; child < last; child = 2 * hole + 1) {
        child += child + 1 < last && arrives_before(&parcels[child + 1], &parcels[child]);
        if (!arrives_before(&parcels[child], &parcels[last]))
            break;
        parcels[hole] = parcels[child];
        hole = child;
    }
    parcels[hole] = parcels[last];
}

void delay_line_free(struct delay_line *line) {
    for (size_t i = 0; i < line->parcels.count; i++)
        free(line->parcels.items[i].data);
    free(line->parcels.items);
}
