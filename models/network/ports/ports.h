/* The ports of a node under roce and ndp: a switch's whole state, and a part of a host's. The atomic has the port
 * arrays `in` and `out` first, sets `replies`, and has a struct node_array as its parameters. */
#pragma once

#include "network/node.h"
#include "network/ports/frame.h"

struct ports {
    uint32_t node, first_port;
    wd_array outputs; /* by port */
    int64_t arrivals;
};

#define NO_PORT UINT32_MAX

enum arrival {
    ARRIVAL_HANDLED, /* it was forwarded, or was a pause */
    ARRIVAL_RESUMED, /* the port `input->index` may send a priority again */
    ARRIVAL_ENDS_HERE,
};

void ports_init(wd_context *ctx, struct ports *ports);
/* Takes every input from a link. If a frame ends here, its used parts are copied to `frame`. */
enum arrival ports_receive(wd_context *ctx, struct ports *ports, const wd_message *input, struct frame *frame);
/* When the atomic must next call ports_advance, or WD_NEVER. It is always WD_NEVER at a host that does not forward. */
wd_time ports_deadline(const struct ports *ports);
/* Does what is due. It may be called at any time. */
void ports_advance(wd_context *ctx, struct ports *ports);
/* The node's rows of links.csv, and its part of the results. */
void ports_report(wd_context *ctx, const struct ports *ports);

/* ---- For the frames that start at this node ---- */

/* Sets the frame's `route` by its `flow`, `turn` and FRAME_REPLY, and returns the port that it must leave by. That is
 * NO_PORT while failures leave a host with several ports no path. A host with one port always gets 0. */
uint32_t ports_route(wd_context *ctx, struct ports *ports, struct frame *frame);
/* When the port will have sent all that it was given. */
wd_time ports_free_at(wd_context *ctx, const struct ports *ports, uint32_t port);
bool ports_is_paused(wd_context *ctx, const struct ports *ports, uint32_t port, uint32_t priority);
/* Puts a routed frame on the wire at `start` or at ports_free_at, whichever is later, and returns when its last bit
 * leaves. It minds no pause. `start` may lie in the past, by as much as the frame takes longer to send than one of the
 * least size. So a host need not wake for each frame, if it catches up before it acts on an input. */
wd_time ports_send(wd_context *ctx, struct ports *ports, uint32_t port, const struct frame *frame, wd_time start);

/* An atomic's print_output. */
void frame_print(wd_context *ctx, const wd_message *output);

extern const wd_table deadlocks_table;

/* For the atomic's list of tables. */
#define PORTS_TABLES &links_table, &deadlocks_table

extern const wd_atomic frame_switch_type;
