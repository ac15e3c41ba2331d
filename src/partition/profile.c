#include "partition/profile.h"

#include "base/hash.h"
#include "partition/keyword_file.h"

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

struct reading {
    const struct model *model;
    struct profile *profile;
};

static uint32_t read_place(const wd_reader *input, const char *word, const struct model *model) {
    return (uint32_t)wd_reader_integer(input, word, "place", 0, (int64_t)model->root->atomics - 1);
}

static void read_activity(const wd_reader *input, const struct words *words, const struct reading *reading) {
    keyword_file_expect(input, words, 4, "atomic PLACE TRANSITIONS NANOSECONDS");
    const uint32_t place = read_place(input, words->items[1], reading->model);
    struct activity *activity = &reading->profile->activities[place];
    if (activity->transitions > 0)
        wd_reader_refuse(input, "atomic %" PRIu32 " is listed twice", place);
    activity->transitions = (uint64_t)wd_reader_integer(input, words->items[2], "count", 0, INT64_MAX - 1);
    activity->nanoseconds = (uint64_t)wd_reader_integer(input, words->items[3], "time", 0, INT64_MAX - 1);
}

static void read_exchange(const wd_reader *input, const struct words *words, const struct reading *reading) {
    keyword_file_expect(input, words, 5, "messages FROM TO COUNT LEAST_DELAY_IN_TICKS");
    struct exchange exchange;
    exchange.from = read_place(input, words->items[1], reading->model);
    exchange.to = read_place(input, words->items[2], reading->model);
    exchange.messages = (uint64_t)wd_reader_integer(input, words->items[3], "count", 0, INT64_MAX - 1);
    exchange.least_delay = wd_reader_integer(input, words->items[4], "delay", 0, WD_NEVER - 1);
    VECTOR_PUSH(reading->profile->exchanges) = exchange;
}

static void read_identity(wd_reader *input, const struct model *model) {
    const uint64_t atomics = keyword_file_setting(input, "atomics");
    if (atomics != model->root->atomics)
        wd_reader_refuse(input, "it is a profile of %" PRIu64 " atomics, and the model has %" PRIu32, atomics,
                         model->root->atomics);
    if (keyword_file_setting(input, "fingerprint") != fingerprint(model))
        wd_reader_refuse(input, "it is a profile of a model with other components; record it again");
}

static void read_file(wd_reader *input, void *argument) {
    const struct reading *reading = argument;
    keyword_file_begin(input, "profile", PROFILE_VERSION);
    read_identity(input, reading->model);
    for (struct words words; keyword_file_next(input, &words);) {
        if (words_start_with(&words, "atomic"))
            read_activity(input, &words, reading);
        else if (words_start_with(&words, "messages"))
            read_exchange(input, &words, reading);
        else if (!words_start_with(&words, "end"))
            wd_reader_refuse(input, "\"%.40s\" is not atomic, messages or end", words.items[0]);
        else if (keyword_file_next(input, &words))
            wd_reader_refuse(input, "this follows \"end\"");
        else
            return;
    }
    wd_reader_refuse(input, "the file is cut short: its last line must be \"end\"");
}

bool profile_read(struct profile *profile, const struct model *model, const char *path, bytes *problem) {
    return input_read_alone(path, read_file, &(struct reading){model, profile}, problem);
}
