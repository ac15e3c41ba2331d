/* Couriers on a random graph whose couplings all have delays, so that the kernel can take strides. By the seed, they
 * also fire in zero time, keep fast timers, crowd one tick, write, have large states, and fail. */
#pragma once

#include <warpdevs.h>

extern const wd_model couriers_model;
