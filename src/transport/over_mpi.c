/* The transport between ranks. MPI's own error handler ends the job if a call fails.
 *
 * Within a node, parcels go by mailbox if they can. Of the others, most are received into one inbox. One that is too
 * long for it is announced by a short notice, and comes in while the rank goes on. */
#include "base/simulated.h"
#include "transport/communicator.h"
#include "transport/mailbox.h"

enum { POLLS_IN_A_WAIT = 256 };
enum { INBOX_SIZE = 60 << 10, LARGEST_KEPT_BUFFER = 256 << 10, MOST_SPARE_BUFFERS = 32 };

/* Over shared memory, MPI copies up to about 4 KB at once, and anything longer needs a handshake with the receiver. The
 * short batch leaves room for a ballot. Over a network, a send is so dear that a batch should be long. */
enum { LARGEST_EAGER_PARCEL = 4000, SHORT_BATCH = 3600, LONG_BATCH = 32 << 10 };
/* Which of the two applies is measured, since even the ranks of one node may be joined by TCP. */
enum { SENDS_IN_A_SAMPLE = 32 };
static const double QUICK_SEND_SECONDS = 2e-6;
static const double UNSEEN_SECONDS_OF_MAIL = 3e-6;

struct transfer {
    MPI_Request request;
    bytes parcel;
};

/* Shorter than any parcel. */
struct notice {
    uint64_t size;
};

struct mpi_transport {
    struct transport transport;
    MPI_Comm all;
    const uint32_t *nodes; /* by rank */
    struct simulated_costs costs;

    struct mailbox *const *mailboxes; /* by rank */
    struct mailbox *mailbox;          /* this rank's, or NULL */
    bytes opened_mail;

    VECTOR(struct transfer) departures;
    VECTOR(bytes) spare;
    bool is_on_one_node;
    uint32_t sends, quick_sends; /* of eager parcels, in this sample */

    bytes inbox;
    bool is_inbox_unread;
    int inbox_sender;
    VECTOR(struct transfer) long_arrivals;
    bytes opened_long_parcel;
};

static double read_clock(struct transport *transport) {
    return simulated_or_real_seconds(&((struct mpi_transport *)transport)->costs);
}

static bool is_done(MPI_Request *request, MPI_Status *status) {
    int done = 0;
    MPI_Test(request, &done, status);
    return done;
}

static void recycle(struct mpi_transport *mpi, bytes *buffer) {
    buffer->count = 0;
    if (buffer->capacity <= LARGEST_KEPT_BUFFER && mpi->spare.count < MOST_SPARE_BUFFERS)
        VECTOR_PUSH(mpi->spare) = *buffer;
    else
        bytes_free(buffer);
    *buffer = (bytes){0};
}

static bytes take_spare(struct mpi_transport *mpi) {
    return mpi->spare.count > 0 ? mpi->spare.items[--mpi->spare.count] : (bytes){0};
}

static void charge_for_network(const struct mpi_transport *mpi, uint32_t other) {
    if (IS_SIMULATED && mpi->nodes[other] != mpi->nodes[mpi->transport.rank])
        simulated_charge(mpi->costs.network);
}

/* ---- Sending ---- */

/* Stops at the first that is still on its way, since each such test costs a poll of the network. */
static void reap_departures(struct mpi_transport *mpi) {
    size_t gone = 0;
    for (; gone < mpi->departures.count && is_done(&mpi->departures.items[gone].request, MPI_STATUS_IGNORE); gone++) {
        mpi->transport.held_bytes -= mpi->departures.items[gone].parcel.capacity;
        recycle(mpi, &mpi->departures.items[gone].parcel);
    }
    VECTOR_DROP_FIRST(mpi->departures, gone);
}

static void depart(struct mpi_transport *mpi, uint32_t to, int tag, bytes parcel) {
    struct transfer *departure = &VECTOR_PUSH(mpi->departures);
    departure->parcel = parcel;
    mpi->transport.held_bytes += parcel.capacity;
    MPI_Isend(parcel.items, (int)parcel.count, MPI_BYTE, (int)to, tag, mpi->all, &departure->request);
    charge_for_network(mpi, to);
}

