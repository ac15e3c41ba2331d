#include "base/simulated.h"
#include "transport/communicator.h"
#include "transport/mailbox.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static void locate(MPI_Comm communicator, uint32_t *rank, uint32_t *ranks) {
    int position = 0;
    int size = 0;
    MPI_Comm_rank(communicator, &position);
    MPI_Comm_size(communicator, &size);
    *rank = (uint32_t)position;
    *ranks = (uint32_t)size;
}

/* SimGrid could not charge for mail, so a forecast sends everything through MPI, which is dearer. */
static void open_mailboxes(const struct world *world) {
    struct communicator *communicator = world->communicator;
    communicator->mailboxes = allocate_zeroed(world->ranks, sizeof(struct mailbox *));
    if (world->node_ranks == 1 || IS_SIMULATED)
        return;
    struct node_memory *memory = node_memory_new(world, world->node_ranks * sizeof(struct mailbox) + MAILBOX_LINE);
    if (!node_memory_is_shared(memory)) {
        node_memory_free(memory);
        return;
    }
    char *start = node_memory_data(memory);
    struct mailbox *next = (struct mailbox *)(start + -(uintptr_t)start % MAILBOX_LINE);
    for (uint32_t rank = 0; rank < world->ranks; rank++)
        if (communicator->nodes[rank] == world->node)
            communicator->mailboxes[rank] = next++;
    /* Pages are put near the core that touches them first. */
    memset(communicator->mailboxes[world->rank], 0, sizeof(struct mailbox));
    node_memory_publish(memory);
    communicator->mail_memory = memory;
}

struct mailbox *world_mailbox(const struct world *world, uint32_t rank) {
    return world->communicator->mailboxes[rank];
}

