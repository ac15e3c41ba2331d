#include "model/lattice.h"

#include "base/hash.h"

enum { MAX_WIRES = 1 << 20 };

static void check_shape(wd_builder *builder, const char *origin, const wd_lattice *described, uint32_t elements) {
    if (described->dimensions < 1 || described->dimensions > WD_MAX_GRID_DIMENSIONS || !described->size)
        wd_refuse(builder, "%s: a lattice needs the sizes of 1 to %d dimensions", origin, WD_MAX_GRID_DIMENSIONS);
    double points = 1;
    for (size_t d = 0; d < described->dimensions; d++) {
        if (described->size[d] < 1)
            wd_refuse(builder, "%s: the lattice's size[%zu] is not positive", origin, d);
        points *= (double)described->size[d];
    }
    if (points != elements)
        wd_refuse(builder, "%s: the lattice has %.0f points, but the array has %u elements", origin, points, elements);
    if (described->wire_count > MAX_WIRES || points * (double)described->wire_count > MAX_COUPLING_PATHS)
        wd_refuse(builder, "%s: a lattice has at most %d wires from each point, and %.0e in all", origin, MAX_WIRES,
                  MAX_COUPLING_PATHS);
    if (described->wire_count > 0 && !described->offsets)
        wd_refuse(builder, "%s: the lattice has wires but no offsets", origin);
    if (described->delay < 0 || described->delay == WD_NEVER)
        wd_refuse(builder, "%s: the lattice's delay is negative or infinite", origin);
}

static void check_latches(wd_builder *builder, const char *origin, const wd_lattice *described, const wd_atomic *type,
                          bool to_port_array) {
    if (!type->external_bag || !type->confluent || !to_port_array)
        wd_refuse(builder, "%s: latches need a port array of a Parallel type with external_bag and confluent", origin);
    const size_t size = described->latch_size;
    const wd_lockstep *lockstep = type->lockstep;
    if (lockstep &&
        (!lockstep->transition || size > type->state_size || lockstep->output_offset > type->state_size - size))
        wd_refuse(builder, "%s: the type's lockstep needs a transition, and an output within the state", origin);
    for (size_t wire = 0; wire < described->wire_count; wire++)
        if (size == 0 || size > type->state_size || described->latches[wire] > type->state_size - size)
            wd_refuse(builder, "%s: the lattice's latches[%zu] does not lie within the state", origin, wire);
}

/* The offset nearest to 0 that has the same effect. */
static int64_t shortest_offset(int64_t offset, int64_t size, bool is_wrapped) {
    if (!is_wrapped)
        return MAX(-size, MIN(offset, size));
    const int64_t upward = (offset % size + size) % size;
    return upward > size / 2 ? upward - size : upward;
}

const struct lattice *lattice_new(wd_builder *builder, const char *origin, const wd_lattice *described,
                                  const struct component *array, bool to_port_array) {
    const uint32_t elements = array->elements;
    check_shape(builder, origin, described, elements);
    const size_t dimensions = described->dimensions;
    struct lattice *lattice = wd_alloc(builder, 1, sizeof *lattice + dimensions * sizeof *lattice->axes);
    int64_t *offsets = wd_alloc(builder, described->wire_count * dimensions, sizeof *offsets);
    *lattice = (struct lattice){
        (uint32_t)dimensions, (uint32_t)described->wire_count, elements, described->wrapped, described->delay, offsets};
    for (size_t d = 0; d < dimensions; d++) {
        struct lattice_axis *axis = &lattice->axes[d];
        axis->size = (uint32_t)described->size[d];
        for (size_t i = d; i < described->wire_count * dimensions; i += dimensions) {
            offsets[i] = shortest_offset(described->offsets[i], axis->size, lattice->is_wrapped);
            axis->reach_down = (uint32_t)MAX((int64_t)axis->reach_down, -offsets[i]);
            axis->reach_up = (uint32_t)MAX((int64_t)axis->reach_up, offsets[i]);
            axis->crossings += (double)llabs(offsets[i]);
        }
    }
    if (described->latches) {
        check_latches(builder, origin, described, array->kind->type, to_port_array);
        size_t *latches = wd_alloc(builder, described->wire_count, sizeof *latches);
        lattice->latches = memcpy(latches, described->latches, described->wire_count * sizeof *latches);
        lattice->latch_size = described->latch_size;
    }
    return lattice;
}

