/* Matches the messages that arrive at a host with its receives, as MPI does: each goes to the earliest that fits. */
#pragma once

#include "network/traffic/traffic.h"

#define ANY_SOURCE UINT32_MAX
#define ANY_TAG UINT32_MAX

/* What a receive and a message are matched by. Only a receive may leave a part open. */
struct envelope {
    uint32_t source, tag;
};

/* Which parts those are. */
enum wildcard { NO_WILDCARD, WILD_TAG, WILD_SOURCE, WILD_BOTH, WILDCARD_COUNT };

static inline enum wildcard wildcard_of(struct envelope envelope) {
    return (envelope.tag == ANY_TAG ? WILD_TAG : 0) | (envelope.source == ANY_SOURCE ? WILD_SOURCE : 0);
}

/* A part of the host's state. */
struct mailbox {
    wd_map receives, messages; /* by envelope, queues of those that wait */
    uint64_t postings;         /* to either, which gives their order */
    uint32_t unmatched;        /* receives that wait */
};

/* Receives and messages go by the numbers of their tasks. One that has no match yet waits, and these return false. */
bool mailbox_receive(wd_context *ctx, struct mailbox *mailbox, const struct schedule *schedule, uint32_t receive);
bool mailbox_deliver(wd_context *ctx, struct mailbox *mailbox, const struct schedule *schedule, uint32_t message,
                     uint32_t *receive);
