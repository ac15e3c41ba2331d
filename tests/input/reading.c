#include "input/reading.h"

#include "model/model.h"

struct reading {
    const char *path;
    describer *describe;
    const void *argument;
};

/* Hands the description back as the refusal, which also shows that one leaks nothing. */
static void *load(wd_builder *builder, const void *argument, size_t *size) {
    const struct reading *reading = argument;
    wd_reader input = wd_reader_open(builder, reading->path);
    wd_refuse(builder, "%s", reading->describe(&input, reading->argument));
}

static wd_coupled *build(wd_builder *builder, const void *reading) {
    wd_load(builder, load, reading, NULL);
    return NULL;
}

const char *describe_file(const char *path, describer *describe, const void *argument) {
    const wd_model definition = {.name = "reader", .time_unit = "s", .tick = "1e-3", .build = build};
    const struct reading reading = {path, describe, argument};
    bytes refusal = {0};
    model_build(&(struct model_request){&definition, .argument = &reading, .loads = true}, &refusal);
    const char *text = text_format("%s", bytes_text(&refusal));
    bytes_free(&refusal);
    return text;
}
