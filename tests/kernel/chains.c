/* Orders compare as the lists that they stand for, whether those fit in a word or not. */
#include "base/hash.h"
#include "time/stamp.h"

#include <criterion/criterion.h>

enum { CHAINS = 150, LONGEST = 40 };

struct spelt {
    uint64_t order;
    size_t length;
    uint32_t places[LONGEST];
};

/* The stamp rule, on a plain list. */
static struct spelt wake(struct chains *chains, struct spelt cause, uint32_t place) {
    cause.order = chains_wake(chains, 0, cause.order, place);
    while (cause.length > 0 && cause.places[cause.length - 1] < place)
        cause.length--;
    cause.places[cause.length++] = place;
    return cause;
}

static int compare_lists(const struct spelt *a, const struct spelt *b) {
    for (size_t i = 0; i < MIN(a->length, b->length); i++)
        if (a->places[i] != b->places[i])
            return COMPARE(a->places[i], b->places[i]);
    return COMPARE(a->length, b->length);
}

static void compare_all(uint64_t seed, uint32_t least_place) {
    struct chains chains;
    struct spelt all[CHAINS] = {{0}};
    chains_init(&chains);
    for (size_t i = 1; i < CHAINS; i++) {
        const uint64_t luck = hash_mix(seed, i);
        const struct spelt *cause = &all[i - 1 - luck % MIN(i, 4)];
        const uint32_t place = least_place + (luck / 4 % 2 ? 3 : (uint32_t)(luck / 8 % 5));
        all[i] = wake(&chains, cause->length < LONGEST ? *cause : all[0], place);
        bool is_right = chains_length(&chains, all[i].order) == all[i].length &&
                        chains_order_of(&chains, chains_node_of(&chains, 0, all[i].order)) == all[i].order;
        for (size_t j = 1; j < i; j++)
            is_right &= order_compare(&chains, all[i].order, all[j].order) == compare_lists(&all[i], &all[j]);
        if (!is_right)
            cr_assert_fail("seed %d, chain %zu", (int)seed, i);
    }
    chains_free(&chains);
}

Test(chains, orders_are_lexicographic) {
    for (uint64_t seed = 0; seed < 200; seed++)
        compare_all(seed, 0);
}

Test(chains, also_where_repeats_outgrow_the_word) {
    for (uint64_t seed = 0; seed < 200; seed++)
        compare_all(seed, (uint32_t)ORDER_LONG - 8);
}
