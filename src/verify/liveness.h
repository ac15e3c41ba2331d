/* Finds the ways in which a model can go on for ever without progress. What is found in part of a graph is real. */
#pragma once

#include "verify/walk.h"

/* A state from which the watched output never comes, or with ties can be kept from ever coming, and a way on from it.
 * Without one, the output recurs with probability 1. */
bool find_trap(const struct graph *graph, struct walk *walk);
bool find_zero_time_cycle(const struct graph *graph, struct walk *walk);
