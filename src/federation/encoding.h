/* HLA's standard encodings, as IEEE 1516.2 defines them, between a port's messages and the values on the wire. */
#pragma once

#include "federation/rti.h"
#include "time/ticks.h"

enum encoding_kind {
    ENCODING_INTEGER, /* in two's complement */
    ENCODING_OCTET,
    ENCODING_BOOLEAN,
    ENCODING_FLOAT,
    ENCODING_STRING, /* of a choice's name */
    ENCODING_OPAQUE, /* a count, and so many bytes */
    ENCODING_RAW,    /* bytes that the model encodes by itself */
};

struct encoding {
    const char *name;
    enum encoding_kind kind;
    uint8_t size; /* of a number, or of a character */
    bool is_little_endian;
};

/* It ends with {0}. */
extern const struct encoding encodings[];

/* NULL if there is none of that name. */
const struct encoding *encoding_named(const char *name);

/* One piece of a message. */
struct part {
    enum part_source { PART_FIELD, PART_INDEX, PART_BYTES } source;
    const wd_field *field; /* for PART_FIELD */
    const struct encoding *encoding;
};

const struct encoding *part_default_encoding(const struct part *part);
bool part_fits_encoding(const struct part *part);

/* A parameter or an attribute. */
struct member {
    const char *name;
    const struct part *parts;
    size_t part_count;
    bool is_record; /* an HLAfixedRecord of its parts; otherwise it has one */
};

/* The first field that it holds as a count of the model's ticks, or NULL. */
const wd_field *member_field_in_ticks(const struct member *member);

/* Appends the member's value. False, with the reason added to `problem`, if an encoding cannot hold a number. */
bool member_encode(const struct member *member, const struct tick_scale *scale, const wd_message *message, bytes *value,
                   bytes *problem);

/* A message that is being put together. For a type with fields, `data` has the struct's size throughout. */
struct draft {
    bytes data;
    uint32_t index;
};

/* Writes the member's parts into the draft. False, with the reason added to `problem`, if the value is malformed. */
bool member_decode(const struct member *member, const struct tick_scale *scale, struct rti_value value,
                   struct draft *draft, bytes *problem);
