/* What the dealer and those who do the runs tell each other. An order asks for a run, and an outcome says what it gave.
 * Both are slips: a header followed by pairs. Several slips lie end to end, and the journal holds outcomes as they are.
 */
#pragma once

#include "base/table.h"
#include "checkpoint/pairs.h"

enum slip_kind {
    SLIP_ORDER,
    SLIP_DONE,
    SLIP_REFUSED, /* for its parameters or inputs */
    SLIP_FAILED,
    SLIP_FATAL, /* it failed, and ended the whole job */
};

/* Stands for a run: all that its result depends on, but for the program and the contents of its inputs. */
struct run_identity {
    struct table_key key;
    uint64_t program; /* a hash */
    uint64_t seed;
};

struct slip {
    uint64_t checksum; /* of all that follows it */
    uint64_t size;     /* with this header; a multiple of 8 */
    struct run_identity run;
    uint64_t kind;
    uint64_t digest;
    uint64_t pairs_size;
};

/* The subjects of the pairs. All but the last three are followed by a name. */
#define SETTING_SUBJECT "set "
#define FIGURE_SUBJECT "result "
#define TOTAL_SUBJECT "total " /* a figure of the run that is not the model's */
#define FILE_SUBJECT "file "   /* an input, whose value is its hash */
#define NAMED_SUBJECT                                                                                                  \
    "named " /* the same for a file that a text names, and that the model may have opened by itself                    \
              */
#define UNTIL_SUBJECT "until"
#define CAUSE_SUBJECT "cause"
#define NOTICES_SUBJECT "notices" /* the last pair, if it is there */

/* The header needs its run, kind and digest. */
void slip_append(struct slip header, const bytes *pairs, bytes *slips);
/* An outcome with nothing but its cause. */
void slip_append_failure(struct run_identity run, enum slip_kind kind, const char *cause, bytes *slips);
/* Appends a copy without its notices, which may depend on the ranks and folders that a run was done with. */
void slip_append_without_notices(const struct slip *outcome, bytes *slips);
/* The slip at this offset, or NULL if no whole and sound one is there. */
const struct slip *slip_at(const bytes *slips, size_t offset);

static inline bytes slip_pairs(const struct slip *slip) {
    return (bytes){(char *)(slip + 1), slip->pairs_size};
}

/* NULL if it has no such pair. */
static inline const char *slip_find(const struct slip *slip, const char *subject, const char *name) {
    const bytes pairs = slip_pairs(slip);
    return pairs_find(&pairs, subject, name);
}

static inline const struct slip *slip_after(const bytes *slips, const struct slip *slip) {
    return slip_at(slips, (size_t)((const char *)slip - slips->items) + slip->size);
}

#define FOR_EACH_SLIP(slip_, slips)                                                                                    \
    for (const struct slip *(slip_) = slip_at(slips, 0); slip_; (slip_) = slip_after(slips, slip_))
