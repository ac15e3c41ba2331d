#include "network/routes/path_choice.h"
#include "network/routes/spray.h"

static uint32_t choose_by_flow(const struct junction *junction) {
    return scaled((uint32_t)junction->hash, junction->count);
}

static uint32_t choose_in_turn(const struct junction *junction) {
    return spray_choose(junction->hash, junction->count, junction->turn);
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
