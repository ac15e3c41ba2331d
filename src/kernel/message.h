/* A message on its way to an atomic. The same header also carries the other things that have a stamp. */
#pragma once

#include "base/pool.h"
#include "runtime/atomic.h"

enum message_kind {
    MESSAGE_INPUT,
    MESSAGE_REPEATED_INPUT, /* only among a firing's deliveries: it has the data of the one before it */
    MESSAGE_MULTICAST,      /* an input that is followed by a list of further receivers */
    MESSAGE_ANTI,
    MESSAGE_EFFECT,
    MESSAGE_UNDONE_EFFECT,
    MESSAGE_EXPOSURE,    /* only in a batch: says that the sender's rank can send to the receiver */
    MESSAGE_ROWS,        /* only in a batch: rows for the writer of a section */
    MESSAGE_SORTED_ROWS, /* the same, known to be in order */
    MESSAGE_OFFSETS,     /* only in a batch: how many bytes the sender has put in each file before that section */
    MESSAGE_CHAIN,       /* only in a batch: defines a node of a long chain */
};

/* The same bytes lie in the event queue, the undo log and a batch. In a batch, the data follows. Elsewhere the body
 * does, which is the data if that is short, and otherwise a pointer to a payload. */
struct message {
    uint64_t serial; /* of its stamp */
    uint32_t id;     /* tells it from a cancelled message with the same stamp */
    union {
        uint16_t port;        /* of an input */
        uint16_t effect_kind; /* of an effect */
    };
    uint16_t kind;
    union {
        uint32_t receiver;       /* within a rank: an address in its population */
        uint32_t receiver_place; /* in a batch */
    };
    /* An anti-message in the queue names the pair of atomics that is to blame for the rollback that it will cause. */
    union {
        uint32_t sender; /* a place */
        uint32_t blamed_sender;
    };
    union {
        uint32_t slot;
        uint32_t blamed_receiver;
    };
    uint32_t size; /* of the data */
};

enum { LONGEST_INLINE_DATA = 128 };

/* Long data is held once on a rank, however many messages and records of history have it. */
struct payload {
    uint32_t holders, size;
    bool is_in_history;
    alignas(ATOMIC_ALIGNMENT) char data[];
};

ALWAYS_INLINE bool needs_payload(size_t size) {
    return UNLIKELY(size > LONGEST_INLINE_DATA);
}

ALWAYS_INLINE size_t body_size(size_t size) {
    return needs_payload(size) ? sizeof(struct payload *) : size;
}

/* Of the header and the body. */
ALWAYS_INLINE size_t message_bytes(const struct message *message) {
    return sizeof *message + body_size(message->size);
}

/* What a message takes from a pool. It is whole grains, so that a short body can be read as one. */
ALWAYS_INLINE size_t message_room(size_t body) {
    return ROUND_UP(sizeof(struct message) + body, POOL_GRAIN);
}

ALWAYS_INLINE struct payload *body_payload(const void *body) {
    return *(struct payload *const *)body;
}

ALWAYS_INLINE const void *body_data(const void *body, size_t size) {
    if (needs_payload(size))
        return body_payload(body)->data;
    return body;
}

/* The caller is its first holder. */
static inline struct payload *payload_new(struct pool *pool, const void *data, size_t size) {
    struct payload *payload = pool_take(pool, sizeof *payload + size);
    *payload = (struct payload){1, (uint32_t)size};
    memcpy(payload->data, data, size);
    return payload;
}

static inline void payload_release(struct pool *pool, struct payload *payload) {
    if (--payload->holders == 0)
        pool_give(pool, payload, sizeof *payload + payload->size);
}

/* Makes a body of data that belongs to someone else. `payload` is room for the pointer. */
ALWAYS_INLINE const void *body_new(struct pool *pool, const void *data, size_t size, struct payload **payload) {
    if (!needs_payload(size))
        return data;
    *payload = payload_new(pool, data, size);
    return payload;
}

ALWAYS_INLINE void body_copy(void *to, const void *body, size_t size) {
    if (needs_payload(size))
        body_payload(body)->holders++;
    copy_short(to, body, body_size(size));
}

/* For each body that was made or copied. */
ALWAYS_INLINE void body_release(struct pool *pool, const void *body, size_t size) {
    if (needs_payload(size))
        payload_release(pool, body_payload(body));
}

ALWAYS_INLINE struct message *message_new(struct pool *pool, struct message header, const void *body) {
    struct message *message = pool_take(pool, message_room(body_size(header.size)));
    *message = header;
    body_copy(message + 1, body, header.size);
    return message;
}

ALWAYS_INLINE struct message *message_of_data(struct pool *pool, struct message header, const void *data) {
    struct payload *payload = NULL;
    const void *body = body_new(pool, data, header.size, &payload);
    struct message *message = message_new(pool, header, body);
    body_release(pool, body, header.size);
    return message;
}

ALWAYS_INLINE void message_free(struct pool *pool, struct message *message) {
    if (!needs_payload(message->size)) {
        pool_give(pool, message, message_room(message->size));
        return;
    }
    payload_release(pool, body_payload(message + 1));
    pool_give(pool, message, message_room(sizeof(struct payload *)));
}
