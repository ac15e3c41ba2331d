/* Transports between logical processes of one process. A parcel arrives only once its owner lets it through. */
#pragma once

#include "transport/transport.h"

struct switchboard;

struct switchboard *switchboard_new(uint32_t ranks, uint32_t row_length, size_t batch_size);
void switchboard_free(struct switchboard *board);
struct transport *switchboard_transport(struct switchboard *board, uint32_t rank);
/* Lets the oldest parcels of one channel through, up to `count`. */
void switchboard_release(struct switchboard *board, uint32_t from, uint32_t to, size_t count);
