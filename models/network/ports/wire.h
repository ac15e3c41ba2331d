/* How a frame leaves a port. It becomes a delayed message as soon as its time on the wire is known. */
#pragma once

#include "network/ports/state.h"

static inline wd_time time_on_wire(const struct output *output, uint32_t bytes) {
    return line_time(&(struct line){output->ticks_per_byte}, bytes);
}

/* Counts a frame that keeps the line busy between two times. */
static inline void count_sent(struct output *output, const struct span *span, uint32_t size, wd_time start,
                              wd_time end) {
    output->busy_until = end;
    output->sent_bytes += size;
    if (USUALLY(start >= span->start && end < span->end)) {
        output->busy += end - start;
        output->packets++;
    } else {
        output->busy += span_overlap(span, start, end);
        output->packets += span_holds(span, start);
    }
}

/* Room for a message to the port's neighbour, to fill in at once. It arrives as a frame of the least size would that
 * began to leave at `start`. */
void *wire_message(wd_context *ctx, struct ports *ports, uint32_t port, wd_time start, size_t size);
/* Sends a frame behind all that the line has, but not before `earliest`. With `adds_hop`, one that asks for telemetry
 * gets it. Returns the copy that travels, which the caller may still amend, or NULL if the link loses it. */
struct frame *wire_send(wd_context *ctx, const struct egress *egress, const struct frame *frame, wd_time earliest,
                        bool adds_hop);
/* Whether an urgent frame finds no room now. It is then counted as dropped. */
bool wire_drops_urgent(wd_context *ctx, const struct egress *egress, uint32_t size, wd_time now);
/* Tells the neighbour to stop sending a lane's priority, or to go on. */
void wire_set_pausing(wd_context *ctx, const struct egress *ingress, uint32_t lane_number, bool pauses);