static void choose_batch_size(struct mpi_transport *mpi, double send_seconds) {
    mpi->quick_sends += send_seconds < QUICK_SEND_SECONDS;
    if (++mpi->sends < SENDS_IN_A_SAMPLE)
        return;
    mpi->transport.batch_size = mpi->quick_sends > SENDS_IN_A_SAMPLE / 2 ? SHORT_BATCH : LONG_BATCH;
    mpi->sends = mpi->quick_sends = 0;
}

static void send_by_mpi(struct mpi_transport *mpi, uint32_t to, bytes *parcel) {
    const bool is_long = parcel->count > INBOX_SIZE;
    if (is_long) {
        bytes notice = take_spare(mpi);
        bytes_append(&notice, &(struct notice){parcel->count}, sizeof(struct notice));
        depart(mpi, to, PARCEL_TAG, notice);
    }
    depart(mpi, to, is_long ? LONG_PARCEL_TAG : PARCEL_TAG, *parcel);
    reap_departures(mpi);
    *parcel = take_spare(mpi);
}

static void send(struct transport *transport, uint32_t to, bytes *parcel) {
    struct mpi_transport *mpi = (struct mpi_transport *)transport;
    const double start = read_clock(transport);
    const bool is_eager = parcel->count <= LARGEST_EAGER_PARCEL;
    if (mpi->mailboxes[to] && mailbox_post(mpi->mailboxes[to], parcel))
        parcel->count = 0;
    else
        send_by_mpi(mpi, to, parcel);
    const double seconds = read_clock(transport) - start;
    transport->seconds += seconds;
    if (is_eager && mpi->is_on_one_node)
        choose_batch_size(mpi, seconds);
}

/* ---- Receiving ---- */

static void expect_long_parcel(struct mpi_transport *mpi, int from, size_t size) {
    struct transfer *arrival = &VECTOR_PUSH(mpi->long_arrivals);
    arrival->parcel = take_spare(mpi);
    MPI_Irecv(bytes_extend(&arrival->parcel, size), (int)size, MPI_BYTE, from, LONG_PARCEL_TAG, mpi->all,
              &arrival->request);
    mpi->transport.held_bytes += arrival->parcel.capacity;
}

static const bytes *open_long_parcel(struct mpi_transport *mpi) {
    struct transfer *first = mpi->long_arrivals.items;
    MPI_Status status;
    if (mpi->long_arrivals.count == 0 || !is_done(&first->request, &status))
        return NULL;
    charge_for_network(mpi, (uint32_t)status.MPI_SOURCE);
    mpi->transport.held_bytes -= first->parcel.capacity;
    mpi->opened_long_parcel = first->parcel;
    VECTOR_DROP_FIRST(mpi->long_arrivals, 1);
    return &mpi->opened_long_parcel;
}

static void fill_inbox(struct mpi_transport *mpi, int from) {
    MPI_Status status;
    int size = 0;
    MPI_Recv(mpi->inbox.items, INBOX_SIZE, MPI_BYTE, from, PARCEL_TAG, mpi->all, &status);
    MPI_Get_count(&status, MPI_BYTE, &size);
    charge_for_network(mpi, (uint32_t)status.MPI_SOURCE);
    mpi->inbox.count = (size_t)size;
    mpi->inbox_sender = status.MPI_SOURCE;
    mpi->is_inbox_unread = true;
    if (mpi->mailboxes[status.MPI_SOURCE])
        mailbox_note_collected(mpi->mailbox);
}

/* A poll of MPI costs many times one of the mailbox. But MPI moves a long parcel only while both ends call it. */
static bool is_mpi_needed(const struct mpi_transport *mpi) {
    return !mpi->mailbox || !mpi->is_on_one_node || mailbox_awaits_diverted(mpi->mailbox) || mpi->is_inbox_unread ||
           mpi->long_arrivals.count > 0 || mpi->departures.count > 0;
}

static bool poll_inbox(struct mpi_transport *mpi) {
    if (mpi->is_inbox_unread)
        return true;
    int has_come = 0;
    MPI_Status status;
    MPI_Iprobe(MPI_ANY_SOURCE, PARCEL_TAG, mpi->all, &has_come, &status);
    if (has_come)
        fill_inbox(mpi, status.MPI_SOURCE);
    return has_come;
}

