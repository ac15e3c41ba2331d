/* Couples the elements of an array as the points of a grid. See docs/cells.md. */
#ifndef WARPDEVS_LATTICE_H
#define WARPDEVS_LATTICE_H

#include <warpdevs.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* A model has too few atomics for more dimensions that are longer than 1. */
#define WD_MAX_GRID_DIMENSIONS 30

/* The first coordinate varies fastest: in two dimensions, the element at x, y has the index x + size[0] * y. */
typedef struct {
    size_t dimensions;
    const int64_t *size; /* one for each dimension */
    bool wrapped;        /* or else a wire that would leave the grid does not exist */
    size_t wire_count;
    const int64_t *offsets; /* from the sender to the receiver: `dimensions` for each wire */
    wd_time delay;

    /* An optional promise, which spares Parallel atomics their bags: the first thing that `external_bag` and
     * `confluent` do with a message of `latch_size` bytes on wire w is to copy it into the state at the offset
     * latches[w], and they do nothing else with it. The simulator may then copy it there itself, and leave it out of
     * the bag, even if that leaves the bag empty. */
    const size_t *latches;
    size_t latch_size;
} wd_lattice;

/* A further promise, for a type whose atomics lie on a lattice with latches and mostly move in step. The simulator may
 * use it in place of the type's own functions. */
typedef struct wd_lockstep {
    /* `output` only sends the `latch_size` bytes at this offset in the state, on the first port. */
    size_t output_offset;
    /* For an empty bag: does what `confluent` does to an imminent atomic, and what `external_bag` does to a passive
     * one. It returns true if the time advance is then `advance`, and false if the atomic is passive. */
    bool (*transition)(wd_context *ctx, void *state, const void *parameters);
    wd_time advance;
} wd_lockstep;

/* `from` and `to` are ports of one array of atomics, written without indices. `from` is a plain port. If `to` is a port
 * array, its index is the wire's number. The lattice is copied. */
void wd_couple_lattice(wd_coupled *coupled, const char *from, const char *to, const wd_lattice *lattice);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
