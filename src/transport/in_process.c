#include "transport/in_process.h"

struct parcel {
    struct parcel *next;
    uint32_t from;
    bytes batch;
};

struct line {
    struct parcel *first, *last;
};

struct station {
    struct transport transport;
    struct switchboard *board;
    struct line arrived;
    struct parcel *opened;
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
        bytes_free(&parcel->batch);
    free(parcel);
}

static void send(struct transport *transport, uint32_t to, bytes *batch) {
    struct parcel *parcel = allocate(sizeof *parcel);
    *parcel = (struct parcel){.from = transport->rank, .batch = *batch};
    *batch = (bytes){0};
    line_push(&((struct station *)transport)->board->held[transport->rank * transport->ranks + to], parcel);
}

static const bytes *receive(struct transport *transport, uint32_t *from) {
    struct station *station = (struct station *)transport;
    parcel_free(station->opened);
    station->opened = line_pop(&station->arrived);
    if (!station->opened)
        return NULL;
    *from = station->opened->from;
    return &station->opened->batch;
}

struct switchboard *switchboard_new(uint32_t ranks, size_t batch_size) {
    struct switchboard *board = allocate(sizeof *board + ranks * sizeof *board->stations);
    board->ranks = ranks;
    board->held = allocate_zeroed((size_t)ranks * ranks, sizeof *board->held);
    for (uint32_t rank = 0; rank < ranks; rank++)
        board->stations[rank] = (struct station){{rank, ranks, batch_size, 0, 0, send, receive}, board};
    return board;
}

void switchboard_free(struct switchboard *board) {
    for (uint32_t to = 0; to < board->ranks; to++) {
        uint32_t from = 0;
        for (; from < board->ranks; from++)
            switchboard_release(board, from, to, SIZE_MAX);
        while (receive(&board->stations[to].transport, &from))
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
