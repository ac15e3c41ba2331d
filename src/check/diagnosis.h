/* Finds where two engines disagree, and explains why. */
#pragma once

#include "runtime/effect.h"

/* The model's own bytes in a state or a message. Other effects have none. */
struct payload {
    const char *data;
    size_t size;
    const char *name; /* as in "its state" */
};

struct payload payload_of(const struct effect *effect);

/* Either effect is NULL if its engine has ended. */
bool are_identical(const struct effect *reference, const struct effect *kernel);
/* Also lets states and messages differ in bytes that may be a struct's padding. If those are a member after all, that
 * shows as soon as the model does anything with it. */
bool are_alike(const struct effect *reference, const struct effect *kernel);

/* `row` is the last row of the trace that both gave. */
void explain_difference(const struct model *model, const struct effect *reference, const struct effect *kernel,
                        const bytes *row, bytes *text);
/* For effects that are alike but not identical: says where the bytes are that the model did not set. */
void explain_padding(const struct model *model, const struct effect *reference, const struct effect *kernel,
                     bytes *text);
