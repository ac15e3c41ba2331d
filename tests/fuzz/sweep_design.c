/* Any bytes as a design file, or as the list of a --vary, are refused or give a design within the limit. */
#include "builtin.h"
#include "sample_file.h"
#include "sweep/design.h"

enum { MOST_POINTS = 500 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct sample {
    const char *path, *list; /* one of the two */
    struct design design;
};

static void draft(wd_builder *builder, void *argument) {
    struct sample *sample = argument;
    const struct drafting drafting = {builder, &sample->design, MOST_RUNS / MOST_POINTS};
    if (sample->path)
        design_add_file(&drafting, sample->path);
    else
        design_add_list(&drafting, sample->list);
}

static void try_sample(const wd_model *model, struct sample sample) {
    bytes refusal = {0};
    if (model_inspect(&(struct model_request){model, .loads = true}, draft, &sample, &refusal)) {
        const size_t points = design_points(&sample.design);
        if (points == 0 || points > MOST_POINTS)
            abort();
        for (size_t column = 0; column < sample.design.columns.count; column++)
            if (design_value(&sample.design, points - 1, column)[0] == '\0')
                abort();
    }
    design_free(&sample.design);
    bytes_free(&refusal);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    bytes path = {0};
    bytes list = {0};
    const int descriptor = sample_file_open(data, size, &path);
    bytes_append(&list, data, size);
    for (const wd_model *const *model = builtin_models; *model; model++) {
        if (strcmp((*model)->name, "queueing") != 0 && strcmp((*model)->name, "bgp") != 0)
            continue;
        try_sample(*model, (struct sample){.path = bytes_text(&path)});
        try_sample(*model, (struct sample){.list = bytes_text(&list)});
    }
    bytes_free(&path);
    bytes_free(&list);
    close(descriptor);
    return 0;
}
