#include "federation/encoding.h"

#include "model/model.h"

#include <float.h>
#include <math.h>

/* A variable array, and so a string or opaque data, starts with its count as an HLAinteger32BE. */
enum { COUNT_SIZE = 4 };

const struct encoding encodings[] = {
    {"HLAinteger16BE", ENCODING_INTEGER, 2},
    {"HLAinteger32BE", ENCODING_INTEGER, 4},
    {"HLAinteger64BE", ENCODING_INTEGER, 8},
    {"HLAinteger16LE", ENCODING_INTEGER, 2, true},
    {"HLAinteger32LE", ENCODING_INTEGER, 4, true},
    {"HLAinteger64LE", ENCODING_INTEGER, 8, true},
    {"HLAfloat32BE", ENCODING_FLOAT, 4},
    {"HLAfloat64BE", ENCODING_FLOAT, 8},
    {"HLAfloat32LE", ENCODING_FLOAT, 4, true},
    {"HLAfloat64LE", ENCODING_FLOAT, 8, true},
    {"HLAoctet", ENCODING_OCTET, 1},
    {"HLAboolean", ENCODING_BOOLEAN, 4},
    {"HLAASCIIstring", ENCODING_STRING, 1},
    {"HLAunicodeString", ENCODING_STRING, 2},
    {"HLAopaqueData", ENCODING_OPAQUE, 1},
    {"raw", ENCODING_RAW, 1},
    {0},
};

const struct encoding *encoding_named(const char *name) {
    const struct encoding *encoding = encodings;
    while (encoding->name && strcmp(encoding->name, name) != 0)
        encoding++;
    return encoding->name ? encoding : NULL;
}

static bool is_of_kind(const struct part *part, wd_kind kind) {
    return part->source == PART_FIELD && part->field->kind == kind;
}

const struct encoding *part_default_encoding(const struct part *part) {
    if (part->source == PART_BYTES)
        return encoding_named("HLAopaqueData");
    if (part->source == PART_INDEX || is_of_kind(part, WD_CHOICE))
        return encoding_named("HLAinteger32BE");
    return encoding_named(is_of_kind(part, WD_REAL) ? "HLAfloat64BE" : "HLAinteger64BE");
}

static bool are_ascii(const char *const *names) {
    for (; *names; names++)
        for (const char *letter = *names; *letter; letter++)
            if (*letter & 0x80)
                return false;
    return true;
}

bool part_fits_encoding(const struct part *part) {
    const enum encoding_kind kind = part->encoding->kind;
    if (kind == ENCODING_STRING)
        return is_of_kind(part, WD_CHOICE) && are_ascii(part->field->choices);
    return (part->source == PART_BYTES) == (kind == ENCODING_OPAQUE || kind == ENCODING_RAW);
}

/* In a record, each part starts at a multiple of this. */
static size_t boundary_of(const struct encoding *encoding) {
    return encoding->kind == ENCODING_STRING || encoding->kind == ENCODING_OPAQUE ? COUNT_SIZE : encoding->size;
}

static const char *name_of(const struct part *part) {
    return part->source == PART_FIELD ? part->field->name : "the index";
}

static bool is_whole_within(long double number, long double least, long double most) {
    return number >= least && number <= most && number == truncl(number);
}

/* A time goes as ticks into an integer, and as time units into a float. */
static bool is_in_units(const struct part *part) {
    return is_of_kind(part, WD_TIME) && part->encoding->kind == ENCODING_FLOAT;
}

const wd_field *member_field_in_ticks(const struct member *member) {
    for (const struct part *part = member->parts; part < member->parts + member->part_count; part++)
        if (is_of_kind(part, WD_TIME) && !is_in_units(part))
            return part->field;
    return NULL;
}

/* ---- Encoding ---- */

static void put_bits(bytes *value, uint64_t bits, size_t size, bool is_little_endian) {
    unsigned char *octets = bytes_extend(value, size);
    for (size_t i = 0; i < size; i++)
        octets[is_little_endian ? i : size - 1 - i] = (unsigned char)(bits >> 8 * i);
}

/* A long double holds any integer and any double. */
static long double number_in(const struct part *part, const struct tick_scale *scale, const wd_message *message) {
    if (part->source == PART_INDEX)
        return message->index;
    union {
        int choice;
        int64_t integer;
        double real;
    } field = {0};
    memcpy(&field, (const char *)message->data + part->field->offset, field_size(part->field));
    if (is_in_units(part))
        return field.integer == WD_NEVER ? INFINITY : (double)field.integer / scale->per_unit;
    if (part->field->kind == WD_CHOICE)
        return field.choice;
    return part->field->kind == WD_REAL ? field.real : (long double)field.integer;
}

