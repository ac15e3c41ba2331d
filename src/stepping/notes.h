/* What a stepper knows beyond its run, as pairs in a checkpoint's recipe. */
#pragma once

#include "stepping/stepper.h"

void stepper_write_notes(const struct stepper *stepper, bytes *pairs);
/* For a stepper with a new outbox. The checkpoint of a plain run has no notes. False if they make no sense. */
bool stepper_read_notes(struct stepper *stepper, const struct manifest *manifest);
