/* Finds and loads the module that speaks to the user's RTI. Loading it only now keeps C++ and the RTI out of every
 * program that never federates. */
#pragma once

#include "base/bytes.h"
#include "federation/rti.h"

/* `path` is NULL for the one that was built with the library. NULL, with a `problem`, if there is none. */
const struct rti_services *rti_module_load(const char *path, bytes *problem);
