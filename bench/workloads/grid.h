/* A square grid, numbered row by row, whose edges wrap around. */
#pragma once

#include <warpdevs.h>

enum direction { NORTH, EAST, SOUTH, WEST, DIRECTIONS };

/* A wd_wiring with a wire in each direction. `side` points to the grid's side, as an int64_t. */
bool grid_wiring(const void *side, uint32_t square, uint32_t direction, wd_wire *wire);
