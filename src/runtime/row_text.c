#include "runtime/row_text.h"

NEVER_INLINE char *row_put_any_ports(const struct ports *ports, const wd_message *messages, size_t count, bytes *row,
                                     size_t start) {
    row->count = start;
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            bytes_append_char(row, ' ');
        port_print(ports, messages[i].port, messages[i].index, row);
    }
    bytes_quote_csv(row, start);
    return row_room(row);
}
