/* What every algorithm that a parameter chooses begins with, be it built in or a user's. */
#pragma once

#include <warpdevs.h>

struct algorithm {
    const char *name;
    /* Optional. They join the model's own parameters, so each name should start with the algorithm's. */
    const wd_field *parameters;
    size_t parameters_size;
    /* Optional: other defaults for the model's parameters while this is chosen, as in WD_NAMES("window=scaled"). */
    const char *const *defaults;
};

/* The value of a parameter that chooses an algorithm. */
struct chosen {
    int position; /* among the parameter's choices */
    const struct algorithm *algorithm;
    const void *parameters; /* the algorithm's own */
};

/* The choices of a parameter that is off or on. */
#define OFF_OR_ON WD_NAMES("off", "on")

/* Like WD_FIELD, for a parameter that is not named as its member is. */
#define ALGORITHM_FIELD(name_, type, member, kind_)                                                                    \
    .name = (name_), .offset = offsetof(type, member) + WD_CHECK_KIND(((type *)0)->member, kind_), .kind = (kind_)
