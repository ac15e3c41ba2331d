/* Times the reference coordinator on the nested workload. Usage: time_reference UNTIL [NAME VALUE]... */
#include "base/clock.h"
#include "reference/reference.h"
#include "workloads/workloads.h"

#include <stdio.h>

static void ignore(struct sink *sink, const struct effect *effect) {
}

int main(int argc, char **argv) {
    const size_t count = argc > 2 ? (size_t)(argc - 2) / 2 : 0;
    struct setting *settings = allocate(count * sizeof *settings);
    for (size_t i = 0; i < count; i++)
        settings[i] = (struct setting){argv[2 + 2 * i], argv[3 + 2 * i]};
    const double start = clock_seconds();
    bytes refusal = {0};
    struct model *model = model_build(&(struct model_request){&nested_model, settings, count, argv[1], 1}, &refusal);
    free(settings);
    if (!model) {
        (void)fprintf(stderr, "%s\n", bytes_text(&refusal));
        return 2;
    }
    struct sink sink = {ignore};
    struct reference *reference = reference_new(model, (struct wanted_effects){0}, UINT64_MAX, &sink);
    reference_step(reference);
    const double ready = clock_seconds();
    while (reference_step(reference))
        continue;
    const struct ending ending = reference_ending(reference);
    printf("{\"work\": %llu, \"simulate_seconds\": %f, \"setup_seconds\": %f}\n",
           (unsigned long long)ending.internal + ending.external, clock_seconds() - ready, ready - start);
    reference_free(reference);
    model_free(model);
    return ending.ended == ENDED_FAILED;
}
