/* Which texts can serve as names in a federation. */
#pragma once

#include <stdbool.h>

/* An RTI and a FOM take no other text. */
bool is_utf8(const char *text);
/* Whether a FOM allows it as the name of a class, a parameter or the like. */
bool is_hla_name(const char *name);
/* NULL, or the end of a sentence that starts with the name and says why no federate can have it. */
const char *federate_name_problem(const char *name);