struct world world_over(const void *communicator) {
    MPI_Comm given = *(const MPI_Comm *)communicator;
    struct world world = WORLD_ALONE;
    locate(given, &world.rank, &world.ranks);
    if (world.ranks == 1)
        return world;
    world.communicator = allocate_zeroed(1, sizeof *world.communicator);
    MPI_Comm_dup(given, &world.communicator->all);
    /* No call's result is checked, and the duplicate inherits the program's handler. */
    MPI_Comm_set_errhandler(world.communicator->all, MPI_ERRORS_ARE_FATAL);
    MPI_Comm node = MPI_COMM_NULL;
    MPI_Comm_split_type(world.communicator->all, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    locate(node, &world.node_rank, &world.node_ranks);
    world.communicator->node = node;
    world.node = world.rank;
    MPI_Bcast(&world.node, 1, MPI_UINT32_T, 0, node);
    MPI_Comm_split(world.communicator->all, (int)world.node_rank, 0, &world.communicator->across);
    world.communicator->nodes = allocate(world.ranks * sizeof(uint32_t));
    MPI_Allgather(&world.node, 1, MPI_UINT32_T, world.communicator->nodes, 1, MPI_UINT32_T, world.communicator->all);
    open_mailboxes(&world);
    return world;
}

static void explain_strangers(struct launch launch, bytes *problem) {
    char library[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    int length = 0;
    MPI_Get_library_version(library, &length);
    bytes_printf(problem,
                 "this is one of several tasks that MPI did not join, so each would do the whole run by itself. ");
    if (launch.is_by_srun)
        bytes_append_text(problem, "Give srun --mpi=pmix for Open MPI or --mpi=pmi2 for MPICH, or use the mpirun of");
    else
        bytes_append_text(problem, "Use the mpirun, with its default options, of");
    bytes_printf(problem,
                 " the MPI that this was built with (%.*s). If independent tasks are meant, set " INDEPENDENT_VARIABLE
                 "=1",
                 (int)strcspn(library, ",\n"), library);
}

/* A rank of Open MPI talks to mpirun over TCP, and ends with several short messages in a row. By default the second
 * waits 40 ms for the acknowledgement of the first, which is a third of a short run. So the sockets that MPI opens
 * while it starts are told not to wait. The call fails, harmlessly, for any other kind of descriptor. */
static void start_mpi(struct launch launch) {
    enum { MOST_DESCRIPTORS_OF_MPI = 32 };
    const int first = fcntl(STDERR_FILENO, F_DUPFD, STDERR_FILENO + 1);
    if (first >= 0)
        (void)close(first);
    MPI_Init(NULL, NULL);
    for (int i = 0; launch.is_by_mpirun && first >= 0 && i < MOST_DESCRIPTORS_OF_MPI; i++)
        (void)setsockopt(first + i, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

struct world world_join(struct launch launch, bytes *problem) {
    int running = 0;
    MPI_Initialized(&running);
    if (launch.is_independent || !(running || launch.needs_mpi || IS_SIMULATED))
        return WORLD_ALONE;
#ifdef OPEN_MPI
    /* Open MPI 4 then aborts while it starts, unless it was built with Slurm's own PMI library, which we cannot tell.
     */
    if (OMPI_MAJOR_VERSION < 5 && !running && launch.is_by_srun && launch.task == 0 && !getenv("PMIX_RANK"))
        (void)fputs("warpdevs: srun was not given --mpi=pmix. If MPI fails to start, give it that; or, if independent "
                    "tasks are meant, set " INDEPENDENT_VARIABLE "=1\n",
                    stderr);
#endif
    /* Open MPI's search for a fast network takes a quarter of a second, and would end in this choice. */
    if (!running && launch.is_on_one_node && access("/sys/class/infiniband", F_OK) != 0)
        setenv("OMPI_MCA_pml", "ob1", false);
    if (!running)
        start_mpi(launch);
    struct world world = world_over(&(MPI_Comm){MPI_COMM_WORLD});
    world.started_mpi = !running;
    if (world.ranks == 1 && launch.least_tasks > 1 && !IS_SIMULATED)
        explain_strangers(launch, problem);
    return world;
}

void world_leave(struct world *world) {
    if (world->communicator) {
        if (world->communicator->mail_memory)
            node_memory_free(world->communicator->mail_memory);
        free((void *)world->communicator->mailboxes);
        free(world->communicator->nodes);
        MPI_Comm_free(&world->communicator->across);
        MPI_Comm_free(&world->communicator->node);
        MPI_Comm_free(&world->communicator->all);
    }
    free(world->communicator);
    if (world->started_mpi)
        MPI_Finalize();
}

static int piece_size(const bytes *data, size_t done) {
    return (int)MIN(data->count - done, LARGEST_PIECE);
}

void world_broadcast(const struct world *world, uint32_t root, bytes *data) {
    if (!world->communicator)
        return;
    uint64_t size = data->count;
    MPI_Bcast(&size, 1, MPI_UINT64_T, (int)root, world->communicator->all);
    if (world->rank != root) {
        data->count = 0;
        bytes_extend(data, size);
    }
    for (size_t done = 0; done < size; done += LARGEST_PIECE)
        MPI_Bcast(data->items + done, piece_size(data, done), MPI_BYTE, (int)root, world->communicator->all);
}

bytes *world_gather(const struct world *world, const bytes *data) {
    const uint64_t size = data->count;
    if (world->rank != 0) {
        MPI_Gather(&size, 1, MPI_UINT64_T, NULL, 1, MPI_UINT64_T, 0, world->communicator->all);
        for (size_t done = 0; done < size; done += LARGEST_PIECE)
            MPI_Send(data->items + done, piece_size(data, done), MPI_BYTE, 0, 0, world->communicator->all);
        return NULL;
    }
    bytes *gathered = allocate_zeroed(world->ranks, sizeof *gathered);
    uint64_t *sizes = allocate_zeroed(world->ranks, sizeof *sizes);
    bytes_append(gathered, data->items, size);
    if (world->communicator)
        MPI_Gather(&size, 1, MPI_UINT64_T, sizes, 1, MPI_UINT64_T, 0, world->communicator->all);
    for (uint32_t rank = 1; world->communicator && rank < world->ranks; rank++) {
        char *items = bytes_extend(&gathered[rank], sizes[rank]);
        for (size_t done = 0; done < sizes[rank]; done += LARGEST_PIECE)
            MPI_Recv(items + done, piece_size(&gathered[rank], done), MPI_BYTE, (int)rank, 0, world->communicator->all,
                     MPI_STATUS_IGNORE);
    }
    free(sizes);
    return gathered;
}

void world_free_gathered(const struct world *world, bytes *gathered) {
    for (uint32_t rank = 0; gathered && rank < world->ranks; rank++)
        bytes_free(&gathered[rank]);
    free(gathered);
}

void world_exchange(const struct world *world, bytes *outgoing, bytes *incoming) {
    uint64_t *sizes = allocate(world->ranks * sizeof *sizes);
    for (uint32_t rank = 0; rank < world->ranks; rank++)
        sizes[rank] = outgoing[rank].count;
    if (world->communicator)
        MPI_Alltoall(MPI_IN_PLACE, 1, MPI_UINT64_T, sizes, 1, MPI_UINT64_T, world->communicator->all);
    VECTOR(MPI_Request) requests = {0};
    for (uint32_t rank = 0; rank < world->ranks; rank++) {
        bytes *in = &incoming[rank];
        bytes *out = &outgoing[rank];
        in->count = 0;
        if (rank == world->rank || !world->communicator) {
            const bytes own = *out;
            *out = *in;
            *in = own;
            continue;
        }
        bytes_extend(in, sizes[rank]);
        for (size_t done = 0; done < in->count; done += LARGEST_PIECE)
            MPI_Irecv(in->items + done, piece_size(in, done), MPI_BYTE, (int)rank, 0, world->communicator->all,
                      &VECTOR_PUSH(requests));
        for (size_t done = 0; done < out->count; done += LARGEST_PIECE)
            MPI_Isend(out->items + done, piece_size(out, done), MPI_BYTE, (int)rank, 0, world->communicator->all,
                      &VECTOR_PUSH(requests));
        out->count = 0;
    }
    for (size_t i = 0; i < requests.count; i++)
        MPI_Wait(&requests.items[i], MPI_STATUS_IGNORE);
    free(requests.items);
    free(sizes);
}

uint64_t world_sum_before(const struct world *world, uint64_t value) {
    uint64_t sum = value;
    if (world->communicator)
        MPI_Scan(&value, &sum, 1, MPI_UINT64_T, MPI_SUM, world->communicator->all);
    return sum - value;
}

void world_share_on_node(const struct world *world, void *items, size_t item_size) {
    if (world->communicator)
        MPI_Allgather(MPI_IN_PLACE, 0, MPI_BYTE, items, (int)item_size, MPI_BYTE, world->communicator->node);
}

void world_sum(const struct world *world, uint64_t *values, size_t count) {
    if (world->communicator)
        MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_UINT64_T, MPI_SUM, world->communicator->all);
}

void world_max(const struct world *world, int64_t *values, size_t count) {
    if (world->communicator)
        MPI_Allreduce(MPI_IN_PLACE, values, (int)count, MPI_INT64_T, MPI_MAX, world->communicator->all);
}

bool world_any_failed(const struct world *world, bool failed, bytes *message) {
    int64_t from_last = failed ? world->ranks - world->rank : 0;
    world_max(world, &from_last, 1);
    if (from_last > 0)
        world_broadcast(world, world->ranks - (uint32_t)from_last, message);
    return from_last > 0;
}
