#include "workloads/workloads.h"

int main(int argc, char **argv) {
    return wd_main(argc, argv,
                   WD_MODELS(&gossip_model, &chain_model, &flood_model, &nested_model, &life_model, &ring_model,
                             &epidemic_model, &gates_model, &phones_model, &roads_model, &neurons_model,
                             &market_model));
}
