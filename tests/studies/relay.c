#include "transport/relay.h"
#include "transport/in_process.h"

#include <criterion/criterion.h>

enum { LETTERS = 2, MOST_HOPS = 3 };

struct network {
    uint32_t ranks;
    struct switchboard *board;
    struct transport **relays;
    uint8_t *received; /* by sender, then receiver */
    size_t total;
};

static void send_to_all(struct transport *relay) {
    bytes batch = {0};
    for (uint32_t letter = 0; letter < LETTERS; letter++) {
        for (uint32_t to = 0; to < relay->ranks; to++) {
            if (to == relay->rank)
                continue;
            bytes_printf(&batch, "%u %u %u", relay->rank, to, letter);
            relay->send(relay, to, &batch);
        }
    }
    bytes_free(&batch);
}

/* Returns how many ranks it heard from directly. */
static uint32_t take_in(struct network *network, uint32_t rank) {
    struct transport *relay = network->relays[rank];
    bytes expected = {0};
    uint32_t neighbours = 0;
    for (uint32_t neighbour = 0; neighbour < network->ranks; neighbour++) {
        switchboard_release(network->board, neighbour, rank, SIZE_MAX);
        const size_t before = network->total;
        uint32_t from = 0;
        for (const bytes *batch = NULL; (batch = relay->receive(relay, &from)); network->total++) {
            expected.count = 0;
            bytes_printf(&expected, "%u %u %u", from, rank, network->received[from * network->ranks + rank]++);
            if (batch->count != expected.count || memcmp(batch->items, expected.items, expected.count) != 0)
                cr_assert_fail("%u ranks: expected %s", network->ranks, bytes_text(&expected));
        }
        neighbours += network->total > before;
    }
    bytes_free(&expected);
    return neighbours;
}

static void exchange_all(uint32_t ranks, uint32_t most_neighbours) {
    struct network network = {ranks, switchboard_new(ranks, 1024), allocate(ranks * sizeof(struct transport *)),
                              allocate_zeroed(ranks, ranks)};
    for (uint32_t rank = 0; rank < ranks; rank++) {
        network.relays[rank] = relay_new(switchboard_transport(network.board, rank));
        send_to_all(network.relays[rank]);
    }
    for (int hop = 0; hop < MOST_HOPS; hop++) {
        for (uint32_t rank = 0; rank < ranks; rank++)
            relay_dispatch(network.relays[rank]);
        for (uint32_t rank = 0; rank < ranks; rank++)
            cr_assert_leq(take_in(&network, rank), most_neighbours);
    }
    cr_assert_eq(network.total, (size_t)LETTERS * ranks * (ranks - 1));
    for (uint32_t rank = 0; rank < ranks; rank++)
        relay_free(network.relays[rank]);
    switchboard_free(network.board);
    free(network.relays);
    free(network.received);
}

Test(relay, every_batch_arrives_in_order_from_few_neighbours) {
    exchange_all(17, 7 + 2);
    exchange_all(43, 7 + 5);
    exchange_all(64, 7 + 7);
    exchange_all(256, 15 + 15);
    exchange_all(301, 7 + 7 + 4);
}
