#include "kernel/blame.h"

#include "base/hash.h"
#include "base/memory.h"

static uint64_t key_of(const struct culprit *culprit) {
    return (uint64_t)culprit->sender << 32 | culprit->receiver;
}

static void charge(struct culprit_table *table, struct culprit culprit) {
    struct suspect *set = table->sets[hash_mix(0, key_of(&culprit)) % BLAME_SETS];
    struct suspect *least = set;
    for (struct suspect *suspect = set; suspect < set + BLAME_WAYS; suspect++) {
        if (key_of(&suspect->culprit) == key_of(&culprit)) {
            suspect->culprit.undone += culprit.undone;
            suspect->score += culprit.undone;
            return;
        }
        least = suspect->score < least->score ? suspect : least;
    }
    *least = (struct suspect){culprit, least->score + culprit.undone};
}

void blame_add(struct blame *blame, struct culprit culprit) {
    blame->undone += culprit.undone;
    charge(&blame->couplings, culprit);
    culprit.receiver = ANY_RECEIVER;
    charge(&blame->atomics, culprit);
}

size_t culprits_list(const struct culprit_table *table, struct culprit *list) {
    size_t count = 0;
    for (size_t set = 0; set < BLAME_SETS; set++)
        for (size_t way = 0; way < BLAME_WAYS; way++)
            if (table->sets[set][way].culprit.undone > 0)
                list[count++] = table->sets[set][way].culprit;
    return count;
}

static int compare_keys(const void *a, const void *b) {
    return COMPARE(key_of(a), key_of(b));
}

static int compare_harm(const void *left, const void *right) {
    const struct culprit *a = left;
    const struct culprit *b = right;
    return a->undone != b->undone ? COMPARE(b->undone, a->undone) : compare_keys(a, b);
}

size_t culprits_rank(struct culprit *list, size_t count) {
    sort_items(list, count, sizeof *list, compare_keys);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        if (distinct > 0 && key_of(&list[distinct - 1]) == key_of(&list[i]))
            list[distinct - 1].undone += list[i].undone;
        else
            list[distinct++] = list[i];
    }
    sort_items(list, distinct, sizeof *list, compare_harm);
    return distinct;
}
