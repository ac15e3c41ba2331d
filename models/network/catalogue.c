#include "network/catalogue.h"

#include <stdio.h>

/* CMake lists the files of rate_controls/ in rate_controls.inc. */
#define CONTROL(name) extern const struct rate_control name##_rate_control;
#include "rate_controls.inc"
#undef CONTROL

#define CONTROL(name) &name##_rate_control.about,
static const struct algorithm *const builtin_rate_controls[] = {
#include "rate_controls.inc"
    NULL};
#undef CONTROL

static const char *const family_names[FAMILIES] = {"cc", "tcp", "routing", "discipline"};

static void note_problem(struct catalogue *catalogue, enum family family, const char *name, const char *problem,
                         const char *detail) {
    if (catalogue->problem[0] == '\0')
        (void)snprintf(catalogue->problem, sizeof catalogue->problem, "%s=%s: %s%s", family_names[family], name,
                       problem, detail);
}

static wd_field *find_field(struct catalogue *catalogue, const char *name) {
    for (size_t i = 0; i < catalogue->field_count; i++)
        if (strcmp(catalogue->fields[i].name, name) == 0)
            return &catalogue->fields[i];
    return NULL;
}

static void add_parameters(struct catalogue *catalogue, enum family family, const char *name,
                           const struct algorithm *algorithm, size_t offset) {
    for (const wd_field *field = algorithm->parameters; field && field->name; field++) {
        if (find_field(catalogue, field->name)) {
            note_problem(catalogue, family, name, "there is already a parameter ", field->name);
        } else if (field->offset >= algorithm->parameters_size) {
            note_problem(catalogue, family, name, "parameters_size leaves out ", field->name);
        } else if (catalogue->field_count == MOST_PARAMETERS) {
            note_problem(catalogue, family, name, "there is no room for the parameter ", field->name);
        } else {
            catalogue->fields[catalogue->field_count] = *field;
            catalogue->fields[catalogue->field_count++].offset += offset;
        }
    }
}

static bool is_offered(const struct offer *offer, const char *name) {
    for (size_t i = 0; i < offer->count; i++)
        if (strcmp(offer->names[i], name) == 0)
            return true;
    return false;
}

static void add_algorithm(struct catalogue *catalogue, enum family family, const char *name,
                          const struct algorithm *algorithm) {
    struct offer *offer = &catalogue->offers[family];
    const size_t size =
        (algorithm->parameters_size + sizeof(max_align_t) - 1) / sizeof(max_align_t) * sizeof(max_align_t);
    if (!name) {
        note_problem(catalogue, family, "?", "it has no name", "");
    } else if (is_offered(offer, name)) {
        note_problem(catalogue, family, name, "the name is taken", "");
    } else if (offer->count == MOST_ALGORITHMS || size > ALGORITHM_ROOM - catalogue->room_used) {
        note_problem(catalogue, family, name, "there is no room for it or its parameters", "");
    } else {
        const size_t offset = offsetof(struct catalogued_settings, algorithms) + catalogue->room_used;
        catalogue->room_used += size;
        offer->names[offer->count] = name;
        offer->algorithms[offer->count] = algorithm;
        offer->offsets[offer->count++] = offset;
        add_parameters(catalogue, family, name, algorithm, offset);
    }
}

static void add_named(struct catalogue *catalogue, enum family family, const struct algorithm *algorithm) {
    add_algorithm(catalogue, family, algorithm->name, algorithm);
}

static void add_all(struct catalogue *catalogue, enum family family, const struct algorithm *const *algorithms) {
    for (; *algorithms; algorithms++)
        add_named(catalogue, family, *algorithms);
}

void catalogue_fill(struct catalogue *catalogue, const wd_field *own_fields, const struct network_extensions *added) {
    for (const wd_field *field = own_fields; field->name; field++)
        catalogue->fields[catalogue->field_count++] = *field;
    for (enum family family = 0; family < FAMILIES; family++)
        find_field(catalogue, family_names[family])->choices = catalogue->offers[family].names;

    add_all(catalogue, FAMILY_CC, builtin_rate_controls);
    for (size_t i = 0; congestion_names[i]; i++)
        add_algorithm(catalogue, FAMILY_TCP, congestion_names[i], &congestion_controls[i]->about);
    add_all(catalogue, FAMILY_ROUTING, builtin_path_choices);
    add_all(catalogue, FAMILY_DISCIPLINE, builtin_disciplines);

    for (size_t i = 0; added->cc && added->cc[i]; i++)
        add_named(catalogue, FAMILY_CC, &added->cc[i]->about);
    for (size_t i = 0; added->tcp && added->tcp[i]; i++)
        add_named(catalogue, FAMILY_TCP, &added->tcp[i]->about);
    for (size_t i = 0; added->routing && added->routing[i]; i++)
        add_named(catalogue, FAMILY_ROUTING, &added->routing[i]->about);
    for (size_t i = 0; added->discipline && added->discipline[i]; i++)
        add_named(catalogue, FAMILY_DISCIPLINE, &added->discipline[i]->about);
}

void apply_defaults(wd_builder *builder, const char *origin, const char *const *defaults) {
    for (; defaults && *defaults; defaults++) {
        const char *equals = strchr(*defaults, '=');
        if (!equals)
            wd_refuse(builder, "%s: the default \"%s\" is not NAME=VALUE", origin, *defaults);
        wd_default(builder, wd_format(builder, "%.*s", (int)(equals - *defaults), *defaults), equals + 1, origin);
    }
}

struct chosen catalogue_choose(wd_builder *builder, const struct settings *settings, enum family family, int position) {
    const struct catalogue *catalogue = (const struct catalogue *)wd_model_being_built(builder)->parameters;
    if (catalogue->problem[0] != '\0')
        wd_refuse(builder, "network: %s", catalogue->problem);
    const struct offer *offer = &catalogue->offers[family];
    const struct algorithm *algorithm = offer->algorithms[position];
    apply_defaults(builder, wd_format(builder, "network: %s=%s", family_names[family], offer->names[position]),
                   algorithm->defaults);
    return (struct chosen){position, algorithm, (const char *)settings + offer->offsets[position]};
}
