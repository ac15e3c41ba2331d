/* All that a program needs to add its own algorithms to the `network` model. See docs/extending.md. */
#pragma once

#include "network/ports/discipline.h"
#include "network/rdma/rate_control.h"
#include "network/routes/path_choice.h"
#include "network/tcp/congestion.h"

/* Further choices for the parameters of these names. Any may be left out. */
struct network_extensions {
    const struct rate_control *const *cc;
    const struct congestion_control *const *tcp;
    const struct path_choice *const *routing;
    const struct queue_discipline *const *discipline;
};

#define RATE_CONTROLS(...) WD_LIST(const struct rate_control *, __VA_ARGS__)
#define TCP_CONTROLS(...) WD_LIST(const struct congestion_control *, __VA_ARGS__)
#define PATH_CHOICES(...) WD_LIST(const struct path_choice *, __VA_ARGS__)
#define QUEUE_DISCIPLINES(...) WD_LIST(const struct queue_discipline *, __VA_ARGS__)

#pragma GCC visibility push(default)

/* With only the built-in algorithms, for a program's own list of models. */
extern const wd_model network_model;

/* As wd_main, for the one model `network`, which has these besides its own. */
int network_main(int argc, char **argv, const struct network_extensions *extensions);

#pragma GCC visibility pop
