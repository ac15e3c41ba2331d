/* What one build has read, kept for the next builds of the same model in this process: the contents of files, and what
 * loaders have made of them. */
#pragma once

#include "base/bytes.h"
#include "base/table.h"

struct cached_input {
    struct table_key key;
    bytes data;
    bytes inputs, notices; /* that reading it has noted, the former as inputs_encode gives them */
    bool depends_on_seed;
    uint64_t seed;
    bool is_from_pipe;   /* so it cannot be read again, and is never dropped */
    uint64_t last_build; /* that used it */
};

/* Zero is empty. */
struct input_cache {
    VECTOR(struct cached_input) entries;
    struct table positions; /* counted from 1 */
    uint64_t builds;
};

/* Drops what the last build did not use, if that has become much. */
void input_cache_begin_build(struct input_cache *cache);
/* NULL if there is none, or no cache. An entry's address lasts until the next is added. */
const struct cached_input *input_cache_find(struct input_cache *cache, struct table_key key);
/* An empty entry to fill in, in place of any with this key. */
struct cached_input *input_cache_add(struct input_cache *cache, struct table_key key);
void input_cache_free(struct input_cache *cache);

/* What came from pipes, as bytes for the cache of another process. */
void input_cache_export_pipes(const struct input_cache *cache, bytes *encoded);
void input_cache_import_pipes(struct input_cache *cache, const bytes *encoded);

/* Whether the path will lead to the same bytes in another process. /dev/stdin does not, even if it is a file now. */
bool is_lasting_file(const char *path);
