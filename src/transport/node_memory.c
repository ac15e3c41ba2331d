#include "transport/communicator.h"

struct node_memory {
    char *data;
    size_t size;
    MPI_Win window; /* MPI_WIN_NULL on a node with one rank */
};

struct node_memory *node_memory_new(const struct world *world, size_t size) {
    struct node_memory *memory = allocate(sizeof *memory);
    *memory = (struct node_memory){.size = size, .window = MPI_WIN_NULL};
    if (world->node_ranks == 1) {
        memory->data = allocate(size);
        return memory;
    }
    MPI_Aint shared_size = world->node_rank == 0 ? (MPI_Aint)size : 0;
    int unit = 1;
    MPI_Win_allocate_shared(shared_size, unit, MPI_INFO_NULL, world->communicator->node, (void *)&memory->data,
                            &memory->window);
    MPI_Win_shared_query(memory->window, 0, &shared_size, &unit, (void *)&memory->data);
    MPI_Win_fence(0, memory->window);
    return memory;
}

void *node_memory_data(const struct node_memory *memory) {
    return memory->data;
}

void node_memory_broadcast(const struct world *world, struct node_memory *memory) {
    if (world->communicator && world->node_rank == 0)
        for (size_t done = 0; done < memory->size; done += LARGEST_PIECE)
            MPI_Bcast(memory->data + done, (int)MIN(memory->size - done, LARGEST_PIECE), MPI_BYTE, 0,
                      world->communicator->across);
    if (memory->window != MPI_WIN_NULL)
        MPI_Win_fence(MPI_MODE_NOSUCCEED, memory->window);
}

void node_memory_free(struct node_memory *memory) {
    if (memory->window == MPI_WIN_NULL)
        free(memory->data);
    else
        MPI_Win_free(&memory->window);
    free(memory);
}
