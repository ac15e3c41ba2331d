/* The BGP model, for a program that links the library of models. See docs/bgp.md. */
#pragma once

#include <warpdevs.h>

#pragma GCC visibility push(default)
extern const wd_model bgp_model;
#pragma GCC visibility pop
