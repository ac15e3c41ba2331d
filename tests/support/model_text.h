/* Model files written inside a test, with ' for every " so that they stay readable. */
#pragma once

#include "support/program.h"

void model_text_write(const char *path, const char *text);
/* The text with its first `old` replaced, which must be there. */
const char *text_replace(const char *text, const char *old, const char *replacement);
