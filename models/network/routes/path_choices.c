#include "network/routes/bits.h"
#include "network/routes/path_choice.h"

static uint32_t choose_by_flow(const struct junction *junction) {
    return scaled((uint32_t)junction->hash, junction->count);
}

/* The packet's turn is read as a number with a digit for each junction, so that a flow takes each of its paths once
 * before it takes any again. The higher digits shift the lowest at random, or flows could stay in step. The choice then
 * becomes the highest digit, so that a long path does not run out of them. */
static uint32_t choose_in_turn(const struct junction *junction) {
    const uint32_t count = junction->count;
    const uint32_t higher = *junction->turn / count;
    uint32_t choice = *junction->turn % count + scaled((uint32_t)scramble(junction->hash + higher), count);
    if (choice >= count)
        choice -= count;
    *junction->turn = (uint16_t)(higher + (choice << 16) / count);
    return choice;
}

/* Among equals, it sprays. */
static uint32_t choose_least_backlog(const struct junction *junction) {
    uint32_t choice = choose_in_turn(junction);
    uint32_t best = choice;
    wd_time least = WD_NEVER;
    for (uint32_t tried = 0; tried < junction->count && least > 0; tried++) {
        const wd_time backlog = junction_backlog(junction, choice);
        if (backlog < least) {
            least = backlog;
            best = choice;
        }
        if (++choice == junction->count)
            choice = 0;
    }
    return best;
}

static const struct path_choice ecmp = {.about.name = "ecmp", .choose = choose_by_flow};
static const struct path_choice spray = {.about.name = "spray", .choose = choose_in_turn};
static const struct path_choice adaptive = {.about.name = "adaptive", .choose = choose_least_backlog};

const struct algorithm *const builtin_path_choices[] = {&ecmp.about, &spray.about, &adaptive.about, NULL};
