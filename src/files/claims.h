/* The files that one command reads and writes, so that it never writes over its own input, nor two things to one file.
 * A file is known by what it is and not by its path, so links and other spellings do not hide a clash. */
#pragma once

#include "base/bytes.h"
#include "base/table.h"

/* Starts as zeros. */
struct claims {
    struct table files; /* from a file to the position of its use, counted from 1 */
    bytes uses;         /* texts, each with its zero */
};

/* `use` ends the sentence "PATH is ...". The path may be NULL, and need not exist yet. */
void claims_protect(struct claims *claims, const char *path, const char *use);
/* Claims a staged file's name and its partial file's. False, with a `problem`, if either has another use. */
bool claims_add_output(struct claims *claims, const char *option, const char *path, bytes *problem);
struct claims claims_copy(const struct claims *claims);
void claims_free(struct claims *claims);
