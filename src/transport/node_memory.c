#include "transport/communicator.h"

struct node_memory {
    char *data;
    size_t size;
    MPI_Win window; /* MPI_WIN_NULL if the memory is this rank's own */
};

/* An MPI can be set up without shared windows, as Open MPI is by `osc = ucx`. */
static MPI_Win open_window(const struct world *world, size_t size) {
    MPI_Comm node = world->communicator->node;
    MPI_Win window = MPI_WIN_NULL;
    void *own_part = NULL;
    MPI_Comm_set_errhandler(node, MPI_ERRORS_RETURN);
    int is_open = MPI_Win_allocate_shared(world->node_rank == 0 ? (MPI_Aint)size : 0, 1, MPI_INFO_NULL, node,
                                          (void *)&own_part, &window) == MPI_SUCCESS;
    MPI_Comm_set_errhandler(node, MPI_ERRORS_ARE_FATAL);
    MPI_Allreduce(MPI_IN_PLACE, &is_open, 1, MPI_INT, MPI_MIN, node);
    return is_open ? window : MPI_WIN_NULL;
}

struct node_memory *node_memory_new(const struct world *world, size_t size) {
    struct node_memory *memory = allocate(sizeof *memory);
    *memory =
        (struct node_memory){.size = size, .window = world->node_ranks > 1 ? open_window(world, size) : MPI_WIN_NULL};
    if (!node_memory_is_shared(memory)) {
        memory->data = allocate(size);
        return memory;
    }
    MPI_Aint shared_size = 0;
    int unit = 0;
    MPI_Win_shared_query(memory->window, 0, &shared_size, &unit, (void *)&memory->data);
    MPI_Win_fence(0, memory->window);
    return memory;
}

void *node_memory_data(const struct node_memory *memory) {
    return memory->data;
}

bool node_memory_is_shared(const struct node_memory *memory) {
    return memory->window != MPI_WIN_NULL;
}

void node_memory_publish(struct node_memory *memory) {
    MPI_Win_fence(MPI_MODE_NOSUCCEED, memory->window);
}

static void broadcast_over(MPI_Comm communicator, struct node_memory *memory) {
    for (size_t done = 0; done < memory->size; done += LARGEST_PIECE)
        MPI_Bcast(memory->data + done, (int)MIN(memory->size - done, LARGEST_PIECE), MPI_BYTE, 0, communicator);
}

void node_memory_broadcast(const struct world *world, struct node_memory *memory) {
    if (!world->communicator)
        return;
    if (world->node_rank == 0)
        broadcast_over(world->communicator->across, memory);
    if (node_memory_is_shared(memory))
        node_memory_publish(memory);
    else
        broadcast_over(world->communicator->node, memory);
}

void node_memory_free(struct node_memory *memory) {
    if (node_memory_is_shared(memory))
        MPI_Win_free(&memory->window);
    else
        free(memory->data);
    free(memory);
}
