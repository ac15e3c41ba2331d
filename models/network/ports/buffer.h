/* A switch's shared buffer. A frame takes room from its arrival until it starts to leave. PFC charges it to the lane by
 * which it came in, and pauses the neighbour there when that lane has too much. */
#pragma once

#include "network/ports/state.h"

#include <assert.h>

/* Choudhury and Hahne's dynamic threshold: a share of what is free. */
static inline int64_t buffer_threshold(const struct fabric *fabric, const struct ports *ports, uint32_t port,
                                       int64_t used) {
    const int64_t free = fabric->plan->pools[ports->node] - used;
    return (int64_t)((double)free * port_rule(fabric->plan, ports->first_port + port)->share);
}

/* ---- Without PFC ---- */

/* By the limits that are the lane's own. */
static inline bool lane_is_full(const struct egress *egress, const struct lane *lane, uint32_t size) {
    const struct port_plan *plan = egress->fabric->plan;
    return lane->frames.count >= plan->most_frames ||
           lane->bytes + size > port_rule(plan, egress->ports->first_port + egress->port)->room;
}

static inline bool buffer_lacks_share(const struct egress *egress, const struct lane *lane, uint32_t size) {
    const struct ports *ports = egress->ports;
    return ports->held_bytes + size > egress->fabric->plan->pools[ports->node] ||
           lane->bytes + size > buffer_threshold(egress->fabric, ports, egress->port, ports->held_bytes);
}

static inline bool buffer_is_full(const struct egress *egress, const struct lane *lane, uint32_t size) {
    return egress->fabric->plan->pfc == PFC_OFF &&
           (lane_is_full(egress, lane, size) || buffer_lacks_share(egress, lane, size));
}

/* ---- With PFC ---- */

static inline int64_t shared_part(int64_t ingress_bytes) {
    return ingress_bytes > RESERVED_BYTES ? ingress_bytes - RESERVED_BYTES : 0;
}

static inline int64_t shared_growth(const struct lane *lane, uint32_t size) {
    return shared_part(lane->ingress_bytes + size) - shared_part(lane->ingress_bytes);
}

/* Whether a frame can be charged to the lane without a pause. That stays true as other frames leave. */
static inline bool buffer_has_spare(const struct fabric *fabric, const struct ports *ports, uint32_t port,
                                    const struct lane *lane, uint32_t size) {
    if (fabric->plan->pfc == PFC_FIXED)
        return lane->ingress_bytes + size <= fabric->plan->pause_above;
    const int64_t threshold = buffer_threshold(fabric, ports, port, ports->shared_bytes + shared_growth(lane, size));
    return shared_part(lane->ingress_bytes + size) < (threshold > 0 ? threshold : 1);
}

/* Returns whether the neighbour should now be paused. What does not fit under the threshold goes into the headroom.
 * `was_tight` is false if the buffer is known to have spare room. */
static inline bool buffer_charge(const struct fabric *fabric, struct ports *ports, uint32_t port, struct lane *lane,
                                 uint32_t size, bool was_tight) {
    const bool pauses = was_tight && !buffer_has_spare(fabric, ports, port, lane, size);
    if (fabric->plan->pfc == PFC_DYNAMIC) {
        const int64_t total = ports->shared_bytes + shared_growth(lane, size);
        if (pauses &&
            (total > fabric->plan->pools[ports->node] ||
             shared_part(lane->ingress_bytes + size) > buffer_threshold(fabric, ports, port, ports->shared_bytes))) {
            lane->headroom_bytes += size;
            return true;
        }
        ports->shared_bytes = total;
    }
    lane->ingress_bytes += size;
    return pauses;
}

/* Returns whether a paused neighbour should now resume. */
static inline bool buffer_discharge(const struct fabric *fabric, struct ports *ports, uint32_t port, struct lane *lane,
                                    uint32_t size) {
    const int64_t from_headroom = least_bytes(lane->headroom_bytes, size);
    const int64_t was_shared = shared_part(lane->ingress_bytes);
    lane->headroom_bytes -= from_headroom;
    lane->ingress_bytes -= size - from_headroom;
    assert(lane->ingress_bytes >= 0);
    if (fabric->plan->pfc == PFC_FIXED)
        return lane->is_pausing && lane->ingress_bytes < fabric->plan->resume_below;
    const int64_t shared = shared_part(lane->ingress_bytes);
    ports->shared_bytes -= was_shared - shared;
    return lane->is_pausing && lane->headroom_bytes == 0 &&
           (shared == 0 || shared + RESUME_MARGIN <= buffer_threshold(fabric, ports, port, ports->shared_bytes));
}
