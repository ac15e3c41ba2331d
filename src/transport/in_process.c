#include "transport/in_process.h"

#include "base/hash.h"

struct parcel {
    struct parcel *next;
    bytes contents;
};

struct line {
    struct parcel *first, *last;
};

struct station {
    struct transport transport;
    struct switchboard *board;
    struct line arrived;
    struct parcel *opened;
    double now;
    uint64_t draws;
};

struct switchboard {
    uint32_t ranks;
    struct line *held; /* by sender, then receiver */
    struct station stations[];
};

static void line_push(struct line *line, struct parcel *parcel) {
    parcel->next = NULL;
    *(line->first ? &line->last->next : &line->first) = parcel;
    line->last = parcel;
}

static struct parcel *line_pop(struct line *line) {
    struct parcel *parcel = line->first;
    line->first = parcel ? parcel->next : NULL;
    return parcel;
}

static void parcel_free(struct parcel *parcel) {
    if (parcel)
        bytes_free(&parcel->contents);
    free(parcel);
}

/* Mostly so little that the pacer allows long slices, but in spells so much that it tries its other settings. */
static double pass_time(struct station *station) {
    enum { DRAWS_IN_A_SPELL = 256 };
    const bool is_slow = hash_mix(station->transport.ranks, station->draws / DRAWS_IN_A_SPELL) % 8 == 1;
    const uint64_t doublings = hash_mix(station->transport.rank, station->draws++) % (is_slow ? 16 : 6);
    const double seconds = 1e-9 * (double)(1U << doublings);
    station->now += seconds;
    return seconds;
}

static double read_clock(struct transport *transport) {
    pass_time((struct station *)transport);
    return ((struct station *)transport)->now;
}

static bool wait_for_nothing(struct transport *transport) {
    return false;
}

static void send(struct transport *transport, uint32_t to, bytes *contents) {
    struct parcel *parcel = allocate(sizeof *parcel);
    *parcel = (struct parcel){.contents = *contents};
    *contents = (bytes){0};
    transport->seconds += pass_time((struct station *)transport);
    line_push(&((struct station *)transport)->board->held[transport->rank * transport->ranks + to], parcel);
}

static const bytes *receive(struct transport *transport) {
    struct station *station = (struct station *)transport;
    parcel_free(station->opened);
    station->opened = line_pop(&station->arrived);
    if (!station->opened)
        return NULL;
    return &station->opened->contents;
}

struct switchboard *switchboard_new(uint32_t ranks, uint32_t row_length, size_t batch_size) {
    struct switchboard *board = allocate(sizeof *board + ranks * sizeof *board->stations);
    board->ranks = ranks;
    board->held = allocate_zeroed((size_t)ranks * ranks, sizeof *board->held);
    for (uint32_t rank = 0; rank < ranks; rank++)
        board->stations[rank] = (struct station){{rank, ranks, row_length, batch_size, .send = send, .receive = receive,
                                                  .wait = wait_for_nothing, .clock = read_clock},
                                                 board};
    return board;
}

void switchboard_free(struct switchboard *board) {
    for (uint32_t to = 0; to < board->ranks; to++) {
        for (uint32_t from = 0; from < board->ranks; from++)
            switchboard_release(board, from, to, SIZE_MAX);
        while (receive(&board->stations[to].transport))
            continue;
    }
    free(board->held);
    free(board);
}

struct transport *switchboard_transport(struct switchboard *board, uint32_t rank) {
    return &board->stations[rank].transport;
}

void switchboard_release(struct switchboard *board, uint32_t from, uint32_t to, size_t count) {
    struct line *line = &board->held[from * board->ranks + to];
    for (; count > 0 && line->first; count--)
        line_push(&board->stations[to].arrived, line_pop(line));
}
