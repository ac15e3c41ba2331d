/* The list of files that a build has read, by which a checkpoint recognises them and a run spares them. */
#include "base/hash.h"
#include "model/builder.h"

void wd_note_input(wd_builder *builder, const char *path, const void *data, size_t size) {
    const struct model_input input = {wd_format(builder, "%s", path), hash_bytes(data, size), size};
    VECTOR_PUSH(builder->model->inputs) = input;
}

/* Each is sent as its struct, followed by its path. */
void builder_share_inputs(wd_builder *builder, size_t first) {
    struct model *model = builder->model;
    bytes list = {0};
    for (size_t i = first; i < model->inputs.count; i++) {
        const struct model_input *input = &model->inputs.items[i];
        bytes_append(&list, input, sizeof *input);
        bytes_append(&list, input->path, strlen(input->path) + 1);
    }
    builder->request->share(builder->request->share_argument, &list);
    for (size_t done = 0; !builder->request->loads && done < list.count;) {
        struct model_input input;
        memcpy(&input, list.items + done, sizeof input);
        done += sizeof input;
        input.path = wd_format(builder, "%s", list.items + done);
        done += strlen(input.path) + 1;
        VECTOR_PUSH(model->inputs) = input;
    }
    bytes_free(&list);
}
