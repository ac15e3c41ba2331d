/* What can be asked of the type of a port. Any type may be NULL, for a port that has none. */
#pragma once

#include "model/model.h"

/* Whether their messages mean the same. The names of the ports do not count. */
bool port_types_agree(const wd_port_type *a, const wd_port_type *b);
/* The most bytes that a message may have. */
size_t port_type_size_limit(const wd_port_type *type);
/* For a message from outside the model. False if it does not fit the type, with the reason added to `problem`. */
bool port_type_admits(const wd_port_type *type, const struct tick_scale *scale, const void *data, size_t size,
                      bytes *problem);
