/* All that a program needs to add its own algorithms to the `network` model. See docs/algorithms.md. */
#pragma once

#include "network/ports/discipline.h"
#include "network/rdma/rate_control.h"
#include "network/routes/path_choice.h"
#include "network/tcp/congestion.h"

/* The parameters that choose an algorithm, each with the struct whose `about` it takes. */
struct network_extensions {
    const struct algorithm *const *cc;         /* rate_control */
    const struct algorithm *const *tcp;        /* congestion_control */
    const struct algorithm *const *routing;    /* path_choice */
    const struct algorithm *const *discipline; /* queue_discipline */
};

#define ALGORITHMS(...) WD_LIST(const struct algorithm *, __VA_ARGS__)

#pragma GCC visibility push(default)

/* With only the built-in algorithms, for a program's own list of models. */
extern const wd_model network_model;

/* As wd_main, for the one model `network`, which has these besides its own. */
int network_main(int argc, char **argv, const struct network_extensions *extensions);

#pragma GCC visibility pop
