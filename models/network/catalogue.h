/* The model's table of parameters, put together from its own and from those of the algorithms that it offers. */
#pragma once

#include "network/extend.h"
#include "network/settings.h"

enum { MOST_PARAMETERS = 400, MOST_ALGORITHMS = 64, ALGORITHM_ROOM = 8192, CATALOGUE_PROBLEM_SIZE = 200 };
enum family { FAMILY_CC, FAMILY_TCP, FAMILY_ROUTING, FAMILY_DISCIPLINE, FAMILIES };

/* The values of all parameters. */
struct catalogued_settings {
    struct settings settings;
    _Alignas(max_align_t) char algorithms[ALGORITHM_ROOM];
};

/* The choices of one parameter. */
struct offer {
    size_t count;
    const char *names[MOST_ALGORITHMS + 1];
    const struct algorithm *algorithms[MOST_ALGORITHMS];
    size_t offsets[MOST_ALGORITHMS]; /* of their parameters, in a struct catalogued_settings */
};

struct catalogue {
    wd_field fields[MOST_PARAMETERS + 1]; /* first, so that a model's `parameters` lead to its catalogue */
    size_t field_count, room_used;
    struct offer offers[FAMILIES];
    char problem[CATALOGUE_PROBLEM_SIZE]; /* with an extension, for the build to refuse */
};

/* The catalogue starts as zeros. */
void catalogue_fill(struct catalogue *catalogue, const wd_field *own_fields, const struct network_extensions *added);
/* The algorithm at this position among the family's choices, with its parameters. Applies its defaults. */
struct chosen catalogue_choose(wd_builder *builder, const struct settings *settings, enum family family, int position);
/* Each is NAME=VALUE. The list may be NULL. `origin` starts a refusal. */
void apply_defaults(wd_builder *builder, const char *origin, const char *const *defaults);
