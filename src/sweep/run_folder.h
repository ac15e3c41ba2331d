/* The folder in which a run keeps its own files, below the sweep's folder `out`. */
#pragma once

#include "sweep/slip.h"

/* Appends its path as the tables give it, from `out` on. */
void run_folder_print(struct run_identity run, bytes *path);
/* Appends its path, with `out`. */
void run_folder_locate(const char *out, struct run_identity run, bytes *path);
bool run_folder_exists(const char *out, struct run_identity run);
/* After the run has failed. Removes the files that it had begun, and then the folder if that is empty. */
void run_folder_tidy(const char *out, struct run_identity run);
