/* Hashes whose values are the same on every machine. */
#pragma once

#include "base/compiler.h"

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

/* A bijection of `hash` for any `value`, so that a difference, once mixed in, is never lost. */
static inline uint64_t hash_step(uint64_t hash, uint64_t value) {
    hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 29);
}

/* Slower, but every bit of the result depends on every bit of both arguments. */
static inline uint64_t hash_mix(uint64_t hash, uint64_t value) {
    return hash_step(hash_step(hash_step(hash, value), UINT64_C(0x243f6a8885a308d3)), 0);
}

uint64_t hash_bytes(const void *data, size_t size);

/* The same hash, of bytes that come in pieces. Free it with `free`. */
struct hash_stream;

struct hash_stream *hash_stream_new(void);
void hash_stream_add(struct hash_stream *stream, const void *data, size_t size);
uint64_t hash_stream_value(const struct hash_stream *stream);
/* Adds a file's first bytes, up to `limit`, and copies them to `copy` unless that is NULL. Returns how many. */
uint64_t hash_stream_add_file(struct hash_stream *stream, const char *path, uint64_t limit, FILE *copy);

/* The text may be NULL. */
uint64_t hash_mix_text(uint64_t hash, const char *text);