/* False if the encoding cannot hold it. Only what is no count may be rounded. */
static bool find_bits(const struct part *part, long double number, uint64_t *bits) {
    const struct encoding *encoding = part->encoding;
    if (encoding->kind != ENCODING_FLOAT) {
        const long double sign = (long double)(UINT64_C(1) << (8 * encoding->size - 1));
        const bool fits = encoding->kind == ENCODING_INTEGER
                              ? is_whole_within(number, -sign, sign - 1)
                              : is_whole_within(number, 0, encoding->kind == ENCODING_OCTET ? UINT8_MAX : 1);
        *bits = fits ? (uint64_t)(int64_t)number : 0;
        return fits;
    }
    const bool may_round = is_of_kind(part, WD_REAL) || is_in_units(part);
    if (encoding->size == sizeof(double)) {
        const double real = (double)number;
        memcpy(bits, &real, sizeof real);
        return may_round || real == number;
    }
    if (isfinite(number) && fabsl(number) > FLT_MAX)
        return false;
    const float real = (float)number;
    uint32_t word = 0;
    memcpy(&word, &real, sizeof real);
    *bits = word;
    return may_round || real == number;
}

static bool put_choice(const struct part *part, long double number, bytes *value) {
    const char *const *name = part->field->choices;
    while (*name && (long double)(name - part->field->choices) != number)
        name++;
    if (!*name)
        return false;
    put_bits(value, strlen(*name), COUNT_SIZE, false);
    for (const char *letter = *name; *letter; letter++)
        put_bits(value, (unsigned char)*letter, part->encoding->size, false);
    return true;
}

static bool put_part(const struct part *part, const struct tick_scale *scale, const wd_message *message, bytes *value,
                     bytes *problem) {
    const struct encoding *encoding = part->encoding;
    if (part->source == PART_BYTES) {
        if (encoding->kind == ENCODING_OPAQUE)
            put_bits(value, message->size, COUNT_SIZE, false);
        bytes_append(value, message->data, message->size);
        return true;
    }
    const long double number = number_in(part, scale, message);
    uint64_t bits = 0;
    const bool fits =
        encoding->kind == ENCODING_STRING ? put_choice(part, number, value) : find_bits(part, number, &bits);
    if (!fits)
        bytes_printf(problem, "%s is %.19Lg, which %s cannot hold", name_of(part), number, encoding->name);
    else if (encoding->kind != ENCODING_STRING)
        put_bits(value, bits, encoding->size, encoding->is_little_endian);
    return fits;
}

bool member_encode(const struct member *member, const struct tick_scale *scale, const wd_message *message, bytes *value,
                   bytes *problem) {
    const size_t start = value->count;
    for (const struct part *part = member->parts; part < member->parts + member->part_count; part++) {
        while ((value->count - start) % boundary_of(part->encoding) != 0)
            bytes_append_char(value, 0);
        if (!put_part(part, scale, message, value, problem))
            return false;
    }
    return true;
}

/* ---- Decoding ---- */

struct reading {
    const unsigned char *octets;
    size_t size, done;
    bytes *problem;
};

static bool has_room(const struct reading *reading, const struct encoding *encoding, uint64_t wanted) {
    if (reading->done <= reading->size && wanted <= reading->size - reading->done)
        return true;
    bytes_printf(reading->problem, "it has %zu bytes, which end within its %s", reading->size, encoding->name);
    return false;
}

static uint64_t take_bits(struct reading *reading, size_t size, bool is_little_endian) {
    uint64_t bits = 0;
    for (size_t i = 0; i < size; i++)
        bits |= (uint64_t)reading->octets[reading->done + (is_little_endian ? i : size - 1 - i)] << 8 * i;
    reading->done += size;
    return bits;
}

/* Of a variable array. False unless all its items are there. */
static bool take_count(struct reading *reading, const struct encoding *encoding, size_t *count) {
    if (!has_room(reading, encoding, COUNT_SIZE))
        return false;
    *count = take_bits(reading, COUNT_SIZE, false);
    return has_room(reading, encoding, (uint64_t)*count * encoding->size);
}

