/* The textbook's tree of processors: a coordinator for each coupled instance and a simulator for each atomic. */
#pragma once

#include "model/model.h"

struct processor {
    struct processor *parent;
    uint32_t component, element; /* what it is in its parent */
    uint32_t rank;               /* among its siblings, in Select order */
    uint32_t first_place;

    /* A coordinator's part. */
    const wd_coupled *coupled;
    struct processor *children; /* by their numbers for a Select function */
    uint32_t *ranked;           /* those numbers, in Select order */
    /* Its children's next times by rank, from position `leaves` on. Each earlier position i holds the lesser of
     * positions 2i and 2i + 1, so that a child's news does not cost a poll of a million siblings. */
    wd_time *times;
    uint32_t leaves;

    struct processor *unit; /* the outermost coordinator with a Select function around it, or else a simulator itself */
    size_t chain;           /* of a unit's next firing: see reference.c */
};

struct hierarchy {
    struct processor *root;
    struct processor **simulators; /* by place */
    VECTOR(uint32_t) imminent;
    struct pool memory;
};

/* Every atomic starts passive. */
void hierarchy_init(struct hierarchy *hierarchy, const struct model *model);
void hierarchy_free(struct hierarchy *hierarchy);

/* Tells a simulator's coordinator when it fires next, which tells its own, and so on up. */
void simulator_schedule(const struct processor *simulator, wd_time next);
wd_time processor_next(const struct processor *processor);
/* The number of the child that the coordinator's Select picks. A faulty function may return any number. */
uint32_t coordinator_select(struct hierarchy *hierarchy, const struct processor *coordinator);
