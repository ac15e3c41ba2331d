/* Files of flows: CSV as programs and spreadsheets save it, and HPCC's text form. */
#include "network/loading.h"
#include "network/traffic/traffic.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

enum column { SRC, DST, BYTES, START, COLUMNS };
enum { MOST_FIELDS = 256 };

static const char *const COLUMN_NAMES[COLUMNS] = {"src", "dst", "bytes", "start"};

struct layout {
    char separator;
    size_t positions[COLUMNS];
    size_t width;
};

static uint32_t read_host(const struct input *input, const struct topology *topology, const char *name,
                          const char *what) {
    const uint32_t node = topology_find(topology, name);
    if (node == NO_NODE)
        input_refuse(input, "%s: the topology has no node \"%.40s\"", what, name);
    if (!(topology->nodes[node].role & ROLE_HOST))
        input_refuse(input, "%s: node %.40s is a switch, not a host", what, name);
    return node;
}

static int64_t read_bytes(const struct input *input, char *text) {
    make_plain_number(input, text, "bytes", '\0');
    const double bytes = input_quantity(input, text, "B", "bytes");
    /* 1.1 kB is not quite whole as a double. */
    if (bytes < 1 || bytes > MOST_FLOW_BYTES || fabs(bytes - round(bytes)) > bytes * 1e-15)
        input_refuse(input, "bytes: %.40s is not a whole number from 1 to %g", text, MOST_FLOW_BYTES);
    return llround(bytes);
}

/* Semicolons separate the fields just where the comma is decimal. */
static wd_time read_start(const struct input *input, char *text, char separator) {
    make_plain_number(input, text, "start", separator == ';' && strchr(text, ',') ? ',' : '.');
    return read_finite_time(input, text, "start");
}

static void add_flow(const struct input *input, const struct topology *topology, char *const *fields,
                     const struct layout *layout, struct flows *flows) {
    struct flow flow = {0};
    flow.source = read_host(input, topology, fields[layout->positions[SRC]], "src");
    flow.destination = read_host(input, topology, fields[layout->positions[DST]], "dst");
    flow.bytes = read_bytes(input, fields[layout->positions[BYTES]]);
    flow.start = read_start(input, fields[layout->positions[START]], layout->separator);
    if (flow.source == flow.destination)
        input_refuse(input, "src and dst are the same node");
    if (flows->count == MOST_FLOWS)
        input_refuse(input, "the limit is %d flows", MOST_FLOWS);
    flows->items = input_grow(input, flows->items, flows->count, sizeof *flows->items);
    flows->items[flows->count++] = flow;
}

static struct flows read_hpcc(struct input *input, const struct topology *topology) {
    static const struct layout layout = {' ', {[SRC] = 0, [DST] = 1, [BYTES] = 4, [START] = 5}};
    char *words[MOST_RECORD_WORDS];
    read_record(input, words, 1, "flows");
    const int64_t count = input_integer(input, words[0], "the count of flows", 0, MOST_FLOWS);
    struct flows flows = {0};
    for (int64_t i = 0; i < count; i++) {
        read_record(input, words, MOST_RECORD_WORDS, "src dst priority port bytes start");
        input_integer(input, words[2], "priority", 0, UINT32_MAX);
        input_integer(input, words[3], "port", 0, UINT32_MAX);
        add_flow(input, topology, words, &layout, &flows);
    }
    notice_surplus(input, count, "flows");
    return flows;
}

/* The separator next to the word "src", or 0 if the line has no such field. */
static char header_separator(const char *line) {
    static const char separators[] = ",;\t|";
    for (const char *name = line; (name = strcasestr(name, "src")); name++) {
        const char *after = name + 3 + strspn(name + 3, "\" ");
        const char *before = name;
        while (before > line && strchr("\" ", before[-1]))
            before--;
        if ((before == line || strchr(separators, before[-1])) && strchr(separators, *after))
            return *(*after != '\0' ? after : before > line ? before - 1 : separators);
    }
    return '\0';
}

/* Unlike input_line, this keeps the tabs of empty cells at the start. */
static char *next_row(struct input *input) {
    const char *earliest = input->unread;
    char *row = input_line(input);
    while (row && row > earliest && (row[-1] == '\t' || row[-1] == ' '))
        row--;
    return row;
}

static size_t split_row(const struct input *input, char *row, char separator, char **fields) {
    size_t count = input_split(input, row, separator, fields, MOST_FIELDS);
    if (count > MOST_FIELDS)
        input_refuse(input, "the limit is %d columns", MOST_FIELDS);
    while (count > 0 && *fields[count - 1] == '\0')
        count--;
    return count;
}

/* Titles and a spreadsheet's "sep=;" may precede the header. */
static struct layout read_header(struct input *input) {
    struct layout layout = {0};
    char *row = NULL;
    while (!layout.separator && (row = next_row(input)))
        layout.separator = header_separator(row);
    if (!row) {
        input->line = 1;
        input_refuse(input, "flows need the CSV header src,dst,bytes,start, or a count as in HPCC's text form");
    }
    char *fields[MOST_FIELDS];
    layout.width = split_row(input, row, layout.separator, fields);
    for (size_t column = 0; column < COLUMNS; column++) {
        size_t matches = 0;
        for (size_t i = 0; i < layout.width; i++) {
            if (strcasecmp(fields[i], COLUMN_NAMES[column]) == 0) {
                layout.positions[column] = i;
                matches++;
            }
        }
        if (matches != 1)
            input_refuse(input, "the header has %s column \"%s\"; it needs src, dst, bytes and start",
                         matches ? "more than one" : "no", COLUMN_NAMES[column]);
    }
    return layout;
}

static struct flows read_csv(struct input *input, const struct topology *topology) {
    const struct layout layout = read_header(input);
    struct flows flows = {0};
    for (char *row = NULL; (row = next_row(input));) {
        char *fields[MOST_FIELDS];
        const size_t count = input_is_comment(row) ? 0 : split_row(input, row, layout.separator, fields);
        if (count == 0)
            continue;
        if (count > layout.width)
            input_refuse(input, "the row has %zu fields and the header %zu; is there a comma inside a number?", count,
                         layout.width);
        for (size_t column = 0; column < COLUMNS; column++)
            if (layout.positions[column] >= count || *fields[layout.positions[column]] == '\0')
                input_refuse(input, "%s is missing", COLUMN_NAMES[column]);
        add_flow(input, topology, fields, &layout, &flows);
    }
    return flows;
}

/* A title above a CSV header may start with a number too, but does not go on with a second. */
static bool starts_with_count(const char *text) {
    text += strspn(text, " \t\n");
    const size_t digits = strspn(text, "0123456789");
    const size_t blanks = strspn(text + digits, " \t");
    const char next = text[digits + blanks];
    return digits > 0 && (next == '\0' || next == '\n' || (blanks > 0 && isdigit((unsigned char)next)));
}

struct flows flows_read(struct input *input, const struct topology *topology) {
    const struct flows flows = (starts_with_count(input->text) ? read_hpcc : read_csv)(input, topology);
    if (flows.count == 0)
        wd_notice(input->builder, "%s: it holds no flows", input->path);
    return flows;
}
