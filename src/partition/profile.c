#include "partition/profile.h"

#include "base/hash.h"
#include "partition/line_reader.h"

#include <inttypes.h>

enum { PROFILE_VERSION = 1 };

struct profile profile_new(const struct model *model) {
    return (struct profile){allocate_zeroed(model->root->atomics, sizeof(struct activity))};
}

void profile_free(struct profile *profile) {
    free(profile->activities);
    free(profile->exchanges.items);
    *profile = (struct profile){0};
}

/* Changes if any place comes to stand for another atomic. Files hold it, so it is part of their format. */
static uint64_t fingerprint(const struct model *model) {
    uint64_t hash = 0;
    for (size_t i = 0; i < model->hierarchy.count; i++) {
        const wd_coupled *coupled = model->hierarchy.items[i];
        for (size_t j = 0; j < coupled->components.count; j++) {
            const struct component *component = &coupled->components.items[j];
            hash = hash_mix(hash_mix(hash, component->name_hash),
                            (uint64_t)component->first_place << 32 | component->elements);
        }
    }
    return hash >> 1;
}

static void print_row(bytes *text, const char *keyword, const uint64_t *numbers, size_t count) {
    bytes_append_text(text, keyword);
    for (size_t i = 0; i < count; i++) {
        bytes_append_char(text, ' ');
        bytes_append_integer(text, (int64_t)numbers[i]);
    }
    bytes_append_char(text, '\n');
}

void profile_print(const struct profile *profile, const struct model *model, bytes *text) {
    bytes_printf(text, "warpdevs profile %d\natomics %" PRIu32 "\nfingerprint %" PRIu64 "\n", PROFILE_VERSION,
                 model->root->atomics, fingerprint(model));
    bytes_append_text(text, "# atomic PLACE TRANSITIONS NANOSECONDS\n");
    for (uint32_t place = 0; place < model->root->atomics; place++) {
        const struct activity activity = profile->activities[place];
        if (activity.transitions > 0)
            print_row(text, "atomic", (uint64_t[]){place, activity.transitions, activity.nanoseconds}, 3);
    }
    bytes_append_text(text, "# messages FROM TO COUNT LEAST_DELAY_IN_TICKS\n");
    for (size_t i = 0; i < profile->exchanges.count; i++) {
        const struct exchange sent = profile->exchanges.items[i];
        print_row(text, "messages", (uint64_t[]){sent.from, sent.to, sent.messages, (uint64_t)sent.least_delay}, 4);
    }
    bytes_append_text(text, "end\n");
}

static bool read_place(struct line_reader *reader, size_t word, const struct model *model, uint32_t *place) {
    uint64_t number = 0;
    const bool read = line_reader_number(reader, word, "place", model->root->atomics, &number);
    *place = (uint32_t)number;
    return read;
}

static bool read_activity(struct line_reader *reader, const struct model *model, struct profile *profile) {
    uint32_t place = 0;
    struct activity activity;
    if (!line_reader_expect(reader, 4, "atomic PLACE TRANSITIONS NANOSECONDS") ||
        !read_place(reader, 1, model, &place) ||
        !line_reader_number(reader, 2, "count", INT64_MAX, &activity.transitions) ||
        !line_reader_number(reader, 3, "time", INT64_MAX, &activity.nanoseconds))
        return false;
    if (profile->activities[place].transitions > 0)
        return line_reader_refuse(reader, "atomic %" PRIu32 " is listed twice", place);
    profile->activities[place] = activity;
    return true;
}

static bool read_exchange(struct line_reader *reader, const struct model *model, struct profile *profile) {
    struct exchange exchange;
    uint64_t delay = 0;
    if (!line_reader_expect(reader, 5, "messages FROM TO COUNT LEAST_DELAY_IN_TICKS") ||
        !read_place(reader, 1, model, &exchange.from) || !read_place(reader, 2, model, &exchange.to) ||
        !line_reader_number(reader, 3, "count", INT64_MAX, &exchange.messages) ||
        !line_reader_number(reader, 4, "delay", INT64_MAX, &delay))
        return false;
    exchange.least_delay = (wd_time)delay;
    VECTOR_PUSH(profile->exchanges) = exchange;
    return true;
}

static bool read_identity(struct line_reader *reader, const struct model *model) {
    uint64_t value = 0;
    if (!line_reader_setting(reader, "atomics", &value))
        return false;
    if (value != model->root->atomics)
        return line_reader_refuse(reader, "it is a profile of %" PRIu64 " atomics, and the model has %" PRIu32, value,
                                  model->root->atomics);
    return line_reader_setting(reader, "fingerprint", &value) &&
           (value == fingerprint(model) ||
            line_reader_refuse(reader, "it is a profile of a model with other components; record it again"));
}

static bool read_rows(struct line_reader *reader, const struct model *model, struct profile *profile) {
    while (line_reader_next(reader)) {
        if (line_reader_starts(reader, "end"))
            return line_reader_next(reader) ? line_reader_refuse(reader, "this follows \"end\"") : !reader->failed;
        if (line_reader_starts(reader, "atomic"))
            read_activity(reader, model, profile);
        else if (line_reader_starts(reader, "messages"))
            read_exchange(reader, model, profile);
        else
            line_reader_refuse(reader, "\"%.40s\" is not atomic, messages or end", reader->words[0]);
    }
    return line_reader_refuse(reader, "the file is cut short: its last line must be \"end\"");
}

bool profile_read(struct profile *profile, const struct model *model, const char *path, bytes *problem) {
    struct line_reader reader;
    const bool read = line_reader_open(&reader, path, "profile", PROFILE_VERSION, problem) &&
                      read_identity(&reader, model) && read_rows(&reader, model, profile);
    line_reader_close(&reader);
    return read;
}
