#pragma once

#include "cli/command.h"

/* Every place's rank, by the method of --partition; NULL on a single rank. Collective. False after a problem. */
bool place_atomics(struct invocation *invocation, const char *method, uint32_t **owners);
