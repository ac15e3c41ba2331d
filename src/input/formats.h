/* Tells a file's format from how it starts, whatever its name. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum packing { PACKING_NONE, PACKING_GZIP, PACKING_STREAM /* bzip2, xz or zstd */, PACKING_ARCHIVE /* zip or tar */ };

enum packing format_packing(const char *data, size_t size);
/* Whether a zip archive with an entry of this name is a file of Excel or LibreOffice. */
bool format_is_workbook_part(const char *name);
bool format_is_utf16(const char *data, size_t size);

/* These name a well-known format, so that a refusal can say what the file is. NULL if it is none of them. */
const char *format_of_binary(const char *data, size_t size);
const char *format_of_text(const char *text);