bool model_has_latches(const struct model *model) {
    for (size_t i = 0; i < model->hierarchy.count; i++) {
        const wd_coupled *coupled = model->hierarchy.items[i];
        for (size_t k = 0; k < coupled->couplings.count; k++) {
            const struct lattice *lattice = coupling_lattice(&coupled->couplings.items[k]);
            if (lattice && lattice->latches)
                return true;
        }
    }
    return false;
}

int32_t lattice_follow(const struct lattice *lattice, uint32_t point, uint32_t wire) {
    const int64_t *offset = lattice->offsets + (size_t)wire * lattice->dimensions;
    int64_t end = 0;
    int64_t stride = 1;
    for (uint32_t d = 0; d < lattice->dimensions; d++) {
        const uint32_t size = lattice->axes[d].size;
        int64_t coordinate = point % size + offset[d];
        if (coordinate < 0 || coordinate >= size) {
            if (!lattice->is_wrapped)
                return OFF_LATTICE;
            coordinate += coordinate < 0 ? size : -(int64_t)size;
        }
        end += coordinate * stride;
        stride *= size;
        point /= size;
    }
    return (int32_t)end;
}

/* Along each axis, the coordinates from which no wire passes an edge are alike, and each of the others stands alone. */
struct like_points lattice_like_points(const struct lattice *lattice, uint32_t point) {
    struct like_points like = {point, point + 1};
    uint32_t stride = 1;
    for (uint32_t d = 0; d < lattice->dimensions; d++) {
        const struct lattice_axis *axis = &lattice->axes[d];
        const uint32_t coordinate = point / stride % axis->size;
        const uint32_t inner_end = axis->size - axis->reach_up;
        if (coordinate >= axis->reach_down && coordinate < inner_end) {
            like.example -= (coordinate - axis->reach_down) * stride;
            if (stride == 1)
                like.end = MAX(like.end, point + (inner_end - coordinate));
        }
        stride *= axis->size;
    }
    return like;
}

uint64_t lattice_hash(const struct lattice *lattice) {
    uint64_t hash = hash_mix(hash_mix(lattice->dimensions, lattice->is_wrapped), (uint64_t)lattice->delay);
    for (uint32_t d = 0; d < lattice->dimensions; d++)
        hash = hash_mix(hash, lattice->axes[d].size);
    for (size_t i = 0; i < (size_t)lattice->wire_count * lattice->dimensions; i++)
        hash = hash_mix(hash, (uint64_t)lattice->offsets[i]);
    return hash;
}

uint64_t lattice_count_wires(const struct lattice *lattice) {
    const int64_t *offset = lattice->offsets;
    uint64_t wires = 0;
    for (uint32_t wire = 0; wire < lattice->wire_count; wire++) {
        uint64_t senders = 1;
        for (uint32_t d = 0; d < lattice->dimensions; d++, offset++)
            senders *= lattice->axes[d].size - (lattice->is_wrapped ? 0 : (uint64_t)llabs(*offset));
        wires += senders;
    }
    return wires;
}

void lattice_print(const struct lattice *lattice, bytes *text) {
    bytes_printf(text, "a %s lattice of ", lattice->is_wrapped ? "wrapped" : "bounded");
    for (uint32_t d = 0; d < lattice->dimensions; d++)
        bytes_printf(text, "%s%u", d > 0 ? " x " : "", lattice->axes[d].size);
    bytes_printf(text, ", with %u wire%s from each point", lattice->wire_count, lattice->wire_count == 1 ? "" : "s");
}
