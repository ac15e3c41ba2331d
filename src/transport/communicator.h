#pragma once

#include "transport/world.h"

#include <mpi.h>

/* MPI counts in int. */
enum { LARGEST_PIECE = 1 << 30 };

/* Messages with tag 0 belong to collective calls. */
enum tag { PARCEL_TAG = 1, LONG_PARCEL_TAG, CALL_TAG, ANSWER_TAG, LETTER_TAG };

struct communicator {
    MPI_Comm all, node;
    MPI_Comm across;                 /* the ranks that have this one's position in their nodes */
    uint32_t *nodes;                 /* by rank */
    struct mailbox **mailboxes;      /* by rank; NULL for one that shares no memory with this one */
    struct node_memory *mail_memory; /* NULL if none does */
};
