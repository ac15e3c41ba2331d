#include "sweep/file_hashes.h"

#include "base/hash.h"
#include "check/program_image.h"
#include "model/input_cache.h"

#include <inttypes.h>

/* A table holds no zero, so hashes are made odd. */
enum { NO_FILE = 2 };

static struct table_key key_of(const char *path) {
    return table_name_key(0, path, strlen(path));
}

static uint64_t hash_contents(const char *path) {
    struct hash_stream *stream = hash_stream_new();
    hash_stream_add_file(stream, path, UINT64_MAX, NULL);
    const uint64_t hash = hash_stream_value(stream);
    free(stream);
    return hash;
}

static uint64_t hash_of(struct file_hashes *hashes, const char *path) {
    uint64_t hash = table_get(&hashes->known, key_of(path));
    if (hash == 0) {
        hash = is_lasting_file(path) ? hash_contents(path) | 1 : NO_FILE;
        table_put(&hashes->known, key_of(path), hash);
    }
    return hash;
}

void file_hashes_adopt(struct file_hashes *hashes, const struct model *model) {
    for (size_t i = 0; i < model->inputs.count; i++)
        table_put(&hashes->known, key_of(model->inputs.items[i].path), model->inputs.items[i].hash | 1);
}

static void list_file(struct file_hashes *hashes, const char *subject, const char *path, struct table *listed,
                      bytes *pairs) {
    const uint64_t hash = hash_of(hashes, path);
    if (hash == NO_FILE || table_get(listed, key_of(path)))
        return;
    table_put(listed, key_of(path), 1);
    char digits[2 * sizeof hash + 1];
    (void)snprintf(digits, sizeof digits, "%" PRIx64, hash);
    pairs_add(pairs, subject, path, digits);
}

void file_hashes_list(struct file_hashes *hashes, const struct model *model, bytes *pairs) {
    struct table listed = {0};
    file_hashes_adopt(hashes, model);
    for (size_t i = 0; i < model->inputs.count; i++)
        list_file(hashes, FILE_SUBJECT, model->inputs.items[i].path, &listed, pairs);
    for (size_t i = 0; i < model->texts.count; i++)
        if (!model_find_output(model, model->texts.items[i]))
            list_file(hashes, NAMED_SUBJECT, model->texts.items[i], &listed, pairs);
    table_free(&listed);
}

static uint64_t listed_hash(const char *pair) {
    return strtoull(pair_value(pair), NULL, 16);
}

bool file_hashes_match(struct file_hashes *hashes, const struct slip *outcome) {
    const bytes pairs = slip_pairs(outcome);
    FOR_EACH_PAIR(pair, &pairs) {
        const char *path = pair_name(pair, FILE_SUBJECT);
        if (!path)
            path = pair_name(pair, NAMED_SUBJECT);
        if (path && hash_of(hashes, path) != listed_hash(pair))
            return false;
    }
    return true;
}

const char *file_hashes_find_change(struct file_hashes *hashes, const struct slip *outcome) {
    const bytes pairs = slip_pairs(outcome);
    FOR_EACH_PAIR(pair, &pairs) {
        const char *path = pair_name(pair, FILE_SUBJECT);
        if (!path)
            continue;
        const uint64_t known = table_get(&hashes->known, key_of(path));
        if (known == 0 || known == NO_FILE)
            table_put(&hashes->known, key_of(path), listed_hash(pair));
        else if (known != listed_hash(pair))
            return path;
    }
    return NULL;
}

void file_hashes_free(struct file_hashes *hashes) {
    table_free(&hashes->known);
}

uint64_t hash_program(const struct model *model) {
    variable_areas areas = find_variable_areas(model);
    uint64_t hash = 0;
    for (size_t i = 0; i < areas.count; i++)
        if (i == 0 || strcmp(areas.items[i].file, areas.items[i - 1].file) != 0)
            hash = hash_mix(hash, hash_contents(areas.items[i].file));
    free(areas.items);
    return hash;
}
