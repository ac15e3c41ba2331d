/* Memory that no function of a model may change once the model is built, and a copy that shows when one does. */
#pragma once

#include "check/program_image.h"

struct region {
    const char *start;
    size_t size;
    char *copy;
    struct variable_area area; /* that it is part of; zero for a build's memory */
};

/* Zero holds nothing. */
struct fixed_memory {
    VECTOR(struct region) regions;
    size_t size;
};

/* The variables with this storage, of the program and of the model's libraries. */
void fixed_memory_add_variables(struct fixed_memory *memory, const struct model *model, enum storage storage);
/* What the build made: parameters, the memory of wd_alloc, and what wd_load gave. */
void fixed_memory_add_build(struct fixed_memory *memory, const struct model *model);
/* If any of it has changed, appends what, as in `the global or static variable "served"`. */
bool fixed_memory_find_change(struct fixed_memory *memory, bytes *what);
void fixed_memory_free(struct fixed_memory *memory);
