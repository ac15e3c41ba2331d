/* Flows send at the line rate, and only pauses and the parameter `window` hold them back. */
#include "network/rdma/rate_control.h"

const struct rate_control none_rate_control = {.about.name = "none"};
