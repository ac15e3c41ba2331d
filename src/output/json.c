#include "output/json.h"

#include <jansson.h>
#include <math.h>

void json_append_text(bytes *json, const char *text) {
    json_t *value = json_string(text);
    char *quoted = json_dumps(value, JSON_ENCODE_ANY);
    bytes_append_text(json, quoted ? quoted : "\"(not UTF-8)\"");
    free(quoted);
    json_decref(value);
}

void json_append_real(bytes *json, double value) {
    if (isfinite(value))
        bytes_append_real(json, value);
    else
        bytes_append_text(json, "null");
}
