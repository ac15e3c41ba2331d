#include "base/hash.h"

#include "base/memory.h"

#include <xxhash.h>

uint64_t hash_bytes(const void *data, size_t size) {
    return XXH3_64bits(data, size);
}

struct hash_stream {
    XXH3_state_t state;
};

struct hash_stream *hash_stream_new(void) {
    struct hash_stream *stream = allocate_hot(sizeof *stream);
    XXH3_INITSTATE(&stream->state);
    XXH3_64bits_reset(&stream->state);
    return stream;
}

void hash_stream_add(struct hash_stream *stream, const void *data, size_t size) {
    XXH3_64bits_update(&stream->state, data, size);
}

uint64_t hash_stream_value(const struct hash_stream *stream) {
    return XXH3_64bits_digest(&stream->state);
}

uint64_t hash_stream_add_file(struct hash_stream *stream, const char *path, uint64_t limit, FILE *copy) {
    FILE *file = fopen(path, "re");
    char piece[1 << 16];
    uint64_t total = 0;
    for (size_t size = 1; file && size > 0; total += size) {
        size = fread(piece, 1, MIN(sizeof piece, limit - total), file);
        hash_stream_add(stream, piece, size);
        if (copy && fwrite(piece, 1, size, copy) != size)
            break;
    }
    if (file)
        (void)fclose(file);
    return total;
}

uint64_t hash_mix_text(uint64_t hash, const char *text) {
    return hash_mix(hash, text ? hash_bytes(text, strlen(text)) : 0);
}
