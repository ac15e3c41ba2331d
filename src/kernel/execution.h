/* The event path: firings, outputs and deliveries. */
#pragma once

#include "base/bytes.h"
#include "kernel/event.h"
#include "runtime/context.h"

struct lp;

/* The event path is written once, and compiled for each of these. */
enum mode {
    MODE_SEQUENTIAL, /* on one rank, where nothing can be out of order, so firings need no chains in their stamps */
    MODE_FINAL,      /* before the horizon, where nothing is undone, so nothing is saved */
    MODE_SAVING,
    MODE_BORDER, /* as MODE_SAVING, on a rank whose interior is not saved */
};

/* Some events that are executed in a row, in one mode. It ends at the first of its limits. */
struct slice {
    enum mode mode;
    struct stamp bound; /* exclusive */
    size_t events;      /* a firing's deliveries count too */
    uint64_t last_byte; /* a value of lp_bytes_spent */
    bool is_advancing;  /* it lies past all that was executed before, so it holds no stragglers */
    bool is_certain;    /* it is saved, but will stand: it is the least event of the whole run */
    bool is_settled;    /* GVT has reached its beat, so no Parallel atomic's work in it will be undone */
};

enum { MOST_DELIVERIES_TO_PREFETCH = 1024 };

/* A firing's outputs with no delay for this rank's atomics wait here, as messages, until its transition is over. */
struct deliveries {
    bytes messages;
    size_t next;      /* an offset in those */
    const void *body; /* of the one that was taken last */
    uint64_t last_serial;
    VECTOR(struct payload *) payloads; /* of all the firing's outputs, held on behalf of these messages */
};

/* A run of a chain, with the chain's length up to its end. */
struct chain_step {
    uint32_t place;
    uint64_t length;
};

struct execution {
    uint64_t order, serial; /* with the context's time, the stamp of the running transition */
    struct deliveries deliveries;
    struct message *held; /* an input that has left the queue, until it is freed */

    struct slice slice; /* what is left of it */

    unsigned prefetch_plan;
    uint32_t next_id;
    uint64_t transitions[TRANSITION_KINDS], remote_messages; /* undone or not */
    uint64_t outputs;    /* of Parallel atomics, which are events but no transitions; not all on one rank */
    uint64_t bytes_sent; /* in messages and effects */

    uint64_t longest_chain, deep_chain; /* from the second length on, the firings of a chain are reported */
    /* On one rank, the chain of the last firing. After the first round its first step is the beat, with the number of
     * rounds as its length. */
    VECTOR(struct chain_step) chain;
    wd_time chain_tick;
};

void execution_init(struct lp *lp);
void execution_free(struct execution *execution);
/* Runs every atomic's init. */
void execution_initialise_atomics(struct lp *lp);
/* On one rank, takes up the chain of a cut inside an instant. */
void execution_resume_chain(struct execution *execution, wd_time tick, const struct chain_run *runs, size_t count);

/* Returns how many of the slice's events it used up. A stride may take more than the slice has. */
size_t execution_run(struct lp *lp, struct slice slice);

/* Ends the slice after the running event and its deliveries. */
static inline void execution_interrupt(struct execution *execution) {
    execution->slice.bound = (struct stamp){-1};
}

/* An id for a message that is about to take `size` bytes. */
ALWAYS_INLINE uint32_t execution_account_for(struct execution *execution, size_t size) {
    execution->bytes_sent += size;
    return execution->next_id++;
}

/* Between events: gives back what is only kept for reuse. */
static inline void execution_trim(struct execution *execution) {
    bytes_free(&execution->deliveries.messages);
}
