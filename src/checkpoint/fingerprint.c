/* Stored checkpoints hold these subjects and hashes, so neither may change. New subjects may be added. */
#include "checkpoint/fingerprint.h"

#include "base/hash.h"
#include "base/table.h"
#include "checkpoint/migration.h"
#include "model/couplings.h"

#include <inttypes.h>
#include <sys/stat.h>

#define VERSION_SUBJECT "the version of "
#define LAYOUT_SUBJECT "the size of an atomic's state"

static void begin(bytes *fingerprint, const char *subject, const char *name) {
    bytes_printf(fingerprint, "%s%s%c", subject, name, '\0');
}

static void end(bytes *fingerprint) {
    bytes_append_char(fingerprint, '\0');
}

static void add_hash(bytes *fingerprint, const char *subject, uint64_t hash) {
    begin(fingerprint, subject, "");
    bytes_printf(fingerprint, "#%016" PRIx64, hash);
    end(fingerprint);
}

/* Of the contents, so that the file may move. 0 if the text names no file. */
static uint64_t hash_if_file(const char *text) {
    struct stat status;
    if (!text || stat(text, &status) != 0 || !S_ISREG(status.st_mode))
        return 0;
    struct hash_stream *stream = hash_stream_new();
    hash_stream_add_file(stream, text, UINT64_MAX, NULL);
    const uint64_t hash = hash_stream_value(stream);
    free(stream);
    return hash;
}

static void add_parameter(const struct model *model, const wd_field *field, bytes *fingerprint) {
    const void *value = (const char *)model->parameters + field->offset;
    const char *text = field->kind == WD_TEXT ? *(const char *const *)value : NULL;
    const uint64_t contents = hash_if_file(text);
    begin(fingerprint, contents ? "the file of parameter " : "parameter ", field->name);
    if (contents)
        bytes_printf(fingerprint, "#%016" PRIx64, contents);
    else if (field->kind == WD_INTEGER)
        bytes_append_integer(fingerprint, *(const int64_t *)value);
    else if (field->kind == WD_REAL)
        bytes_append_real(fingerprint, *(const double *)value);
    else if (field->kind == WD_TIME && *(const wd_time *)value != WD_NEVER)
        ticks_print(&model->scale, *(const wd_time *)value, fingerprint);
    else
        bytes_append_text(fingerprint, field->kind == WD_CHOICE ? field->choices[*(const int *)value]
                                       : text                   ? text
                                                                : "none");
    end(fingerprint);
}

static uint64_t mix_ports(uint64_t hash, const struct interface *interface) {
    for (uint32_t i = 0; i < interface->inputs.count; i++)
        hash = hash_mix_text(hash, interface->inputs.items[i].name);
    for (uint32_t i = 0; i < interface->outputs.count; i++)
        hash = hash_mix_text(~hash, interface->outputs.items[i].name);
    return hash;
}

static uint64_t mix_endpoint(uint64_t hash, const struct endpoint *end) {
    hash = hash_mix(hash, (uint64_t)end->component << 32 | end->port);
    hash = hash_mix(hash, (uint64_t)end->element.rule << 32 | (uint32_t)end->element.value);
    return hash_mix(hash, (uint64_t)end->slot.rule << 32 | (uint32_t)end->slot.value);
}

static uint64_t hash_coupling(const wd_coupled *coupled, const struct coupling *coupling) {
    uint64_t hash = mix_endpoint(1, &coupling->from);
    if (!coupling->wiring)
        return hash_mix(mix_endpoint(hash, &coupling->to), (uint64_t)coupling->delay);
    const uint32_t from = coupling->from.component;
    struct coupling wire;
    double traffic = 0;
    bytes problem = {0};
    for (uint32_t element = 0; element < (from == OWN ? 1 : coupled->components.items[from].elements); element++)
        for (uint32_t number = 0; wiring_wire(coupled, coupling, element, number, &wire, &traffic, &problem); number++)
            hash = hash_mix(mix_endpoint(hash + element, &wire.to), (uint64_t)wire.delay);
    bytes_free(&problem);
    return hash;
}

static uint64_t hash_structure(const struct model *model) {
    struct table known = {0};
    uint64_t hash = 0;
    for (size_t type = 0; type < model->hierarchy.count; type++) {
        const wd_coupled *coupled = model->hierarchy.items[type];
        hash = mix_ports(coupled->select != NULL, &coupled->interface);
        for (size_t i = 0; i < coupled->components.count; i++) {
            const struct component *component = &coupled->components.items[coupled->select_order[i]];
            hash = hash_mix(hash_mix_text(hash, component->name), component->elements);
            hash = component->coupled
                       ? hash_mix(hash, table_get(&known, (struct table_key){(uintptr_t)component->coupled}))
                       : mix_ports(hash_mix_text(hash, component->kind->type->name), component->kind->interface);
        }
        for (size_t i = 0; i < coupled->couplings.count; i++)
            hash += hash_coupling(coupled, &coupled->couplings.items[i]);
        table_put(&known, (struct table_key){(uintptr_t)coupled}, hash | 1);
    }
    table_free(&known);
    return hash;
}

