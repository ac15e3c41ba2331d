/* The transport between ranks. MPI's own error handler ends the job if a call fails. */
#include "base/clock.h"
#include "base/simulated.h"
#include "transport/communicator.h"

enum { BATCH_TAG = 1, BATCH_SIZE = 32 << 10, LARGEST_KEPT_BUFFER = 8 * BATCH_SIZE, MOST_SPARE_BUFFERS = 32 };

/* MPI sends a batch this short whole, so receiving it does not wait for its sender. */
enum { LARGEST_EAGER_BATCH = 4000, MOST_ARRIVALS = 32, SENDS_IN_A_SAMPLE = 32 };
static const double QUICK_SEND_SECONDS = 2e-6;

struct transfer {
    MPI_Request request;
    bytes batch;
    uint32_t peer;
};

struct mpi_transport {
    struct transport transport;
    MPI_Comm all;
    VECTOR(struct transfer) departures;
    VECTOR(bytes) spare;
    /* Long batches come in side by side, and are opened in the order in which they were found. */
    VECTOR(struct transfer) arrivals;
    bytes opened;
    uint32_t sends, quick_sends;
};

static bool is_done(MPI_Request *request) {
    int done = 0;
    MPI_Test(request, &done, MPI_STATUS_IGNORE);
    return done;
}

static void recycle(struct mpi_transport *mpi, bytes *batch) {
    batch->count = 0;
    if (batch->capacity <= LARGEST_KEPT_BUFFER && mpi->spare.count < MOST_SPARE_BUFFERS)
        VECTOR_PUSH(mpi->spare) = *batch;
    else
        bytes_free(batch);
}

static bytes take_spare(struct mpi_transport *mpi) {
    return mpi->spare.count > 0 ? mpi->spare.items[--mpi->spare.count] : (bytes){0};
}

/* Stops at the first that is still on its way, since each such test costs a poll of the network. */
static void reap_departures(struct mpi_transport *mpi) {
    size_t gone = 0;
    for (; gone < mpi->departures.count && is_done(&mpi->departures.items[gone].request); gone++) {
        mpi->transport.held_bytes -= mpi->departures.items[gone].batch.capacity;
        recycle(mpi, &mpi->departures.items[gone].batch);
    }
    VECTOR_DROP_FIRST(mpi->departures, gone);
}

static void send(struct transport *transport, uint32_t to, bytes *batch) {
    struct mpi_transport *mpi = (struct mpi_transport *)transport;
    const double start = clock_seconds();
    const bool is_eager = batch->count <= LARGEST_EAGER_BATCH;
    transport->full_batches += batch->count > transport->batch_size - transport->batch_size / 8;
    struct transfer *departure = &VECTOR_PUSH(mpi->departures);
    departure->batch = *batch;
    transport->held_bytes += batch->capacity;
    MPI_Isend(batch->items, (int)batch->count, MPI_BYTE, (int)to, BATCH_TAG, mpi->all, &departure->request);
    *batch = take_spare(mpi);
    const double seconds = clock_seconds() - start;
    transport->seconds += seconds;
    /* Where a send needs no system call, short batches are cheap, and long ones need a rendezvous. */
    if (seconds < QUICK_SEND_SECONDS && is_eager && !IS_SIMULATED)
        mpi->quick_sends++;
    if (is_eager && ++mpi->sends == SENDS_IN_A_SAMPLE) {
        transport->batch_size = mpi->quick_sends > SENDS_IN_A_SAMPLE / 2 ? LARGEST_EAGER_BATCH : BATCH_SIZE;
        mpi->sends = mpi->quick_sends = 0;
    }
}

static bool probe(const struct mpi_transport *mpi, int *from, int *size) {
    int found = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, BATCH_TAG, mpi->all, &found, &status);
    if (found) {
        MPI_Get_count(&status, MPI_BYTE, size);
        *from = status.MPI_SOURCE;
    }
    return found;
}

static const bytes *take_arrival(struct mpi_transport *mpi, uint32_t *from) {
    struct transfer *first = mpi->arrivals.items;
    if (mpi->arrivals.count == 0 || !is_done(&first->request))
        return NULL;
    *from = first->peer;
    recycle(mpi, &mpi->opened);
    mpi->transport.held_bytes -= first->batch.capacity;
    mpi->opened = first->batch;
    memmove(first, first + 1, --mpi->arrivals.count * sizeof *first);
    return &mpi->opened;
}

static const bytes *receive(struct transport *transport, uint32_t *from) {
    struct mpi_transport *mpi = (struct mpi_transport *)transport;
    if (mpi->opened.capacity > LARGEST_KEPT_BUFFER)
        bytes_free(&mpi->opened);
    const bytes *arrived = take_arrival(mpi, from);
    int sender = 0;
    int size = 0;
    while (!arrived && mpi->arrivals.count < MOST_ARRIVALS && probe(mpi, &sender, &size)) {
        if (size <= LARGEST_EAGER_BATCH && mpi->arrivals.count == 0) {
            mpi->opened.count = 0;
            MPI_Recv(bytes_extend(&mpi->opened, (size_t)size), size, MPI_BYTE, sender, BATCH_TAG, mpi->all,
                     MPI_STATUS_IGNORE);
            *from = (uint32_t)sender;
            return &mpi->opened;
        }
        struct transfer *arrival = &VECTOR_PUSH(mpi->arrivals);
        *arrival = (struct transfer){.batch = take_spare(mpi), .peer = (uint32_t)sender};
        MPI_Irecv(bytes_extend(&arrival->batch, (size_t)size), size, MPI_BYTE, sender, BATCH_TAG, mpi->all,
                  &arrival->request);
        transport->held_bytes += arrival->batch.capacity;
        arrived = take_arrival(mpi, from);
    }
    if (!arrived)
        reap_departures(mpi);
    return arrived;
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
                                  .all = world->communicator->all};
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
    free(mpi->arrivals.items);
    bytes_free(&mpi->opened);
    free(mpi);
}
