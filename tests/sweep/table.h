/* Reads what a sweep has written. */
#pragma once

#include "support/program.h"

/* A CSV file's column, with its cells joined by spaces. No cell before it may be in quotes. */
const char *table_column(const char *path, const char *heading);
/* Rows count from 0, below the header. */
const char *table_cell(const char *path, size_t row, const char *heading);
double table_number(const char *path, size_t row, const char *heading);

/* Returns the outcome, which must have status 0. */
struct outcome succeeded(struct outcome outcome);
void assert_same_folder(const char *expected, const char *actual);
