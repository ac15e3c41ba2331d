/* A set of atomics that the user has chosen by their paths: a bit for each place. */
#pragma once

#include "model/model.h"

static inline size_t place_set_words(const struct model *model) {
    return model->root->atomics / 64 + 1;
}

static inline bool place_set_has(const uint64_t *set, uint32_t place) {
    return set[place / 64] >> place % 64 & 1;
}

/* Adds the atomics at or below the paths that match. Returns whether there are any. */
bool place_set_choose(uint64_t *set, const struct model *model, const char *pattern, size_t length);
