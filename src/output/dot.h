#pragma once

#include "base/bytes.h"

/* Appends a quoted label in Graphviz's DOT language, which shows as exactly this text. */
void dot_append_label(bytes *dot, const char *text);
