/* Writes the FOM module for a model: the classes of its ports that the user's own modules do not have, in the XML of
 * IEEE 1516.2-2010. */
#pragma once

#include "federation/mapping.h"

/* False, with a `problem`, if the classes cannot be written: a name is not allowed, or two ports differ about a class.
 */
bool fom_check(const struct mapping *mapping, bytes *problem);
/* A federation's switches stand in one of the modules that it is created with, and others must not contradict them. */
void fom_print(const struct mapping *mapping, const char *name, bool with_switches, bytes *text);
