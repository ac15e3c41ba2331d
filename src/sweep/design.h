/* The points of a sweep. A point gives each varied name a value. An axis is one --vary, or the rows of a design file,
 * and the points are all the combinations of one row from each axis. The last axis changes fastest. */
#pragma once

#include "model/builder.h"

/* So that runs.csv fits in a spreadsheet. */
enum { MOST_RUNS = 1000000 };

/* It can be varied like a parameter, unless the model has one of this name. */
#define UNTIL_NAME "until"

struct axis {
    size_t first_column, columns;
    size_t rows;
    bytes texts;
    VECTOR(size_t) cells; /* offsets into the texts, row by row */
};

struct varied {
    char *name;
    bool is_until;
};

/* Zero has one point, at which nothing is varied. */
struct design {
    VECTOR(struct varied) columns;
    VECTOR(struct axis) axes;
};

size_t design_points(const struct design *design);
const char *design_value(const struct design *design, size_t point, size_t column);
void design_free(struct design *design);

/* A design that is being read. The builder is from model_inspect, and a mistake makes it refuse. */
struct drafting {
    wd_builder *builder;
    struct design *design;
    size_t most_replications; /* of each point */
};

/* From NAME=ITEM,ITEM..., where an item is a value or a range. */
void design_add_list(const struct drafting *drafting, const char *list);
/* From a table with a column for each name. */
void design_add_file(const struct drafting *drafting, const char *path);

/* For those two. */

/* The parameter, or one that stands for UNTIL_NAME; otherwise NULL. */
const wd_field *design_find_field(const struct drafting *drafting, const char *name);
void design_begin_axis(const struct drafting *drafting);
/* `origin` starts a refusal, here and below. */
const wd_field *design_add_column(const struct drafting *drafting, const char *origin, const char *name);
/* Refuses unless the last axis can have so many more rows. */
void design_require_room(const struct drafting *drafting, double rows);
/* The next one of the last axis. */
void design_add_cell(const struct drafting *drafting, const char *text, size_t length);
/* Refuses a value that the field cannot have. */
void design_check_value(const struct drafting *drafting, const char *origin, const wd_field *field, const char *text);
