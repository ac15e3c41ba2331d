/* Chooses a few atomics of each type, to stand for the rest when a program's behaviour is compared. */
#pragma once

#include "runtime/population.h"

enum { MOST_SAMPLED = 256 };

struct sample {
    struct atomic *atomics[MOST_SAMPLED];
    size_t count;
};

/* For each type, up to `each` atomics: the one with the latest transition in each of so many equal runs of the type's
 * atomics. They are likely to have something in their states. All types come once before any comes twice. */
void sample_choose(const struct population *population, size_t each, struct sample *sample);
