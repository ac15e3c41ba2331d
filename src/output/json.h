/* Writes one JSON object, member by member. Jansson escapes the texts but does not hold the document, since it keeps
 * numbers as doubles or signed integers, and a time or a seed may fit in neither.
 *
 * Inside an array the key is NULL. */
#pragma once

#include "base/bytes.h"
#include "time/ticks.h"

struct json {
    bytes *text;
    uint32_t depth;
    bool is_empty;    /* the innermost object or array, so far */
    bool starts_line; /* the next value */
};

struct json json_begin(bytes *text);
void json_end(struct json *json);
/* Puts the next value on a line of its own. */
void json_new_line(struct json *json);

void json_open_object(struct json *json, const char *key);
void json_close_object(struct json *json);
void json_open_array(struct json *json, const char *key);
void json_close_array(struct json *json);

void json_put_null(struct json *json, const char *key);
void json_put_flag(struct json *json, const char *key, bool value);
void json_put_text(struct json *json, const char *key, const char *text);
void json_put_count(struct json *json, const char *key, uint64_t count);
void json_put_integer(struct json *json, const char *key, int64_t value);
/* As a text of 16 hexadecimal digits. */
void json_put_hash(struct json *json, const char *key, uint64_t hash);
/* Exactly, or null for WD_NEVER. */
void json_put_time(struct json *json, const char *key, const struct tick_scale *scale, wd_time ticks);
/* So that it reads back as the same double. This and the next write null for what is not finite. */
void json_put_real(struct json *json, const char *key, double value);
/* For a measurement, whose further digits would mean nothing. */
void json_put_rounded(struct json *json, const char *key, double value, int significant_digits);
/* A wall time, to the microsecond and with no exponent. */
void json_put_seconds(struct json *json, const char *key, double seconds);
