/* Criers call out to all listeners with no delay. What they call, and when, depends on all that they have heard, so a
 * late rumour cancels a whole broadcast. */
#pragma once

#include <warpdevs.h>

extern const wd_model criers_model;
