/* The transitions of a grid whose cells move in step, through their type's `lockstep`: see warpdevs/lattice.h.
 *
 * Which cells are imminent, and which will fire again, is as good as random. So the loop branches on neither, and
 * leaves every unusual mover to the general one in moves.h. */
#pragma once

#include <stdint.h>

struct behaviour;
struct lp;

/* Follows a latched transition of an atomic with this behaviour. Moves the next movers of the open round for as long as
 * they are like it, which may be none. On several ranks it stops before `end_order`. */
void lockstep_move(struct lp *lp, const struct behaviour *behaviour, uint64_t end_order);
