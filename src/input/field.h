/* One field of CSV, as RFC 4180 has it: in quotes it may hold separators, line breaks, and quotes written twice.
 * Blanks around a field are no part of it. Lines and tables are both cut up with this. */
#pragma once

#include "input/input.h"

enum field_fault { FIELD_SOUND, FIELD_NOT_CLOSED, FIELD_GOES_ON };

struct field {
    const char *start; /* after any opening quote */
    size_t length;     /* as written, before any closing quote */
    const char *end;   /* the separator, line break or NUL that ends it */
    bool is_quoted;
    enum field_fault fault;
};

/* A separator of ' ' stands for any run of blanks, and `end` is then the last of them unless the line ends. */
struct field field_scan(const char *text, char separator);
/* Writes the value, which is no longer than `length`, and a NUL. `to` may be the field's own start. */
void field_copy(const struct field *field, char *to);
NORETURN void field_refuse(const wd_reader *input, const struct field *field);
