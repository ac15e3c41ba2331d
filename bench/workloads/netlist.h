/* A logic circuit as a list of parts, each of which drives one signal. */
#pragma once

#include <warpdevs.h>

enum function { INPUT, DFF, BUFF, NOT, AND, NAND, OR, NOR, XOR, XNOR, FUNCTIONS };

enum { MAX_PINS = 16 };

struct part {
    enum function function;
    uint32_t pin_count;
    uint32_t drivers[MAX_PINS]; /* for each pin, a position in the list */
};

struct netlist {
    const struct part *parts;
    uint32_t count;
};

/* Reads the .bench format of the ISCAS benchmarks: lines such as "INPUT(a)", "OUTPUT(c)" and "c = NAND(a, b)". */
struct netlist netlist_read(wd_builder *builder, const char *path);
/* A random sequential circuit of so many parts, whose wires are mostly short. */
struct netlist netlist_synthesize(wd_builder *builder, uint32_t count);
