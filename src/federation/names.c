#include "federation/names.h"

#include <ctype.h>
#include <jansson.h>
#include <string.h>

bool is_utf8(const char *text) {
    json_t *value = json_string(text);
    const bool is_valid = value != NULL;
    json_decref(value);
    return is_valid;
}

bool is_hla_name(const char *name) {
    if (!(isalpha((unsigned char)name[0]) || name[0] == '_') || strncasecmp(name, "HLA", 3) == 0 ||
        strcasecmp(name, "NA") == 0)
        return false;
    for (; *name; name++)
        if (!isalnum((unsigned char)*name) && *name != '_' && *name != '-')
            return false;
    return true;
}

const char *federate_name_problem(const char *name) {
    /* Federates learn of each other from lists with commas, in which spaces around a name do not count. */
    if (!name[0] || strchr(name, ','))
        return "is empty or holds a comma";
    if (name[0] == ' ' || name[strlen(name) - 1] == ' ')
        return "starts or ends with a space";
    return is_utf8(name) ? NULL : "is not UTF-8";
}
