/* A checkpoint knows how its run was started, so a resumed run needs only the options that are to differ. */
#pragma once

#include "checkpoint/manifest.h"
#include "model/input_cache.h"
#include "run/config.h"

/* On the first rank: writes down the options that the parameters and the fingerprint do not tell. */
void recipe_write(const struct job *job, const struct run_config *config, bytes *recipe);
/* For a checkpoint that is taken before the run has reached its `until`. */
void recipe_add_until(const struct model *model, bytes *recipe);

/* Holds the texts that it puts into the configs. Zero is empty. */
struct resumption {
    struct manifest manifest;
    bytes paths; /* pairs: the inputs and outputs, as this run's working folder must name them */
    uint64_t build_seed;
    struct input_cache inputs; /* of a branch, whose trunk is built too */
};

/* Collective, and before the model is built. Fills in what the configs leave open from the checkpoint that they resume,
 * if any. False after a problem. */
bool resumption_complete(struct resumption *resumption, struct job *job, struct model_config *model,
                         struct run_config *config);
/* Collective, once the model is built. A branch cannot repeat what its checkpoint holds to test the program with, since
 * it may have another seed and other parameters. So this opens the trunk, the run that wrote the checkpoint, as it
 * would be resumed. Does nothing unless the model is a branch. False after a problem. */
bool resumption_check_trunk(struct job *job, const struct model_config *model, const struct run_config *config);
void resumption_free(struct resumption *resumption);
