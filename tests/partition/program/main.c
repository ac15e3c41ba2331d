#include "partition/models.h"

int main(int argc, char **argv) {
    return wd_main(argc, argv, WD_MODELS(&torus_model, &ring_model, &affinity_model));
}
