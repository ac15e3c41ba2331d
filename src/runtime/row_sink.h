/* Rows are the effects that go into files: those of the trace, records, and what wd_write is given. There are so many
 * that a run has a path of its own for them. On one rank they are formatted straight into their files' buffers,
 * unless a sleeping rank can do that: see output/scribe.h. Several working ranks take turns to write them: see
 * kernel/sections.h.
 *
 * A file is known by its number among the model's files. The trace comes after those. */
#pragma once

#include "base/bytes.h"
#include "time/stamp.h"

/* Takes rows as they are made. */
struct row_outlet {
    /* Returns a buffer to append a row to. The row is lost unless `end` follows before the next `begin`. */
    bytes *(*begin)(struct row_outlet *outlet, uint32_t file);
    void (*end)(struct row_outlet *outlet, uint32_t file);
    /* Set while the outlet wants drafts in place of text. `begin` then begins a draft on this pad. */
    struct draft_pad *pad;
};

/* All that one transition adds to one file. The bytes follow, padded to a multiple of 8. */
struct stamped_row {
    wd_time tick;
    uint64_t order, serial; /* with the tick, the transition's stamp */
    uint32_t file, size;
};

ALWAYS_INLINE size_t row_bytes(const struct stamped_row *row) {
    return sizeof *row + ROUND_UP((size_t)row->size, 8);
}

ALWAYS_INLINE struct stamp row_stamp(const struct stamped_row *row) {
    return (struct stamp){row->tick, row->order, row->serial};
}

enum { MOST_ROW_WRITERS = 16 };
/* So many bytes can be read from each row of a section, however short it is. */
enum { ROW_SLACK = 96 };

struct row_sink {
    struct row_outlet outlet; /* for a rank that is alone */
    /* The ranks that can write the files, in rising order from rank 0. All ranks have the same list. */
    uint32_t writers[MOST_ROW_WRITERS], writer_count;
    /* Gets a section's rows in their order. For each file, `offsets` has how many bytes the logical processes have put
     * in earlier sections. It is NULL if this rank writes all sections, which it then gets in order. */
    void (*write)(struct row_sink *sink, const struct stamped_row *const *rows, size_t count, const uint64_t *offsets);
};
