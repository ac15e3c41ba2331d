/* The list of files that a build has read, by which a checkpoint recognises them and a run spares them. */
#include "base/hash.h"
#include "model/builder.h"

void wd_note_input(wd_builder *builder, const char *path, const void *data, size_t size) {
    const struct model_input input = {wd_format(builder, "%s", path), hash_bytes(data, size), size};
    VECTOR_PUSH(builder->model->inputs) = input;
}

/* Each is its struct, followed by its path. */
void inputs_encode(const struct model *model, size_t first, bytes *encoded) {
    for (size_t i = first; i < model->inputs.count; i++) {
        const struct model_input *input = &model->inputs.items[i];
        bytes_append(encoded, input, sizeof *input);
        bytes_append(encoded, input->path, strlen(input->path) + 1);
    }
}

void builder_note_inputs(wd_builder *builder, const bytes *encoded) {
    for (size_t done = 0; done < encoded->count;) {
        struct model_input input;
        memcpy(&input, encoded->items + done, sizeof input);
        done += sizeof input;
        input.path = wd_format(builder, "%s", encoded->items + done);
        done += strlen(input.path) + 1;
        VECTOR_PUSH(builder->model->inputs) = input;
    }
}

void builder_share_inputs(wd_builder *builder, size_t first) {
    bytes list = {0};
    inputs_encode(builder->model, first, &list);
    builder->request->share(builder->request->share_argument, &list);
    if (!builder->request->loads)
        builder_note_inputs(builder, &list);
    bytes_free(&list);
}
