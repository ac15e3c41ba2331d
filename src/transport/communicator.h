#pragma once

#include "transport/world.h"

#include <mpi.h>

struct communicator {
    MPI_Comm all;
};
