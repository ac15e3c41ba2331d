#include "grid.h"

bool grid_wiring(const void *side, uint32_t square, uint32_t direction, wd_wire *wire) {
    if (direction >= DIRECTIONS)
        return false;
    const uint32_t length = (uint32_t) * (const int64_t *)side;
    const uint32_t row = (square / length + length + (direction == SOUTH) - (direction == NORTH)) % length;
    const uint32_t column = (square % length + length + (direction == EAST) - (direction == WEST)) % length;
    wire->element = row * length + column;
    return true;
}
