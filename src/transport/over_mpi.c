/* The transport between ranks. MPI's own error handler ends the job if a call fails. */
#include "base/clock.h"
#include "transport/communicator.h"

enum { BATCH_TAG = 1, BATCH_SIZE = 32 << 10, LARGEST_KEPT_BUFFER = 8 * BATCH_SIZE, MOST_SPARE_BUFFERS = 32 };

struct departure {
    MPI_Request request;
    bytes batch;
};

struct mpi_transport {
    struct transport transport;
    MPI_Comm all;
    VECTOR(struct departure) departures;
    VECTOR(bytes) spare;
    /* One receive at a time keeps batches in order. */
    MPI_Request arrival;
    uint32_t arrival_from;
    bytes arriving;
};

static bool is_done(MPI_Request *request) {
    int done = 0;
    MPI_Test(request, &done, MPI_STATUS_IGNORE);
    return done;
}

static void recycle(struct mpi_transport *mpi, bytes *batch) {
    mpi->transport.held_bytes -= batch->capacity;
    batch->count = 0;
    if (batch->capacity <= LARGEST_KEPT_BUFFER && mpi->spare.count < MOST_SPARE_BUFFERS)
        VECTOR_PUSH(mpi->spare) = *batch;
    else
        bytes_free(batch);
}

/* Stops at the first that is still on its way, since each such test costs a poll of the network. */
static void reap_departures(struct mpi_transport *mpi) {
    size_t gone = 0;
    for (; gone < mpi->departures.count && is_done(&mpi->departures.items[gone].request); gone++)
        recycle(mpi, &mpi->departures.items[gone].batch);
    mpi->departures.count -= gone;
    if (gone > 0)
        memmove(mpi->departures.items, mpi->departures.items + gone, mpi->departures.count * sizeof(struct departure));
}

static void send(struct transport *transport, uint32_t to, bytes *batch) {
    struct mpi_transport *mpi = (struct mpi_transport *)transport;
    const double start = clock_seconds();
    struct departure *departure = &VECTOR_PUSH(mpi->departures);
    departure->batch = *batch;
    transport->held_bytes += batch->capacity;
    MPI_Isend(batch->items, (int)batch->count, MPI_BYTE, (int)to, BATCH_TAG, mpi->all, &departure->request);
    *batch = mpi->spare.count > 0 ? mpi->spare.items[--mpi->spare.count] : (bytes){0};
    transport->seconds += clock_seconds() - start;
}

static const bytes *receive(struct transport *transport, uint32_t *from) {
    struct mpi_transport *mpi = (struct mpi_transport *)transport;
    if (mpi->arrival == MPI_REQUEST_NULL) {
        if (mpi->arriving.capacity > LARGEST_KEPT_BUFFER)
            bytes_free(&mpi->arriving);
        int found = 0;
        MPI_Status status;
        MPI_Iprobe(MPI_ANY_SOURCE, BATCH_TAG, mpi->all, &found, &status);
        if (!found) {
            reap_departures(mpi);
            return NULL;
        }
        int size = 0;
        MPI_Get_count(&status, MPI_BYTE, &size);
        mpi->arriving.count = 0;
        mpi->arrival_from = (uint32_t)status.MPI_SOURCE;
        MPI_Irecv(bytes_extend(&mpi->arriving, (size_t)size), size, MPI_BYTE, status.MPI_SOURCE, BATCH_TAG, mpi->all,
                  &mpi->arrival);
    }
    *from = mpi->arrival_from;
    return is_done(&mpi->arrival) ? &mpi->arriving : NULL;
}

static const bytes *timed_receive(struct transport *transport, uint32_t *from) {
    const double start = clock_seconds();
    const bytes *batch = receive(transport, from);
    transport->seconds += clock_seconds() - start;
    return batch;
}

struct transport *world_transport_new(const struct world *world) {
    if (!world->communicator)
        return NULL;
    struct mpi_transport *mpi = allocate(sizeof *mpi);
    *mpi = (struct mpi_transport){.transport = {world->rank, world->ranks, BATCH_SIZE, 0, 0, send, timed_receive},
                                  .all = world->communicator->all,
                                  .arrival = MPI_REQUEST_NULL};
    return &mpi->transport;
}

void world_transport_free(struct transport *transport) {
    struct mpi_transport *mpi = (struct mpi_transport *)transport;
    if (!mpi)
        return;
    while (mpi->departures.count > 0)
        reap_departures(mpi);
    for (size_t i = 0; i < mpi->spare.count; i++)
        bytes_free(&mpi->spare.items[i]);
    free(mpi->spare.items);
    free(mpi->departures.items);
    bytes_free(&mpi->arriving);
    free(mpi);
}
