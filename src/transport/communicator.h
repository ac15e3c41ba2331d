#pragma once

#include "transport/world.h"

#include <mpi.h>

/* MPI counts in int. */
enum { LARGEST_PIECE = 1 << 30 };

struct communicator {
    MPI_Comm all, node;
};
