/* Lists the files that a build reads, so that a checkpoint can recognise them and a run can spare them. */
#include "base/hash.h"
#include "model/builder.h"

void wd_note_input(wd_builder *builder, const char *path, const void *data, size_t size) {
    VECTOR_PUSH(builder->model->inputs) =
        (struct model_input){wd_format(builder, "%s", path), size, hash_bytes(data, size)};
}
