/* The ranks of a job, and what they do together before and after a simulation. These calls are collective and block. */
#pragma once

#include "transport/launch.h"
#include "transport/transport.h"

struct world {
    uint32_t rank, ranks;
    uint32_t node;                     /* the lowest rank that shares this one's memory */
    uint32_t node_rank, node_ranks;    /* among all that do */
    struct communicator *communicator; /* NULL on a single rank */
    bool started_mpi;
};

#define WORLD_ALONE ((struct world){.ranks = 1, .node_ranks = 1})

/* Starts MPI, unless the caller has or this process is alone. There is a `problem` if a launcher has started several
 * tasks and MPI has not joined them; the world must be left all the same. */
struct world world_join(struct launch launch, bytes *problem);
/* Over the MPI_Comm that this points to, for a program that has started MPI itself. */
struct world world_over(const void *communicator);
void world_leave(struct world *world);

/* Gives every rank the bytes of `root`. */
void world_broadcast(const struct world *world, uint32_t root, bytes *data);
/* Gives the first rank everyone's bytes, in an array of `ranks` that it frees with world_free_gathered. */
bytes *world_gather(const struct world *world, const bytes *data);
void world_free_gathered(const struct world *world, bytes *gathered);
/* Each has `ranks` parts: what goes to that rank, and what came from it. The outgoing ones are left empty. */
void world_exchange(const struct world *world, bytes *outgoing, bytes *incoming);
/* The sum of the lower ranks' values. */
uint64_t world_sum_before(const struct world *world, uint64_t value);
/* `items` has one item for each rank of this node. Each rank fills in its own and gets the others. */
void world_share_on_node(const struct world *world, void *items, size_t item_size);
/* In place. Sums wrap around. */
void world_sum(const struct world *world, uint64_t *values, size_t count);
void world_max(const struct world *world, int64_t *values, size_t count);
/* Whether any rank failed. If so, all get the message of the lowest that did. */
bool world_any_failed(const struct world *world, bool failed, bytes *message);

/* Memory that the ranks of a node share. Where MPI cannot share any, each rank gets its own. */
struct node_memory;

struct node_memory *node_memory_new(const struct world *world, size_t size);
void *node_memory_data(const struct node_memory *memory);
bool node_memory_is_shared(const struct node_memory *memory);
/* For shared memory, once: lets all ranks of the node see what any has written. */
void node_memory_publish(struct node_memory *memory);
/* In place of that: copies what the first rank has written to all nodes. From then on it is only read. */
void node_memory_broadcast(const struct world *world, struct node_memory *memory);
void node_memory_free(struct node_memory *memory);

/* The calls below are not collective. */

/* What a sleeper does when it looks up, which is at least every millisecond. */
struct sleeper {
    bool (*is_restless)(void *argument); /* NULL if it never is */
    bool (*do_chore)(void *argument);    /* returns whether it has found one, and so may soon find more; or NULL */
    void *argument;
};

/* Leaves the core to others until the first rank calls world_wake. */
void world_sleep(const struct world *world, struct sleeper sleeper);
/* On the first rank: whether a sleeper's `is_restless` has said yes. */
bool world_has_restless_sleeper(const struct world *world);
/* On the first rank: wakes the ranks from `first_sleeper` on, all of which must sleep or be about to. */
void world_wake(const struct world *world, uint32_t first_sleeper);

/* NULL unless that rank shares memory with this one. It is free for other uses while there is no transport. */
struct mailbox *world_mailbox(const struct world *world, uint32_t rank);

/* Between the first `ranks` ranks. NULL on the others, and if there is only one. Every batch must have been received
 * before it is freed. */
struct transport *world_transport_new(const struct world *world, uint32_t ranks);
void world_transport_free(struct transport *transport);
