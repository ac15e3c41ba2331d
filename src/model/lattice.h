/* The geometry of a lattice coupling. Its points are the elements of one array of atomics. */
#pragma once

#include "model/model.h"
#include "warpdevs/lattice.h"

struct lattice_axis {
    uint32_t size;
    uint32_t reach_down, reach_up; /* how far the wires go along it; at most its size */
    double crossings;              /* the wires that cross a plane at right angles to it, for each point of that */
};

struct lattice {
    uint32_t dimensions, wire_count, points;
    bool is_wrapped;
    wd_time delay;
    const int64_t *offsets; /* `dimensions` for each wire; when wrapped, the shorter way round */
    const size_t *latches;  /* as in wd_lattice; or NULL */
    size_t latch_size;
    struct lattice_axis axes[];
};

/* Refuses a description that does not fit the array. `to_port_array` says where the wires end. `origin` starts the
 * refusal. */
const struct lattice *lattice_new(wd_builder *builder, const char *origin, const wd_lattice *described,
                                  const struct component *array, bool to_port_array);

bool model_has_latches(const struct model *model);

#define OFF_LATTICE (-1)

/* The point at the end of a wire, or OFF_LATTICE. */
int32_t lattice_follow(const struct lattice *lattice, uint32_t point, uint32_t wire);

/* Points are alike if each wire leads the same number of elements further from both. */
struct like_points {
    uint32_t example; /* the same for all that are alike */
    uint32_t end;     /* the points from the one in question to before this one are alike */
};

struct like_points lattice_like_points(const struct lattice *lattice, uint32_t point);

/* Of all that decides where the wires lead. Checkpoints hold it, so it must not change. */
uint64_t lattice_hash(const struct lattice *lattice);
/* Leaves out those that would leave the lattice. */
uint64_t lattice_count_wires(const struct lattice *lattice);
/* As in "a wrapped lattice of 100 x 100, with 8 wires from each point". */
void lattice_print(const struct lattice *lattice, bytes *text);
