/* LetFlow (Vanini et al. 2017) as routing=flowlet: after a gap in its packets, a flow takes a new port at random. */
#include <network/extend.h>

struct parameters {
    wd_time flowlet_gap;
};

struct flowlet {
    wd_time ends;
    uint32_t choice;
};

static uint32_t choose(const struct junction *junction) {
    const struct parameters *parameters = junction->parameters;
    struct flowlet *flowlet = junction->state;
    /* A failure can leave fewer ports than there were. */
    if (junction->now >= flowlet->ends || flowlet->choice >= junction->count)
        flowlet->choice = (uint32_t)wd_random_below(junction->ctx, junction->count);
    flowlet->ends = junction->now + parameters->flowlet_gap;
    return flowlet->choice;
}

static const wd_field fields[] = {
    {WD_FIELD(struct parameters, flowlet_gap, WD_TIME), "5us", "a gap that ends a flowlet", .max = 60}, {0}};

static const struct path_choice flowlets = {
    .about = {"flowlet", fields, sizeof(struct parameters)},
    .choose = choose,
    .has_state = true,
};

int main(int argc, char **argv) {
    return network_main(argc, argv, &(struct network_extensions){.routing = PATH_CHOICES(&flowlets)});
}