/* As the checkpoint must have them, if it can be migrated. */
static uint64_t hash_layouts(const struct model *model, const wd_migration *const *migrations) {
    uint64_t hash = 0;
    for (size_t i = 0; i < model->kinds.count; i++) {
        const wd_atomic *type = model->kinds.items[i]->type;
        const wd_migration *migration = migrations ? migrations[i] : NULL;
        hash += hash_mix(hash_mix_text(migration ? migration->replies : type->replies, type->name),
                         migration ? migration->state_size : type->state_size);
    }
    return hash;
}

static void add_versions(const struct model *model, bytes *fingerprint) {
    struct table listed = {0};
    for (size_t i = 0; i < model->kinds.count; i++) {
        const wd_atomic *type = model->kinds.items[i]->type;
        const struct table_key key = {hash_mix_text(1, type->name) | 1};
        if (type->version == 0 || table_get(&listed, key))
            continue;
        table_put(&listed, key, 1);
        begin(fingerprint, VERSION_SUBJECT, type->name ? type->name : "");
        bytes_append_integer(fingerprint, type->version);
        end(fingerprint);
    }
    table_free(&listed);
}

void fingerprint_take(const struct model *model, const char *path, bytes *fingerprint) {
    begin(fingerprint, "the model", "");
    bytes_append_text(fingerprint, path ? "a model file" : model->definition->name);
    end(fingerprint);
    add_hash(fingerprint, "the model file", hash_if_file(path));
    begin(fingerprint, "the seed", "");
    bytes_printf(fingerprint, "%" PRIu64, model->seed);
    end(fingerprint);
    begin(fingerprint, "the tick", "");
    ticks_print(&model->scale, 1, fingerprint);
    end(fingerprint);
    for (const wd_field *field = model->definition->parameters; field && field->name; field++)
        add_parameter(model, field, fingerprint);
    uint64_t inputs = 0;
    for (size_t i = 0; path && i < model->texts.count; i++)
        inputs += hash_if_file(model->texts.items[i]);
    add_hash(fingerprint, "a file that the model file names", inputs);
    add_hash(fingerprint, "the model's structure", hash_structure(model));
    add_hash(fingerprint, LAYOUT_SUBJECT, hash_layouts(model, NULL));
    add_versions(model, fingerprint);
}

static const char *after(const char *text) {
    return text + strlen(text) + 1;
}

static const char *value_of(const bytes *fingerprint, const char *subject) {
    for (const char *pair = fingerprint->items; pair < fingerprint->items + fingerprint->count;
         pair = after(after(pair)))
        if (strcmp(pair, subject) == 0)
            return after(pair);
    return NULL;
}

bool fingerprint_matches(const bytes *stored, const bytes *current, bytes *problem) {
    for (const char *pair = stored->items; pair < stored->items + stored->count; pair = after(after(pair))) {
        const char *was = after(pair);
        const char *is = value_of(current, pair);
        const bool may_migrate =
            strcmp(pair, LAYOUT_SUBJECT) == 0 || strncmp(pair, VERSION_SUBJECT, strlen(VERSION_SUBJECT)) == 0;
        if (may_migrate || (is && strcmp(was, is) == 0))
            continue;
        if (!is || was[0] == '#')
            bytes_printf(problem, "%s is not what it was", pair);
        else
            bytes_printf(problem, "%s was %s, and is now %s", pair, was, is);
        return false;
    }
    return true;
}

bool fingerprint_find_migrations(const bytes *stored, const struct model *model, const wd_migration **migrations,
                                 bytes *problem) {
    bytes subject = {0};
    for (size_t i = 0; i < model->kinds.count && problem->count == 0; i++) {
        const wd_atomic *type = model->kinds.items[i]->type;
        subject.count = 0;
        bytes_printf(&subject, VERSION_SUBJECT "%s", type->name ? type->name : "");
        const char *value = value_of(stored, subject.items);
        const uint32_t version = value ? (uint32_t)strtoul(value, NULL, 10) : 0;
        migrations[i] = version == type->version ? NULL : migration_from(type, version);
        if (version != type->version && !migrations[i])
            bytes_printf(problem, "%s was %u, and is now %u, with no migration from it", subject.items, version,
                         type->version);
    }
    bytes_free(&subject);
    const char *layouts = value_of(stored, LAYOUT_SUBJECT);
    if (problem->count == 0 && (!layouts || strtoull(layouts + 1, NULL, 16) != hash_layouts(model, migrations)))
        bytes_append_text(problem, LAYOUT_SUBJECT " is not what it was, nor what a migration declares");
    return problem->count == 0;
}
