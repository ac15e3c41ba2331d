/* Follows the pages of the manual as a user would, against an install. */
#pragma once

#include "support/program.h"

void succeed(struct outcome outcome);
/* Installs, and then moves the prefix to the folder "prefix". */
void install(void);
/* A page's C blocks go to the files that their first lines name. The others are gathered by their language, in files
 * such as all.sh. */
void extract(const char *page);
/* With the install's programs and pkg-config files on their paths. */
struct outcome run_installed(const char *command);
