/* Pieces of JSON. Objects are put together as text, since a time is an exact decimal that no double holds. */
#pragma once

#include "base/bytes.h"

void json_append_text(bytes *json, const char *text);
/* null unless it is finite. */
void json_append_real(bytes *json, double value);
