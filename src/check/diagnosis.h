/* Explains why two engines disagree. */
#pragma once

#include "runtime/effect.h"
#include "runtime/population.h"

/* Either effect is NULL if its engine has ended. `row` is the last row of the trace that both gave. */
void explain_difference(const struct model *model, const struct effect *reference, const struct effect *kernel,
                        const bytes *row, bytes *text);
/* Looks in a state for the address of a static object, which both engines would agree on. `tries` bounds the search,
 * as in a long run some number would look like one. */
bool explain_static_pointer(const struct model *model, const struct effect *state, size_t *tries, bytes *text);
/* Makes the population's functions start on a clean stack, so that padding which they copy into state is the same in
 * both engines. */
void scrub_stack_before_functions(struct population *population);
