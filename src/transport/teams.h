/* For work that is dealt out: teams of ranks that each do a part by themselves, and letters between single ranks. */
#pragma once

#include "transport/world.h"

/* Collective. The world of the ranks that give the same `team`, in their present order. Leave it before this one. */
struct world world_split(const struct world *world, uint32_t team);

/* It may block until the other rank looks for letters. */
void world_send_letter(const struct world *world, uint32_t to, const bytes *letter);
/* Replaces `letter` by one from any rank. False at once if none has come. */
bool world_take_letter(const struct world *world, uint32_t *from, bytes *letter);
