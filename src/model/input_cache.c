#include "model/input_cache.h"

#include <sys/stat.h>

enum { MOST_UNUSED_BYTES = 64 << 20 };

static void free_entry(struct cached_input *entry) {
    bytes_free(&entry->data);
    bytes_free(&entry->inputs);
    bytes_free(&entry->notices);
}

static bool can_be_dropped(const struct input_cache *cache, const struct cached_input *entry) {
    return entry->last_build < cache->builds && !entry->is_from_pipe;
}

static void drop_unused(struct input_cache *cache) {
    table_free(&cache->positions);
    cache->positions = (struct table){0};
    size_t kept = 0;
    for (size_t i = 0; i < cache->entries.count; i++) {
        struct cached_input *entry = &cache->entries.items[i];
        if (can_be_dropped(cache, entry)) {
            free_entry(entry);
            continue;
        }
        cache->entries.items[kept++] = *entry;
        table_put(&cache->positions, entry->key, kept);
    }
    cache->entries.count = kept;
}

void input_cache_begin_build(struct input_cache *cache) {
    /* Entries count for more than their size, since each build walks over all of them. */
    enum { BYTES_FOR_AN_ENTRY = MOST_UNUSED_BYTES / 256 };
    size_t unused = 0;
    for (size_t i = 0; i < cache->entries.count; i++)
        if (can_be_dropped(cache, &cache->entries.items[i]))
            unused += BYTES_FOR_AN_ENTRY + cache->entries.items[i].data.count;
    if (unused > MOST_UNUSED_BYTES)
        drop_unused(cache);
    cache->builds++;
}

static struct cached_input *find(struct input_cache *cache, struct table_key key) {
    const uint64_t position = table_get(&cache->positions, key);
    return position ? &cache->entries.items[position - 1] : NULL;
}

const struct cached_input *input_cache_find(struct input_cache *cache, struct table_key key) {
    struct cached_input *entry = cache ? find(cache, key) : NULL;
    if (entry)
        entry->last_build = cache->builds;
    return entry;
}

struct cached_input *input_cache_add(struct input_cache *cache, struct table_key key) {
    struct cached_input *entry = find(cache, key);
    if (entry) {
        free_entry(entry);
    } else {
        entry = &VECTOR_PUSH(cache->entries);
        table_put(&cache->positions, key, cache->entries.count);
    }
    *entry = (struct cached_input){.key = key, .last_build = cache->builds};
    return entry;
}

void input_cache_free(struct input_cache *cache) {
    for (size_t i = 0; i < cache->entries.count; i++)
        free_entry(&cache->entries.items[i]);
    free(cache->entries.items);
    table_free(&cache->positions);
}

/* Followed by the data and the inputs. */
struct exported_pipe {
    struct table_key key;
    size_t data_size, inputs_size;
};

void input_cache_export_pipes(const struct input_cache *cache, bytes *encoded) {
    for (size_t i = 0; i < cache->entries.count; i++) {
        const struct cached_input *entry = &cache->entries.items[i];
        if (!entry->is_from_pipe)
            continue;
        const struct exported_pipe header = {entry->key, entry->data.count, entry->inputs.count};
        bytes_append(encoded, &header, sizeof header);
        bytes_append_all(encoded, &entry->data);
        bytes_append_all(encoded, &entry->inputs);
    }
}

void input_cache_import_pipes(struct input_cache *cache, const bytes *encoded) {
    for (size_t done = 0; done < encoded->count;) {
        struct exported_pipe header;
        memcpy(&header, encoded->items + done, sizeof header);
        const char *data = encoded->items + done + sizeof header;
        struct cached_input *entry = input_cache_add(cache, header.key);
        entry->is_from_pipe = true;
        bytes_append(&entry->data, data, header.data_size);
        bytes_append(&entry->inputs, data + header.data_size, header.inputs_size);
        done += sizeof header + header.data_size + header.inputs_size;
    }
}

bool is_lasting_file(const char *path) {
    static const char *const descriptors[] = {"/dev/std", "/dev/fd/", "/proc/self/"};
    for (size_t i = 0; i < LENGTH(descriptors); i++)
        if (strncmp(path, descriptors[i], strlen(descriptors[i])) == 0)
            return false;
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}
