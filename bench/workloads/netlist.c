#include "netlist.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <warpdevs/input.h>

static const char *const function_names[FUNCTIONS] = {
    [INPUT] = "INPUT", [DFF] = "DFF", [BUFF] = "BUFF", [NOT] = "NOT", [AND] = "AND",
    [NAND] = "NAND",   [OR] = "OR",   [NOR] = "NOR",   [XOR] = "XOR", [XNOR] = "XNOR",
};

/* A line that defines a signal. It may use signals that later lines define. */
struct definition {
    const char *signal;
    uint32_t position;
    size_t line;
    enum function function;
    uint32_t pin_count;
    const char *drivers[MAX_PINS];
};

static bool has_one_pin(enum function function) {
    return function == DFF || function == BUFF || function == NOT;
}

static enum function function_named(const wd_reader *input, const char *name) {
    if (strcasecmp(name, "BUF") == 0)
        return BUFF;
    for (enum function function = DFF; function < FUNCTIONS; function++)
        if (strcasecmp(name, function_names[function]) == 0)
            return function;
    wd_reader_refuse(input, "\"%s\" is not DFF, BUFF, NOT, AND, NAND, OR, NOR, XOR or XNOR", name);
}

/* False for an OUTPUT line, which defines nothing. */
static bool read_definition(const wd_reader *input, char *line, struct definition *definition) {
    const bool is_assignment = strchr(line, '=') != NULL;
    const bool is_closed = line[strlen(line) - 1] == ')';
    for (char *mark = line; (mark = strpbrk(mark, "=(,)")) != NULL;)
        *mark = ' ';
    char *words[MAX_PINS + 2];
    const size_t count = wd_reader_split(input, line, ' ', words, MAX_PINS + 2);
    if (is_closed && !is_assignment && count == 2) {
        if (strcasecmp(words[0], "OUTPUT") == 0)
            return false;
        if (strcasecmp(words[0], function_names[INPUT]) == 0) {
            *definition = (struct definition){.signal = words[1], .line = input->line, .function = INPUT};
            return true;
        }
    }
    if (!is_closed || !is_assignment || count < 3)
        wd_reader_refuse(input, "expected a line like INPUT(a), OUTPUT(c) or c = NAND(a, b)");
    const enum function function = function_named(input, words[1]);
    const size_t most_pins = has_one_pin(function) ? 1 : MAX_PINS;
    if (count - 2 > most_pins)
        wd_reader_refuse(input, "%s has %zu inputs, and takes at most %zu", words[1], count - 2, most_pins);
    *definition = (struct definition){
        .signal = words[0], .line = input->line, .function = function, .pin_count = (uint32_t)count - 2};
    for (uint32_t pin = 0; pin < definition->pin_count; pin++)
        definition->drivers[pin] = words[pin + 2];
    return true;
}

static int compare_signals(const void *left, const void *right) {
    return strcmp(((const struct definition *)left)->signal, ((const struct definition *)right)->signal);
}

static struct part *resolve_signals(wd_reader *input, struct definition *definitions, uint32_t count) {
    qsort(definitions, count, sizeof *definitions, compare_signals);
    struct part *parts = wd_scratch(input->builder, NULL, count, sizeof *parts);
    for (const struct definition *definition = definitions; definition < definitions + count; definition++) {
        input->line = definition->line;
        if (definition > definitions && compare_signals(definition - 1, definition) == 0)
            wd_reader_refuse(input, "line %zu defines \"%s\" too", definition[-1].line, definition->signal);
        struct part *part = &parts[definition->position];
        *part = (struct part){.function = definition->function, .pin_count = definition->pin_count};
        for (uint32_t pin = 0; pin < part->pin_count; pin++) {
            const struct definition wanted = {.signal = definition->drivers[pin]};
            const struct definition *driver = bsearch(&wanted, definitions, count, sizeof wanted, compare_signals);
            if (!driver)
                wd_reader_refuse(input, "no line defines \"%s\"", wanted.signal);
            part->drivers[pin] = driver->position;
        }
    }
    return parts;
}

static void *load_parts(wd_builder *builder, const void *path, size_t *size) {
    wd_reader input = wd_reader_open(builder, path);
    struct definition *definitions = NULL;
    uint32_t count = 0;
    for (char *line; (line = wd_reader_statement(&input)) != NULL;) {
        struct definition definition;
        if (!read_definition(&input, line, &definition))
            continue;
        definition.position = count;
        definitions = wd_reader_grow(&input, definitions, count, sizeof definition);
        definitions[count++] = definition;
    }
    if (count == 0)
        wd_refuse(builder, "%s: there is no circuit in it", input.path);
    return wd_loader_result(builder, resolve_signals(&input, definitions, count), count * sizeof(struct part), size);
}

struct netlist netlist_read(wd_builder *builder, const char *path) {
    size_t size;
    const struct part *parts = wd_load(builder, load_parts, path, &size);
    return (struct netlist){parts, (uint32_t)(size / sizeof *parts)};
}

/* A synthetic circuit is a row of blocks. Each has an input, then flip-flops, then gates. A gate reads only earlier
 * parts of its block, or a flip-flop of any block, so that every loop passes through a flip-flop. */
enum { BLOCK_PARTS = 200, BLOCK_FLIP_FLOPS = 14, GATE_REACH = 40, ONE_LONG_WIRE_IN = 25 };

static uint32_t draw_driver(uint64_t bits, uint32_t position, uint32_t count) {
    const uint32_t place = position % BLOCK_PARTS;
    const uint32_t choice = (uint32_t)(bits >> 32);
    if (bits % ONE_LONG_WIRE_IN == 0)
        return choice % (count / BLOCK_PARTS) * BLOCK_PARTS + 1 + place % BLOCK_FLIP_FLOPS;
    return position - 1 - choice % (place < GATE_REACH ? place : GATE_REACH);
}

static struct part draw_part(const wd_builder *builder, uint32_t position, uint32_t count) {
    static const enum function mix[] = {NOT, NOT, NOT, BUFF, AND, NAND, NAND, OR, NOR, XOR};
    const uint32_t place = position % BLOCK_PARTS;
    if (place == 0)
        return (struct part){.function = INPUT};
    if (place <= BLOCK_FLIP_FLOPS) {
        const uint32_t late_gate = position - place + BLOCK_PARTS - place;
        return (struct part){.function = DFF, .pin_count = 1, .drivers = {late_gate % count}};
    }
    struct part gate = {.function = mix[wd_build_random(builder, position, 0) % (sizeof mix / sizeof *mix)]};
    gate.pin_count = has_one_pin(gate.function) ? 1 : 2;
    for (uint32_t pin = 0; pin < gate.pin_count; pin++)
        gate.drivers[pin] = draw_driver(wd_build_random(builder, position, 1 + pin), position, count);
    return gate;
}

struct netlist netlist_synthesize(wd_builder *builder, uint32_t count) {
    if (count < BLOCK_PARTS)
        wd_refuse(builder, "a synthetic circuit has at least %d parts", BLOCK_PARTS);
    struct part *parts = wd_alloc(builder, count, sizeof *parts);
    for (uint32_t position = 0; position < count; position++)
        parts[position] = draw_part(builder, position, count);
    return (struct netlist){parts, count};
}
