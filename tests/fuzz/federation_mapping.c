/* Any bytes as a mapping file are refused, or give a FOM module and members that can decode any bytes. */
#include "federation/fom.h"
#include "sample_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct order {
    int64_t crates;
    double price;
    wd_time placed;
    int grade;
};

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    static const char *const grades[] = {"standard", "express", NULL};
    static const wd_field fields[] = {{WD_FIELD(struct order, crates, WD_INTEGER)},
                                      {WD_FIELD(struct order, price, WD_REAL), "1"},
                                      {WD_FIELD(struct order, placed, WD_TIME)},
                                      {WD_FIELD(struct order, grade, WD_CHOICE), .choices = grades},
                                      {0}};
    wd_coupled *root = wd_coupled_new(builder, "Ports", WD_NAMES("order[]", "note"), WD_NAMES("stock", "notes[]"));
    wd_declare_input(root, &(wd_port_type){"order", fields, sizeof(struct order)});
    wd_declare_output(root, &(wd_port_type){"stock", fields, sizeof(struct order)});
    return root;
}

/* The file's own last bytes stand for what a partner sends. */
static void decode_all(const struct model *model, const struct binding *binding, const uint8_t *data, size_t size,
                       bytes *text) {
    struct draft draft = {0};
    if (binding->presets)
        bytes_append(&draft.data, binding->presets, binding->port->type->size);
    for (size_t i = 0; i < binding->member_count; i++)
        for (size_t length = 0; length <= MIN(size, 24); length++)
            member_decode(&binding->members[i], &model->scale, (struct rti_value){data + size - length, length}, &draft,
                          text);
    bytes_free(&draft.data);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const wd_model definition = {.name = "ports", .build = build};
    bytes path = {0};
    bytes text = {0};
    const int file = sample_file_open(data, size, &path);
    struct model *model = model_build(&(struct model_request){&definition, .loads = true}, &text);
    struct mapping mapping = {0};
    if (mapping_read(&mapping, model, bytes_text(&path), "federate", &text) && fom_check(&mapping, &text))
        fom_print(&mapping, "ports", true, &text);
    if (text.count == 0)
        abort();
    for (size_t i = 0; i < mapping.count; i++)
        decode_all(model, &mapping.bindings[i], data, size, &text);
    mapping_free(&mapping);
    model_free(model);
    bytes_free(&text);
    bytes_free(&path);
    close(file);
    return 0;
}
