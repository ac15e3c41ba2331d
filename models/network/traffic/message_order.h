/* Keeps a short message from overtaking a long one that the same receive could take, as MPI and LogGOPSim do.
 *
 * Each message is a flow of its own, and only its sender knows which was sent before it. So the flow carries the name
 * of that predecessor, and the receiver holds the message back until it has had that one. A message's name is the
 * target of its arrival. */
#pragma once

#include "network/traffic/traffic.h"

/* A part of the host's state. */
struct message_order {
    wd_map latest;       /* by destination and tag, the message that this host sent last */
    wd_map predecessors; /* of the messages from and to this host that have one */
    wd_map followers;    /* by message, the one that is held back for it; NO_TARGET once it has passed with none */
};

/* ---- At the sender ---- */

void order_note_send(wd_context *ctx, struct message_order *order, const struct schedule *schedule,
                     signal_target message);
/* NO_TARGET if it has none, or is no message. */
signal_target order_predecessor(wd_context *ctx, const struct message_order *order, signal_target message);

/* ---- At the receiver ---- */

void order_note_predecessor(wd_context *ctx, struct message_order *order, signal_target message,
                            signal_target predecessor);
/* For a message that has wholly arrived. False if it is held back. */
bool order_admits(wd_context *ctx, struct message_order *order, signal_target message);
/* For one that was admitted or released. Returns the message that this releases, or NO_TARGET. */
signal_target order_pass(wd_context *ctx, struct message_order *order, signal_target message);
