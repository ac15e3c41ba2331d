/* CAIDA's AS relationship files: provider|customer|-1, peer|peer|0 and sibling|sibling|2, with an optional fourth
 * field. */
#include "bgp/as_graph.h"

#include <string.h>

enum { FIRST, SECOND, RELATIONSHIP, SOURCE, FIELDS };
enum { IS_PROVIDER = -1, ARE_PEERS = 0, ARE_SIBLINGS = 2 };

static struct as_link read_link(const wd_reader *input, char *line, size_t *siblings) {
    char *fields[FIELDS];
    const size_t count = wd_reader_split(input, line, '|', fields, FIELDS);
    /* No other separator is tried: in CAIDA's older files, with spaces, -1 has the opposite meaning. */
    if (count < SOURCE || count > FIELDS)
        wd_reader_refuse(input, "expected provider|customer|-1 or peer|peer|0, but found %zu field%s separated by |",
                         count, count == 1 ? "" : "s");
    const int64_t first = wd_reader_integer(input, fields[FIRST], "first AS", 0, UINT32_MAX);
    const int64_t second = wd_reader_integer(input, fields[SECOND], "second AS", 0, UINT32_MAX);
    const int64_t code = wd_reader_integer(input, fields[RELATIONSHIP], "relationship", INT64_MIN, INT64_MAX);
    if (code != IS_PROVIDER && code != ARE_PEERS && code != ARE_SIBLINGS)
        wd_reader_refuse(input, "relationship: %lld is not -1 (provider and customer), 0 (peers) or 2 (siblings)",
                         (long long)code);
    if (first == second)
        wd_reader_refuse(input, "AS %lld is linked to itself", (long long)first);
    *siblings += code == ARE_SIBLINGS;
    return (struct as_link){
        {(uint32_t)first, (uint32_t)second}, code == IS_PROVIDER ? CUSTOMER : PEER, (uint32_t)input->line};
}

struct as_graph *as_graph_read_caida(wd_reader *input, size_t *size) {
    struct as_link *links = NULL;
    size_t count = 0;
    size_t siblings = 0;
    input->formats = "The one format that is read is CAIDA's as-rel, with | between the fields";
    for (char *line = NULL; (line = wd_reader_statement(input));) {
        if (*line == '|' && line[strspn(line, "|")] == '\0') /* a spreadsheet's empty row */
            continue;
        links = wd_reader_grow(input, links, count, sizeof *links);
        links[count++] = read_link(input, line, &siblings);
        input->formats = NULL;
    }
    if (siblings > 0)
        wd_notice(input->builder, "%s: siblings are taken for peers, on %zu of %zu lines", input->path, siblings,
                  count);
    return as_graph_build(input, links, count, size);
}
