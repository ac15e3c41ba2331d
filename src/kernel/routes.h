/* Where each output of a rank's atomics goes, flattened once. Atomics that are coupled alike share their routes. */
#pragma once

#include "model/flatten.h"
#include "runtime/population.h"

#define ADDRESS_UNKNOWN UINT32_MAX

enum { FEW_RECEIVERS = 8 };

/* One path of couplings. A `single` one serves one slot, and its place counts from the sender's. A `ranged` one serves
 * many, with the receiver and slot of `first_slot`. */
struct route {
    union {
        uint32_t first_slot;
        /* In the first route of a port that is no array: the place plus one of an earlier atomic, whose port of this
         * number has the very same receivers; or 0. */
        uint32_t audience;
    };
    uint32_t slots; /* in a single route: 1 if its slot has no other, or else 0 */
    uint32_t place;
    union {
        uint32_t place_step; /* of a ranged route */
        uint32_t address;    /* of a single route's receiver, if no other sender shares it; or else ADDRESS_UNKNOWN */
    };
    uint32_t slot;
    uint16_t port;
    union {
        uint16_t slot_step; /* of a ranged route */
        uint16_t latch;     /* in a port that has a latch_size: the offset in the receiver's state */
    };
    wd_time delay;
};

/* An atomic's routes are one of these for each output port. */
struct port_routes {
    uint32_t offset; /* in units of this struct, to its single routes, which are in order of delivery; the ranged ones
                        follow */
    uint32_t singles, ranged;
    bool is_array : 1;
    bool is_one_to_one : 1;     /* each slot below `singles` has the route of its number, and no other */
    bool has_one_neighbour : 1; /* it is no array, and has one route, with no delay */
    uint8_t neighbours; /* in the first port: all the atomic's routes, if they are few, single and without delay */
    /* It is no array, and its routes have no delay and one input port, with slots that rise by one or not at all. */
    bool are_alike;
    uint8_t latch_size; /* 0 unless it has routes, and all are wires of one lattice with latches and no delay */
};

struct routes {
    struct pool memory;
    uint64_t paths;         /* about how many the atomics have in all */
    size_t last_prefetched; /* an offset in the mean atomic's routes */
    uint32_t most_singles;  /* of any port */
    uint32_t latch_size;    /* of all ports that have one; 0 if they differ */
    bool has_neighbours, has_latches;
    wd_time least_delay, least_remote_delay; /* of any path, and of one to another rank */
    VECTOR(struct route) resolved;
};

struct route_span {
    const struct route *first, *end;
};

/* False with a `problem`, or with none if the routes outgrew the budget. */
bool routes_build(struct routes *routes, const struct population *population, size_t budget, bytes *problem);
void routes_free(struct routes *routes);

/* Shows the place at the end of each of an atomic's paths, until `visit` returns false. False also if a port array has
 * so many that it might as well reach every atomic. */
bool routes_visit_receivers(const struct atomic *sender, bool (*visit)(void *argument, uint32_t place), void *argument);

/* For an index that leads to no atomic: fails the transition, unless it leads to an output of the root. */
COLD void routes_require_exit(wd_context *ctx, const wd_message *output);
struct route_span routes_search(struct routes *routes, const struct port_routes *port, uint32_t sender, uint32_t slot);

ALWAYS_INLINE uint32_t route_address(const struct route *single, const struct population *population, uint32_t sender) {
    if (single->address != ADDRESS_UNKNOWN)
        return single->address;
    return population_address(population, sender + single->place);
}

ALWAYS_INLINE const struct route *routes_of_port(const struct port_routes *port) {
    return (const struct route *)(port + port->offset);
}

/* For a port that is no array, and has routes. Ports of one number that agree in this have the same receivers. */
ALWAYS_INLINE uint32_t routes_audience(const struct port_routes *port, uint32_t sender) {
    const uint32_t audience = routes_of_port(port)->audience;
    return audience ? audience : sender + 1;
}

/* The routes of an output as single ones, in order of delivery. */
ALWAYS_INLINE struct route_span routes_find(struct routes *routes, const struct atomic *sender,
                                            const wd_message *output) {
    const struct port_routes *port = &sender->routes[output->port];
    const uint32_t slot = output->index;
    const struct route *all = routes_of_port(port);
    if (!port->is_array)
        return (struct route_span){all, all + (slot == 0 ? port->singles : 0)};
    /* Mostly each slot has one route. */
    if (port->ranged == 0 && slot < port->singles && all[slot].first_slot == slot && all[slot].slots == 1)
        return (struct route_span){all + slot, all + slot + 1};
    return routes_search(routes, port, sender->place, slot);
}
