#include "output/dot.h"

void dot_append_label(bytes *dot, const char *text) {
    bytes_append_char(dot, '"');
    for (; *text; text++) {
        const char *escaped = *text == '"'    ? "\\\""
                              : *text == '\\' ? "\\\\"
                              : *text == '\n' ? "\\n"
                              : *text == '&'  ? "&amp;"
                                              : NULL;
        if (escaped)
            bytes_append_text(dot, escaped);
        else
            bytes_append_char(dot, *text);
    }
    bytes_append_char(dot, '"');
}
