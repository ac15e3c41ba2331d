/* Any bytes as a CAIDA file are refused with its name, or give a graph whose sessions pair up. */
#include "bgp/as_graph.h"
#include "model/model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct sample {
    const uint8_t *data;
    size_t size;
};

static void *load(wd_builder *builder, const void *argument, size_t *size) {
    const struct sample *sample = argument;
    wd_reader input = wd_reader_from_bytes(builder, "sample", sample->data, sample->size);
    return as_graph_read_caida(&input, size);
}

static bool is_sound(const struct as_graph *graph, const struct as *as, uint32_t session) {
    const struct session *end = &as_sessions(graph, as)[session];
    if (end->neighbour >= graph->as_count || end->reverse >= as_degree(&graph->ases[end->neighbour]))
        return false;
    const struct as *neighbour = &graph->ases[end->neighbour];
    const struct session *back = &as_sessions(graph, neighbour)[end->reverse];
    const bool is_in_order =
        session == 0 || as_relation(as, session - 1) != as_relation(as, session) || end[-1].neighbour < end->neighbour;
    return is_in_order && neighbour != as && &graph->ases[back->neighbour] == as && back->reverse == session &&
           as_relation(as, session) + as_relation(neighbour, end->reverse) == PROVIDER;
}

static wd_coupled *build(wd_builder *builder, const void *sample) {
    const struct as_graph *graph = wd_load(builder, load, sample, NULL);
    for (const struct as *as = graph->ases; as < graph->ases + graph->as_count; as++)
        for (uint32_t session = 0; session < as_degree(as); session++)
            if (!is_sound(graph, as, session))
                abort();
    return wd_coupled_new(builder, "Empty", NULL, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const wd_model definition = {.name = "caida", .build = build};
    bytes refusal = {0};
    struct model *model = model_build(
        &(struct model_request){&definition, .argument = &(struct sample){data, size}, .loads = true}, &refusal);
    if (!model && strncmp(bytes_text(&refusal), "sample:", strlen("sample:")) != 0)
        abort();
    model_free(model);
    bytes_free(&refusal);
    return 0;
}