static const bytes *open_next(struct mpi_transport *mpi) {
    if (mpi->opened_long_parcel.items)
        recycle(mpi, &mpi->opened_long_parcel);
    for (;;) {
        const bytes *long_parcel = open_long_parcel(mpi);
        if (long_parcel || !poll_inbox(mpi))
            return long_parcel;
        mpi->is_inbox_unread = false;
        if (mpi->inbox.count != sizeof(struct notice))
            return &mpi->inbox;
        expect_long_parcel(mpi, mpi->inbox_sender, ((const struct notice *)mpi->inbox.items)->size);
    }
}

static const bytes *receive(struct transport *transport) {
    struct mpi_transport *mpi = (struct mpi_transport *)transport;
    if (mpi->mailbox && mailbox_open(mpi->mailbox, &mpi->opened_mail))
        return &mpi->opened_mail;
    if (!is_mpi_needed(mpi))
        return NULL;
    const double start = read_clock(transport);
    if (mpi->mailbox)
        reap_departures(mpi);
    const bytes *parcel = open_next(mpi);
    transport->seconds += read_clock(transport) - start;
    return parcel;
}

/* A rank waits by polling, and so wakes one poll after the parcel has come. SimGrid would take far longer to simulate
 * those polls than they last, so there the rank blocks, and is charged for the last poll. */
static bool wait_for_parcel(struct transport *transport) {
    struct mpi_transport *mpi = (struct mpi_transport *)transport;
    if (mpi->long_arrivals.count > 0)
        return false;
    if (IS_SIMULATED && !mpi->is_inbox_unread) {
        fill_inbox(mpi, MPI_ANY_SOURCE);
        simulated_charge(mpi->costs.wake);
    }
    for (int polls = 0; polls < POLLS_IN_A_WAIT; polls++)
        if ((mpi->mailbox && mailbox_has_parcel(mpi->mailbox)) || (is_mpi_needed(mpi) && poll_inbox(mpi)))
            return true;
    return false;
}

/* ---- The machine ---- */

/* Launchers give a node either consecutive ranks, or every nth. */
static uint32_t find_row_length(const uint32_t *nodes, uint32_t ranks) {
    const bool rows_are_nodes = nodes[1] == nodes[0];
    uint32_t length = 1;
    while (length < ranks && (nodes[length] == nodes[0]) == rows_are_nodes)
        length++;
    for (uint32_t rank = 0; rank < ranks; rank++)
        if (nodes[rank] != (rows_are_nodes ? rank - rank % length : rank % length))
            return ranks;
    return ranks % length == 0 ? length : ranks;
}

struct transport *world_transport_new(const struct world *world, uint32_t ranks) {
    if (ranks == 1 || world->rank >= ranks)
        return NULL;
    struct mpi_transport *mpi = allocate(sizeof *mpi);
    *mpi = (struct mpi_transport){.all = world->communicator->all,
                                  .nodes = world->communicator->nodes,
                                  .mailboxes = world->communicator->mailboxes,
                                  .mailbox = world->communicator->mailboxes[world->rank],
                                  .costs = simulated_costs()};
    mpi->is_on_one_node = true;
    for (uint32_t rank = 0; rank < ranks; rank++)
        mpi->is_on_one_node &= mpi->nodes[rank] == world->node;
    mpi->transport = (struct transport){.rank = world->rank,
                                        .ranks = ranks,
                                        .row_length = find_row_length(mpi->nodes, ranks),
                                        .batch_size = mpi->is_on_one_node ? SHORT_BATCH : LONG_BATCH,
                                        .unseen_seconds = mpi->mailbox ? UNSEEN_SECONDS_OF_MAIL : 0,
                                        .send = send,
                                        .receive = receive,
                                        .wait = wait_for_parcel,
                                        .clock = read_clock};
    bytes_extend(&mpi->inbox, INBOX_SIZE);
    return &mpi->transport;
}

void world_transport_free(struct transport *transport) {
    struct mpi_transport *mpi = (struct mpi_transport *)transport;
    if (!mpi)
        return;
    while (mpi->departures.count > 0)
        reap_departures(mpi);
    bytes_free(&mpi->inbox);
    for (size_t i = 0; i < mpi->spare.count; i++)
        bytes_free(&mpi->spare.items[i]);
    bytes_free(&mpi->opened_long_parcel);
    free(mpi->spare.items);
    free(mpi->departures.items);
    free(mpi->long_arrivals.items);
    free(mpi);
}
