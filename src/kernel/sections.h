/* Brings rows from the ranks that make them to the ranks that write them.
 *
 * A *section* is all rows between two values of GVT. Sections go to the writers in turn, and one turn of all writers is
 * a *cycle*. Every rank sends its rows of a section to that section's writer, and tells it how many bytes it has put in
 * each file before. Their sum is where the section starts, so no writer waits for another.
 *
 * A section closes at the end of a round whose total says that it has enough rows, so all ranks agree on it. One round
 * after a cycle's last section has closed, all its rows have arrived, and all writers merge and write at the same time.
 * If each wrote on its own, the other ranks would soon have to wait for it. */
#pragma once

#include "gvt/vote.h"
#include "kernel/channels.h"
#include "kernel/row_log.h"
#include "kernel/row_merge.h"

struct lp;

/* What a writer has so far of one section. */
struct section {
    struct row_pile pile;
    VECTOR(uint64_t) long_orders; /* of those rows, so that their chains are kept */
    uint64_t *offsets;            /* for each file */
};

struct sections {
    struct row_outlet outlet;
    struct row_log log;
    size_t file_count; /* 0 if the logical process has no sections */

    /* The same on all ranks. */
    uint32_t cycle, turn; /* of the open section */
    bool is_due;          /* the cycle before is still to be written */

    /* This rank's part of the open section. */
    struct stamp sent_until;
    bool is_repeating; /* the run has fallen back, and makes rows again that lie before that */
    uint64_t sent_bytes, ready_bytes;
    uint64_t *sizes, *sizes_before; /* of its rows in each file: with those of the section, and without */
    bytes gathered;

    struct section own[2]; /* of even and odd cycles, since another rank can be a round ahead */
    struct row_merger merger;
};

/* Gives the context its outlet for rows, if the logical process has a sink for them. */
void sections_init(struct lp *lp);
void sections_free(struct sections *sections);
size_t sections_bytes(const struct sections *sections);
/* Gives back what is only kept for reuse. */
void sections_trim(struct lp *lp);

/* How many cycles have been written into buffers that were new. */
static inline uint32_t sections_cold_writes(const struct sections *sections) {
    return MIN(sections->cycle - sections->is_due, (uint32_t)LENGTH(sections->own));
}

/* For an item of rows or of offsets from another rank. */
void sections_receive(struct lp *lp, const struct item *item, uint64_t order);
void sections_fill_vote(const struct sections *sections, struct vote *vote);
/* At the end of every round, first of all. */
void sections_write_due(struct lp *lp);
/* Once the course has followed a round that has a GVT. */
void sections_follow_gvt(struct lp *lp, const struct vote *total);
/* Before a sweep of the chains. */
void sections_mark_chains(struct lp *lp);
/* The run falls back: drops the rows that have not been sent. */
void sections_forget(struct sections *sections);
