/* The ports of a node under roce and ndp: a switch's whole state, and a part of a host's. The atomic has the port
 * arrays `in` and `out` first, and a struct node_array as its parameters.
 *
 *   ports.c     what becomes of an arrival
 *   queues.c    frames that wait, with buffer.h for the room that they take
 *   wire.c      frames that leave
 *   deadlock.c  cycles of pauses
 *   report.c    figures */
#pragma once

#include "network/node.h"

struct ports {
    uint32_t node, first_port;
    wd_array outputs; /* by port */
    int64_t arrivals;

    /* How long the node may put off its work. Its couplings' delays are that much shorter. */
    wd_time lag;
    /* The messages that it has yet to emit, in the first `outbox_used` words. */
    uint32_t outbox_used;
    wd_array outbox;
    wd_time emit_by;
    bool is_eager; /* it catches up before each arrival, as something other than its ports reads their queues */

    /* Each port that has a frame to send is listed: either in the chain from `first_soon`, or in `later`. */
    wd_time next_due; /* none of them starts a frame before this */
    uint32_t first_soon;
    uint32_t pausing_count; /* lanes that pause a neighbour */
    wd_time next_check;     /* for a deadlock */
    wd_array lanes;         /* by port and then by lane */
    int64_t held_bytes, most_held_bytes;
    int64_t shared_bytes; /* PFC's count of what is neither reserved nor headroom */
    wd_heap later;        /* by when their line falls free, or some time before that */

    uint32_t paused_count; /* lanes that a neighbour pauses */
    uint64_t random_key;
    int64_t unroutable;
    wd_array histories, discipline_states; /* like the lanes */
    wd_map path_states, cycles;
};

enum arrival {
    ARRIVAL_HANDLED, /* it was forwarded, or was a pause */
    ARRIVAL_RESUMED, /* the port `input->index` may send a priority again */
    ARRIVAL_ENDS_HERE,
};

void ports_init(wd_context *ctx, struct ports *ports);
/* A switch's external transition. */
void ports_pass_on(wd_context *ctx, void *state, const wd_message *input);
/* For each input that a host gets from a link. If a frame ends here, it is the input's data. */
enum arrival ports_receive(wd_context *ctx, struct ports *ports, const wd_message *input);

/* When the atomic must next call ports_advance, or WD_NEVER. It is always WD_NEVER at a host that does not forward. */
static inline wd_time ports_deadline(const struct ports *ports) {
    const wd_time deadline = ports->next_due < WD_NEVER - ports->lag ? ports->next_due + ports->lag : ports->next_due;
    return deadline < ports->next_check ? deadline : ports->next_check;
}

/* When the atomic must next fire, for its ports' sake. */
static inline wd_time ports_next_firing(const struct ports *ports) {
    const wd_time deadline = ports_deadline(ports);
    return ports->emit_by < deadline ? ports->emit_by : deadline;
}

/* The output function of an atomic whose state starts with its ports. Its internal transition must begin with
 * ports_forget_emitted. */
void ports_emit(wd_context *ctx, const void *state);
void ports_forget_emitted(struct ports *ports);
/* Does what is due. It may be called at any time. */
void ports_advance(wd_context *ctx, struct ports *ports);
/* The node's rows of links.csv, and its part of the results. */
void ports_report(wd_context *ctx, const struct ports *ports);
/* The bytes that wait at all its ports now. */
int64_t ports_queued_bytes(wd_context *ctx, const struct ports *ports);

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

extern const wd_table frame_links_table, deadlocks_table;
/* For an atomic whose state starts with its ports. */
extern const wd_series ports_series;

/* For the atomic's list of tables. */
#define PORTS_TABLES &frame_links_table, &deadlocks_table

extern const wd_atomic frame_switch_type;
