/* An atomic's state as bytes that are equal when the states mean the same: without its statistics, with its containers'
 * items in order, and with its timers counted from its next firing. */
#pragma once

#include "runtime/context.h"
#include "verify/string_set.h"

struct field {
    size_t offset, item_size;
    enum field_kind kind;
};

/* Where one kind of atomic was seen to keep containers and timers. Zero is empty. */
struct layout {
    VECTOR(struct field) fields; /* by offset */
    bool has_timers;
};

/* False if the field lies outside the running atomic's state. */
bool layout_note(struct layout *layout, const wd_context *ctx, enum field_kind kind, const void *field,
                 size_t item_size);

enum snapshot_result {
    SNAPSHOT_TAKEN,
    SNAPSHOT_NEEDS_CLOCK,     /* a timer runs while the atomic is passive */
    SNAPSHOT_STRAY_CONTAINER, /* one that is not in the layout */
};

/* Takes the running atomic's state apart. With `clocked`, timers keep their deadlines. */
enum snapshot_result snapshot_take(wd_context *ctx, const struct layout *layout, bool clocked, bytes *snapshot);
/* Gives the running atomic a zeroed state with no containers. */
void snapshot_clear(wd_context *ctx);
/* Fills a cleared state. The next firing must be set. */
void snapshot_restore(wd_context *ctx, const struct layout *layout, bool clocked, struct string snapshot);
