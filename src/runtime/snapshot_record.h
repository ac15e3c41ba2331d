/* An atomic or a pending message as bytes that mean the same on any rank. Checkpoints store these records, so their
 * layout, which docs/checkpoints.md gives, must stay readable. */
#pragma once

#include "runtime/context.h"

enum snapshot_kind {
    SNAPSHOT_ATOMIC_WITH_WHOLE_BLOCKS, /* only checkpoints of format 1 have these */
    SNAPSHOT_MESSAGE,
    SNAPSHOT_ATOMIC,
};

struct snapshot_record {
    uint64_t size;  /* with this header; a multiple of 8 */
    uint32_t place; /* of the atomic, or of the message's receiver */
    uint32_t kind;
};

/* Whether a whole record starts here, where `left` bytes can be read. */
static inline bool snapshot_record_fits(const struct snapshot_record *record, size_t left) {
    return left >= sizeof *record && record->size >= sizeof *record && record->size <= left && record->size % 8 == 0;
}

/* A delayed message on its way. Followed by its data. */
struct message_record {
    struct snapshot_record record;
    wd_time tick;
    uint64_t serial;
    uint32_t sender, port, slot, size;
};

uint64_t atomic_record_size(const struct atomic *atomic);
void atomic_record_append(const struct atomic *atomic, bytes *records);
/* Gives an atomic that has no containers yet the record's progress, state and containers. The record must lie within
 * its `size`. False if it does not fit the atomic or the store's budget. */
bool atomic_record_restore(struct atomic *atomic, struct block_store *store, const struct snapshot_record *record);

uint64_t message_record_size(size_t data_size);
/* The header's `record` needs only its place. */
void message_record_append(struct message_record header, const void *data, bytes *records);
/* NULL unless the record is a whole message for one of the receiver's ports. */
const struct message_record *message_record_of(const struct snapshot_record *record, const struct atomic *receiver);
