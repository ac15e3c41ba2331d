#include "network/routes/path_choice.h"

/* Scales 32 random bits to a number below `count`, which is quicker than a remainder. */
static uint32_t scaled(uint32_t bits, uint32_t count) {
    return (uint32_t)((uint64_t)bits * count >> 32);
}

static uint32_t choose_by_flow(const struct junction *junction) {
    return scaled((uint32_t)junction->hash, junction->count);
}

/* The packet's turn is read as a number with a digit for each junction, so that a flow takes each of its paths once
 * before it takes any again. The higher digits shift the lower ones at random, or flows could stay in step. */
static uint32_t choose_in_turn(const struct junction *junction) {
    const uint32_t digit = *junction->turn % junction->count;
    *junction->turn = (uint16_t)(*junction->turn / junction->count);
    uint64_t bits = (junction->hash + *junction->turn) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    const uint32_t choice = digit + scaled((uint32_t)(bits >> 32), junction->count);
    return choice < junction->count ? choice : choice - junction->count;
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
