#include "kernel/moves.h"

static NEVER_INLINE void move_evenly_alone(struct lp *lp, size_t most) {
    move(lp, MODE_SEQUENTIAL, true, true, most, 0);
}

static NEVER_INLINE void move_evenly_for_good(struct lp *lp, size_t most, uint64_t last_sent_byte) {
    move(lp, MODE_FINAL, true, true, most, last_sent_byte);
}

static NEVER_INLINE void move_unevenly(struct lp *lp, size_t most, uint64_t last_sent_byte) {
    if (lp->execution.slice.mode == MODE_SEQUENTIAL)
        move(lp, MODE_SEQUENTIAL, false, true, most, 0);
    else if (lp->execution.slice.mode == MODE_FINAL)
        move(lp, MODE_FINAL, false, true, most, last_sent_byte);
    else
        move(lp, MODE_BORDER, false, true, most, last_sent_byte);
}

/* If the round's letters have left the cache, its movers go in batches, whose letters are fetched together. */
void moves_make_many(struct lp *lp, enum mode mode, uint64_t last_sent_byte) {
    struct bags *bags = &lp->bags;
    const size_t cached = lp_many(lp, LETTERS_THAT_STAY_IN_CACHE);
    const bool fetches = bags->letters.count > cached;
    const size_t most = fetches ? BAGS_FETCHED_TOGETHER : SIZE_MAX;
    size_t first = 0;
    do {
        first = bags->next_mover;
        if (fetches)
            bags_fetch_letters(bags, cached / 4);
        if (mode == MODE_BORDER || bags->spacing.size == 0)
            move_unevenly(lp, most, last_sent_byte);
        else if (mode == MODE_SEQUENTIAL)
            move_evenly_alone(lp, most);
        else
            move_evenly_for_good(lp, most, last_sent_byte);
    } while (bags->next_mover - first >= most && bags_movers_left(bags) > 0);
}
