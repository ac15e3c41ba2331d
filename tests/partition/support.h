#pragma once

#include "support/program.h"

#define run_models(ranks, format, ...) run_shell("%s '" PARTITION_MODELS "' " format, launcher(ranks), ##__VA_ARGS__)
#define SAMPLES PROJECT_DIR "/tests/partition/samples/"

/* A figure of one rank in the report of `partition --json`. */
static inline double part_figure(struct outcome report, size_t rank, const char *name) {
    const json_t *figure = json_object_get(json_array_get(json_object_get(report.json, "parts"), rank), name);
    cr_assert(json_is_number(figure), "%s%s", report.out, report.err);
    return json_number_value(figure);
}
