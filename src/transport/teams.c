#include "transport/teams.h"

#include "transport/communicator.h"

#include <assert.h>

struct world world_split(const struct world *world, uint32_t team) {
    if (!world->communicator)
        return WORLD_ALONE;
    MPI_Comm part = MPI_COMM_NULL;
    MPI_Comm_split(world->communicator->all, (int)team, 0, &part);
    const struct world split = world_over(&part);
    MPI_Comm_free(&part);
    return split;
}

void world_send_letter(const struct world *world, uint32_t to, const bytes *letter) {
    assert(letter->count <= LARGEST_PIECE);
    MPI_Send(letter->items, (int)letter->count, MPI_BYTE, (int)to, LETTER_TAG, world->communicator->all);
}

bool world_take_letter(const struct world *world, uint32_t *from, bytes *letter) {
    int has_come = 0;
    MPI_Status status;
    /* A probe may only take in what has come, and leave it for the next to find. */
    for (int probes = 0; probes < 2 && !has_come && world->communicator; probes++)
        MPI_Iprobe(MPI_ANY_SOURCE, LETTER_TAG, world->communicator->all, &has_come, &status);
    if (!has_come)
        return false;
    int size = 0;
    MPI_Get_count(&status, MPI_BYTE, &size);
    letter->count = 0;
    MPI_Recv(bytes_extend(letter, (size_t)size), size, MPI_BYTE, status.MPI_SOURCE, LETTER_TAG,
             world->communicator->all, MPI_STATUS_IGNORE);
    *from = (uint32_t)status.MPI_SOURCE;
    return true;
}
