/* Runs the network model and reads what it writes. */
#pragma once

#include "support/program.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

/* `arguments` are NAME=VALUE settings and --options, parted by single spaces. Files go to the folder "out". */
struct outcome run_network_on(int ranks, const char *arguments);
#define run_network(...) run_network_on(1, text_format(__VA_ARGS__))
/* The same arguments as the program takes them, each after a space. */
const char *as_options(const char *arguments);

/* Hosts 0 to 16 on switch 17. */
#define STAR_OF_17 "topology=leaf-spine:1x1x17 rate=100Gbps"

double result_of(struct outcome outcome, const char *name);

size_t csv_rows(const char *path);
/* NaN if the cell is empty. Row 0 follows the header. */
double csv_number(const char *path, size_t row, const char *column);
double csv_sum(const char *path, const char *column);
/* A figure of the first link from one node to another. */
double link_figure(int from, int to, const char *column);

#define assert_within(actual, expected, tolerance)                                                                     \
    cr_assert(fabs((actual) - (expected)) <= (tolerance) * (expected), "%s is %.12g, not %.12g", #actual, (actual),    \
              (double)(expected))
