/* How the states that earlier releases stored in checkpoints become today's. */
#pragma once

#include <warpdevs.h>

extern const wd_migration host_from_0, lone_sender_from_0;
