/* The relay and the reduction on their own, under schedules that hold up some links and let ranks get a round ahead. */
#include "base/hash.h"
#include "gvt/mattern.h"
#include "transport/in_process.h"

#include <criterion/criterion.h>

enum { ROUNDS = 6, MOST_LETTERS_IN_A_TURN = 6 };

struct letter {
    uint32_t number, colour;
};

struct member {
    struct relay relay;
    struct mattern mattern;
};

struct society {
    uint32_t ranks;
    uint64_t seed, draws;
    struct switchboard *board;
    struct chains chains;
    struct member *members;
    uint32_t *sent, *received; /* by sender, then receiver */
    int64_t *in_flight;        /* by receiver, then colour */
    uint64_t overtaken;
};

static uint64_t draw(struct society *society, uint64_t bound) {
    return hash_mix(society->seed, society->draws++) % bound;
}

static uint64_t number_of(uint32_t rank, uint32_t round) {
    return hash_mix(rank, round) % 1000000;
}

static void write_letters(struct society *society, uint32_t rank) {
    struct relay *relay = &society->members[rank].relay;
    const uint32_t colour = relay->round + relay->is_closed;
    for (uint64_t left = colour < ROUNDS ? draw(society, MOST_LETTERS_IN_A_TURN) : 0; left > 0; left--) {
        /* Half go to one friend, whose batches then fill up. */
        const uint64_t distance = 1 + (draw(society, 2) ? rank : draw(society, society->ranks)) % (society->ranks - 1);
        const uint32_t to = (uint32_t)((rank + distance) % society->ranks);
        *(struct letter *)relay_extend(relay, to, sizeof(struct letter)) =
            (struct letter){society->sent[rank * society->ranks + to]++, colour};
        society->in_flight[to * ROUNDS + colour]++;
    }
}

static void read_letters(struct society *society, const struct envelope *envelope) {
    const struct letter *letters = (const struct letter *)(envelope + 1);
    for (size_t i = 0; i < envelope->size / sizeof *letters; i++) {
        if (letters[i].number != society->received[envelope->from * society->ranks + envelope->to]++)
            cr_assert_fail("seed %llu: a letter is out of order", (unsigned long long)society->seed);
        society->in_flight[envelope->to * ROUNDS + letters[i].colour]--;
    }
}

static void check_total(const struct society *society, uint32_t rank, uint32_t round, const struct vote *total) {
    uint64_t sum = 0;
    uint64_t least = UINT64_MAX;
    for (uint32_t other = 0; other < society->ranks; other++) {
        sum += number_of(other, round);
        least = MIN(least, number_of(other, round));
    }
    if (total->tally.transitions != sum || (uint64_t)total->tick != least ||
        society->in_flight[rank * ROUNDS + round] != 0)
        cr_assert_fail("seed %llu on %u ranks: round %u ends wrongly", (unsigned long long)society->seed,
                       society->ranks, round);
}

static void take_turn(struct society *society, uint32_t rank) {
    struct member *member = &society->members[rank];
    struct relay *relay = &member->relay;
    for (uint32_t from = 0; from < society->ranks; from++)
        switchboard_release(society->board, from, rank, draw(society, 3));
    write_letters(society, rank);
    if (!member->mattern.reduction.is_running && draw(society, 2)) {
        const uint64_t number = number_of(rank, relay->round);
        mattern_vote(&member->mattern, (struct stamp){(wd_time)number}, (struct vote){.tally.transitions = number});
    }
    do {
        for (const struct envelope *envelope = NULL; (envelope = relay_read(relay));) {
            if (envelope->is_ballot)
                reduction_receive(&member->mattern.reduction, envelope);
            else
                read_letters(society, envelope);
        }
    } while (relay_poll(relay));
    society->overtaken += relay->overtakers.count > 0;
    reduction_advance(&member->mattern.reduction);
    const struct vote *total = mattern_poll(&member->mattern);
    if (total) {
        check_total(society, rank, relay->round, total);
        relay_next_round(relay);
    }
}

static void hold_rounds(struct society *society, uint32_t row_length) {
    const uint32_t ranks = society->ranks;
    society->board = switchboard_new(ranks, row_length, sizeof(struct envelope) + 3 * sizeof(struct letter));
    society->members = allocate(ranks * sizeof *society->members);
    society->sent = allocate_zeroed((size_t)ranks * ranks, sizeof *society->sent);
    society->received = allocate_zeroed((size_t)ranks * ranks, sizeof *society->received);
    society->in_flight = allocate_zeroed((size_t)ranks * ROUNDS, sizeof *society->in_flight);
    chains_init(&society->chains);
    for (uint32_t rank = 0; rank < ranks; rank++) {
        struct member *member = &society->members[rank];
        relay_init(&member->relay, switchboard_transport(society->board, rank));
        mattern_init(&member->mattern, &society->chains, &member->relay);
    }
    for (uint32_t finished = 0, turns = 0; finished < ranks; turns++) {
        if (turns > 1000 * ROUNDS * ranks)
            cr_assert_fail("seed %llu on %u ranks: a round does not end", (unsigned long long)society->seed, ranks);
        const uint32_t rank = (uint32_t)draw(society, ranks);
        if (society->members[rank].relay.round < ROUNDS) {
            take_turn(society, rank);
            finished += society->members[rank].relay.round == ROUNDS;
        }
    }
    for (uint32_t rank = 0; rank < ranks; rank++)
        relay_free(&society->members[rank].relay);
    switchboard_free(society->board);
    chains_free(&society->chains);
    free(society->members);
    free(society->sent);
    free(society->received);
    free(society->in_flight);
}

Test(rounds, all_get_the_exact_total_and_every_batch_in_order) {
    struct society society = {0};
    for (society.ranks = 2; society.ranks <= 40; society.ranks++)
        for (uint32_t row_length = 2; row_length <= society.ranks; row_length++, society.seed++)
            if (society.ranks % row_length == 0)
                hold_rounds(&society, row_length);
    cr_expect(society.overtaken > 1000);
}

Test(rounds, a_rank_sends_few_parcels_and_few_leave_its_node) {
    cr_expect_eq(butterfly_plan(77, 10000, 10000).stage_count, 14);
    const struct butterfly on_nodes_of_48 = butterfly_plan(77, 4 * 48, 48);
    size_t to_other_nodes = 0;
    for (uint32_t stage = 0; stage < on_nodes_of_48.stage_count; stage++)
        to_other_nodes += on_nodes_of_48.stages[stage].neighbour / 48 != 77 / 48;
    cr_expect(on_nodes_of_48.stage_count == 6 + 2 && to_other_nodes == 2);
}
