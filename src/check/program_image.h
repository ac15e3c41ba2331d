/* Where the running program keeps its variables, and what they are called, from its ELF headers. */
#pragma once

#include "model/model.h"

enum storage { STORAGE_ZEROED, STORAGE_INITIALISED, STORAGE_THREAD_LOCAL };

struct variable_area {
    const char *start;
    size_t size;
    const char *file; /* of the program or library */
    uintptr_t base;   /* the address that its symbols count from */
    enum storage storage;
};

typedef VECTOR(struct variable_area) variable_areas;

/* Those of the program, of each library that holds a function of the model, and of the libraries that these are linked
 * to, unless they come with the system. The dynamic linker's own tables are left out. */
variable_areas find_variable_areas(const struct model *model);

struct variable {
    bytes name; /* empty if the file has been stripped of its symbols */
    const char *end;
    bool is_compilers; /* a counter of coverage, a sanitizer's data or a stream of C++ */
};

struct variable find_variable(const struct variable_area *area, const char *address);
