/* CAIDA's AS relationship files: provider|customer|-1 and peer|peer|0, with an optional fourth field. */
#include "bgp/as_graph.h"

#include <string.h>

enum { FIRST, SECOND, RELATIONSHIP, SOURCE, FIELDS };

static struct as_link read_link(const struct input *input, char *line) {
    char *fields[FIELDS];
    const size_t count = input_split(input, line, '|', fields, FIELDS);
    /* No other separator is tried: in CAIDA's older files, with spaces, -1 has the opposite meaning. */
    if (count < SOURCE || count > FIELDS)
        input_refuse(input, "expected provider|customer|-1 or peer|peer|0, but found %zu field%s separated by |", count,
                     count == 1 ? "" : "s");
    const int64_t first = input_integer(input, fields[FIRST], "first AS", 0, UINT32_MAX);
    const int64_t second = input_integer(input, fields[SECOND], "second AS", 0, UINT32_MAX);
    const int64_t relationship = input_integer(input, fields[RELATIONSHIP], "relationship", -1, 0);
    if (first == second)
        input_refuse(input, "AS %lld is linked to itself", (long long)first);
    return (struct as_link){{(uint32_t)first, (uint32_t)second}, relationship ? CUSTOMER : PEER, (uint32_t)input->line};
}

struct as_graph *as_graph_read_caida(struct input *input, size_t *size) {
    struct as_link *links = NULL;
    size_t count = 0;
    for (char *line = NULL; (line = input_line(input));) {
        if (input_is_comment(line))
            continue;
        *strchrnul(line + 1, '#') = '\0';
        links = input_grow(input, links, count, sizeof *links);
        links[count++] = read_link(input, line);
    }
    return as_graph_build(input, links, count, size);
}
