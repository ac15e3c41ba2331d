#include "output/json.h"

#include <assert.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>

static void append_quoted(bytes *text, const char *unquoted) {
    json_t *value = json_string(unquoted);
    char *quoted = json_dumps(value, JSON_ENCODE_ANY);
    bytes_append_text(text, quoted ? quoted : "\"(not UTF-8)\"");
    free(quoted);
    json_decref(value);
}

/* Writes all that comes before a value, and returns the text to append the value to. */
static bytes *begin_value(struct json *json, const char *key) {
    if (!json->is_empty)
        bytes_append_text(json->text, json->starts_line ? "," : ", ");
    if (json->starts_line)
        bytes_printf(json->text, "\n%*s", (int)json->depth, "");
    json->is_empty = json->starts_line = false;
    if (key) {
        append_quoted(json->text, key);
        bytes_append_text(json->text, ": ");
    }
    return json->text;
}

static void open_bracket(struct json *json, const char *key, char bracket) {
    bytes_append_char(begin_value(json, key), bracket);
    json->depth++;
    json->is_empty = true;
}

static void close_bracket(struct json *json, char bracket) {
    assert(json->depth > 0);
    bytes_append_char(json->text, bracket);
    json->depth--;
    json->is_empty = false;
}

struct json json_begin(bytes *text) {
    struct json json = {text, 0, true};
    json_open_object(&json, NULL);
    return json;
}

void json_end(struct json *json) {
    json_close_object(json);
    assert(json->depth == 0);
    bytes_append_char(json->text, '\n');
}

void json_new_line(struct json *json) {
    json->starts_line = true;
}

void json_open_object(struct json *json, const char *key) {
    open_bracket(json, key, '{');
}

void json_close_object(struct json *json) {
    close_bracket(json, '}');
}

void json_open_array(struct json *json, const char *key) {
    open_bracket(json, key, '[');
}

void json_close_array(struct json *json) {
    close_bracket(json, ']');
}

void json_put_null(struct json *json, const char *key) {
    bytes_append_text(begin_value(json, key), "null");
}

void json_put_flag(struct json *json, const char *key, bool value) {
    bytes_append_text(begin_value(json, key), value ? "true" : "false");
}

void json_put_text(struct json *json, const char *key, const char *text) {
    append_quoted(begin_value(json, key), text);
}

void json_put_count(struct json *json, const char *key, uint64_t count) {
    bytes_printf(begin_value(json, key), "%" PRIu64, count);
}

void json_put_integer(struct json *json, const char *key, int64_t value) {
    bytes_append_integer(begin_value(json, key), value);
}

void json_put_hash(struct json *json, const char *key, uint64_t hash) {
    bytes_printf(begin_value(json, key), "\"%016" PRIx64 "\"", hash);
}

void json_put_time(struct json *json, const char *key, const struct tick_scale *scale, wd_time ticks) {
    if (ticks == WD_NEVER)
        json_put_null(json, key);
    else
        ticks_print(scale, ticks, begin_value(json, key));
}

void json_put_real(struct json *json, const char *key, double value) {
    if (isfinite(value))
        bytes_append_real(begin_value(json, key), value);
    else
        json_put_null(json, key);
}

void json_put_rounded(struct json *json, const char *key, double value, int significant_digits) {
    if (isfinite(value))
        bytes_printf(begin_value(json, key), "%.*g", significant_digits, value);
    else
        json_put_null(json, key);
}

void json_put_seconds(struct json *json, const char *key, double seconds) {
    bytes_printf(begin_value(json, key), "%.6f", seconds);
}
