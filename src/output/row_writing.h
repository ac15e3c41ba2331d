/* Puts rows into the files of an output. A failure becomes the output's problem, and breaks its sink. */
#pragma once

#include "output/dictation.h"
#include "output/scribe.h"

struct output;

struct row_writing {
    struct row_sink sink;
    /* With several writers. */
    uint64_t *origins; /* the size of each file of rows when the logical process was new */
    bool is_behind;    /* some of a section is still in memory */
    size_t next_file;  /* the first that may hold such bytes */
    double next_write; /* by clock_seconds */
    /* The second writer can be a scribe, if the ranks of its node share memory. */
    struct mailbox *mailbox;    /* the scribe's; NULL if there can be none, and on other nodes */
    struct dictation dictation; /* on the first rank */
    struct scribe scribe;
};

void row_writing_init(struct output *output);
void row_writing_free(struct row_writing *writing);
/* For a row that comes as an effect. */
void row_writing_add(struct output *output, uint32_t file, wd_time tick, const void *data, size_t size);
/* Between a rank's steps, while it is behind: writes a little, if this is a good moment. Returns whether it has. */
bool row_writing_go_on(struct output *output, bool is_idle);
/* Writes all rows that are in memory, or has the scribe do so. */
void row_writing_drain(struct output *output);