static bool take_bytes(struct reading *reading, const struct encoding *encoding, bytes *data) {
    size_t count = reading->size - MIN(reading->done, reading->size);
    if (encoding->kind == ENCODING_OPAQUE && !take_count(reading, encoding, &count))
        return false;
    data->count = 0;
    if (count > 0)
        bytes_append(data, reading->octets + reading->done, count);
    reading->done += count;
    return true;
}

static bool spells(struct reading reading, const struct encoding *encoding, size_t length, const char *name) {
    if (strlen(name) != length)
        return false;
    for (; *name; name++)
        if (take_bits(&reading, encoding->size, false) != (unsigned char)*name)
            return false;
    return true;
}

static bool take_choice(struct reading *reading, const struct part *part, long double *number) {
    size_t length = 0;
    if (!take_count(reading, part->encoding, &length))
        return false;
    for (const char *const *name = part->field->choices; *name; name++) {
        if (spells(*reading, part->encoding, length, *name)) {
            *number = (long double)(name - part->field->choices);
            reading->done += length * part->encoding->size;
            return true;
        }
    }
    bytes_append_text(reading->problem, "its text is not one of ");
    bytes_append_names(reading->problem, part->field->choices);
    return false;
}

static bool take_number(struct reading *reading, const struct encoding *encoding, long double *number) {
    if (!has_room(reading, encoding, encoding->size))
        return false;
    const uint64_t bits = take_bits(reading, encoding->size, encoding->is_little_endian);
    if (encoding->kind == ENCODING_FLOAT) {
        const uint32_t word = (uint32_t)bits;
        float single = 0;
        double real = 0;
        memcpy(&single, &word, sizeof single);
        memcpy(&real, &bits, sizeof real);
        *number = encoding->size == sizeof single ? single : real;
    } else if (encoding->kind == ENCODING_INTEGER) {
        const uint64_t sign = UINT64_C(1) << (8 * encoding->size - 1);
        *number = (long double)(int64_t)((bits ^ sign) - sign);
    } else {
        *number = (long double)bits;
    }
    if (encoding->kind != ENCODING_BOOLEAN || bits <= 1)
        return true;
    bytes_printf(reading->problem, "%.0Lf is not an HLAboolean", *number);
    return false;
}

/* False if the part cannot hold it. */
static bool store_number(const struct part *part, const struct tick_scale *scale, long double number,
                         struct draft *draft) {
    if (part->source == PART_INDEX) {
        const bool fits = is_whole_within(number, 0, UINT32_MAX - 1);
        draft->index = fits ? (uint32_t)number : 0;
        return fits;
    }
    char *target = draft->data.items + part->field->offset;
    if (part->field->kind == WD_REAL) {
        memcpy(target, &(double){(double)number}, sizeof(double));
        return true;
    }
    if (is_in_units(part))
        number = number == INFINITY ? (long double)WD_NEVER : roundl(number * scale->per_unit);
    const bool is_choice = part->field->kind == WD_CHOICE;
    if (!(is_choice ? is_whole_within(number, INT32_MIN, INT32_MAX)
                    : is_whole_within(number, (long double)INT64_MIN, (long double)INT64_MAX)))
        return false;
    if (is_choice)
        memcpy(target, &(int){(int)number}, sizeof(int));
    else
        memcpy(target, &(int64_t){(int64_t)number}, sizeof(int64_t));
    return true;
}

static bool take_part(struct reading *reading, const struct part *part, const struct tick_scale *scale,
                      struct draft *draft) {
    if (part->source == PART_BYTES)
        return take_bytes(reading, part->encoding, &draft->data);
    long double number = 0;
    if (!(part->encoding->kind == ENCODING_STRING ? take_choice(reading, part, &number)
                                                  : take_number(reading, part->encoding, &number)))
        return false;
    if (store_number(part, scale, number, draft))
        return true;
    bytes_printf(reading->problem, "%s cannot be %.19Lg", name_of(part), number);
    return false;
}

bool member_decode(const struct member *member, const struct tick_scale *scale, struct rti_value value,
                   struct draft *draft, bytes *problem) {
    struct reading reading = {value.data, value.size, .problem = problem};
    for (const struct part *part = member->parts; part < member->parts + member->part_count; part++) {
        reading.done = ROUND_UP(reading.done, boundary_of(part->encoding));
        if (!take_part(&reading, part, scale, draft))
            return false;
    }
    if (reading.done < reading.size)
        bytes_printf(problem, "it has %zu bytes where %zu are expected", reading.size, reading.done);
    return reading.done >= reading.size;
}
