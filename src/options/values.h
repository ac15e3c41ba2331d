/* Reads the text of one option's value. Each leaves `value` alone if the text is NULL, and is false after a problem. */
#pragma once

#include "run/config.h"

bool read_count(struct job *job, const char *option, const char *text, uint64_t least, uint64_t *value);
/* As 256M or 4G. */
bool read_size(struct job *job, const char *option, const char *text, size_t *value);
/* In seconds, from 90, 90s, 15m or 1:30:00. */
bool read_wall_time(struct job *job, const char *option, const char *text, double *value);
/* The --ranks of a machine that need not be this one. */
bool read_paper_ranks(struct job *job, const char *text, uint32_t *value);

#define PLACEMENT_METHODS "auto (default), profile (auto after a short run), block, scatter, or a partition file"
/* From --partition and --profile. What is no method's name is a file's. */
struct placement_config read_placement(const char *method, const char *profile_path);
