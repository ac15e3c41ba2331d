/* Only the numbers beyond `next` have their bits set, so a set with no gap is all zeros. */
#include "network/rdma/packet_set.h"

static uint32_t word_of(const struct packet_set *set, uint32_t number) {
    return number / SET_WORD_BITS - set->next / SET_WORD_BITS;
}

static uint64_t bit_of(uint32_t number) {
    return UINT64_C(1) << number % SET_WORD_BITS;
}

bool packet_set_has(wd_context *ctx, const struct packet_set *set, uint32_t number) {
    if (number < set->next)
        return true;
    const uint32_t word = word_of(set, number);
    if (word < SET_NEAR_WORDS)
        return set->near[word] & bit_of(number);
    return word - SET_NEAR_WORDS < set->far.count &&
           *(const uint64_t *)wd_fifo_at(ctx, &set->far, word - SET_NEAR_WORDS) & bit_of(number);
}

static uint64_t *edit_word(wd_context *ctx, struct packet_set *set, uint32_t word) {
    if (word < SET_NEAR_WORDS)
        return &set->near[word];
    while (set->far.count <= word - SET_NEAR_WORDS)
        wd_fifo_push(ctx, &set->far, &(uint64_t){0}, sizeof(uint64_t));
    return wd_fifo_edit(ctx, &set->far, word - SET_NEAR_WORDS);
}

static void drop_first_word(wd_context *ctx, struct packet_set *set) {
    for (size_t word = 1; word < SET_NEAR_WORDS; word++)
        set->near[word - 1] = set->near[word];
    set->near[SET_NEAR_WORDS - 1] = 0;
    if (set->far.count == 0)
        return;
    set->near[SET_NEAR_WORDS - 1] = *(const uint64_t *)wd_fifo_at(ctx, &set->far, 0);
    wd_fifo_pop(ctx, &set->far);
    if (set->far.count == 0)
        wd_fifo_clear(ctx, &set->far);
}

bool packet_set_add_out_of_order(wd_context *ctx, struct packet_set *set, uint32_t number) {
    if (packet_set_has(ctx, set, number))
        return false;
    *edit_word(ctx, set, word_of(set, number)) |= bit_of(number);
    set->count++;
    while (set->near[0] & bit_of(set->next)) {
        set->near[0] &= ~bit_of(set->next);
        if (++set->next % SET_WORD_BITS == 0)
            drop_first_word(ctx, set);
    }
    return true;
}
