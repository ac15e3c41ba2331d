/* A random network of leaky integrate-and-fire neurons, of which every fifth inhibits. Each also receives pulses from
 * outside, at random. A spike reaches all the neuron's synapses, each after the delay of its axon. */
#include "workloads.h"

struct neurons {
    int64_t count, synapses;
    double drive, weight, inhibition;
    wd_time delay;
};

struct network {
    const struct neurons *neurons;
    uint64_t *draws; /* for each synapse, the random bits that choose its target and delay */
};

struct neuron {
    double potential; /* in mV above rest, at the last transition */
    wd_time next_pulse, refractory_until;
    int64_t spikes;
};

enum { ONE_INHIBITORY_IN = 5 };
static const double threshold_mv = 20, reset_mv = 10, pulse_mv = 2, leak_seconds = 20e-3, refractory_seconds = 2e-3;

static void plan_pulse(wd_context *ctx, struct neuron *neuron) {
    const struct neurons *neurons = wd_parameters(ctx);
    neuron->next_pulse = wd_now(ctx) + wd_to_ticks(ctx, wd_exponential(ctx, 1 / neurons->drive));
}

static bool is_spiking(const struct neuron *neuron) {
    return neuron->potential >= threshold_mv;
}

static void integrate(wd_context *ctx, struct neuron *neuron, double input_mv) {
    if (is_spiking(neuron) || wd_now(ctx) < neuron->refractory_until)
        return;
    neuron->potential = neuron->potential * wd_math_exp(-wd_to_units(ctx, wd_elapsed(ctx)) / leak_seconds) + input_mv;
}

static void neuron_init(wd_context *ctx, void *state) {
    struct neuron *neuron = state;
    neuron->potential = wd_uniform(ctx, 0, threshold_mv);
    plan_pulse(ctx, neuron);
}

static wd_time neuron_time_advance(wd_context *ctx, const void *state) {
    const struct neuron *neuron = state;
    return is_spiking(neuron) ? 0 : neuron->next_pulse - wd_now(ctx);
}

static void neuron_output(wd_context *ctx, const void *neuron) {
    const struct neurons *neurons = wd_parameters(ctx);
    if (!is_spiking(neuron))
        return;
    const double weight = neurons->weight * (wd_index(ctx) % ONE_INHIBITORY_IN == 0 ? -neurons->inhibition : 1);
    wd_send(ctx, 0, &weight, sizeof weight);
}

static void neuron_internal(wd_context *ctx, void *state) {
    struct neuron *neuron = state;
    if (is_spiking(neuron)) {
        neuron->potential = reset_mv;
        neuron->refractory_until = wd_now(ctx) + wd_to_ticks(ctx, refractory_seconds);
        neuron->spikes++;
    } else {
        integrate(ctx, neuron, pulse_mv);
        plan_pulse(ctx, neuron);
    }
}

static void neuron_external(wd_context *ctx, void *neuron, const wd_message *input) {
    integrate(ctx, neuron, *(const double *)wd_payload(ctx, input, sizeof(double)));
}

static void neuron_report(wd_context *ctx, const void *neuron) {
    wd_report_count(ctx, "spikes", ((const struct neuron *)neuron)->spikes);
}

static const wd_atomic neuron_type = {
    .name = "Neuron",
    .inputs = WD_NAMES("dendrite"),
    .outputs = WD_NAMES("axon"),
    .state_size = sizeof(struct neuron),
    .init = neuron_init,
    .time_advance = neuron_time_advance,
    .output = neuron_output,
    .internal = neuron_internal,
    .external = neuron_external,
    .report = neuron_report,
};

static bool wire_synapse(const void *data, uint32_t neuron, uint32_t which, wd_wire *wire) {
    const struct network *network = data;
    const struct neurons *neurons = network->neurons;
    if (which >= neurons->synapses)
        return false;
    const uint64_t bits = network->draws[neuron * neurons->synapses + which];
    wire->element = (uint32_t)bits % (uint32_t)neurons->count;
    wire->delay = neurons->delay + (wd_time)(bits >> 32) % (neurons->delay + 1);
    return true;
}

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const struct neurons *neurons = parameters;
    const size_t synapses = (size_t)(neurons->count * neurons->synapses);
    struct network *network = wd_alloc(builder, 1, sizeof *network);
    *network = (struct network){neurons, wd_alloc(builder, synapses, sizeof *network->draws)};
    for (size_t synapse = 0; synapse < synapses; synapse++)
        network->draws[synapse] = wd_build_random(builder, 0, synapse);
    wd_coupled *root = wd_coupled_new(builder, "Neurons", NULL, NULL);
    wd_add_atomic_array(root, "neuron", neurons->count, &neuron_type, neurons);
    wd_couple_by(root, "neuron.axon", WD_NAMES("neuron.dendrite"), wire_synapse, network);
    return root;
}

const wd_model neurons_model = {
    .name = "neurons",
    .help = "A random network of spiking neurons",
    .time_unit = "s",
    .tick = "1e-6",
    .until = "0.3",
    .parameters =
        (const wd_field[]){
            {WD_FIELD(struct neurons, count, WD_INTEGER), "10000", "neurons", .min = 1, .max = 1e8},
            {WD_FIELD(struct neurons, synapses, WD_INTEGER), "100", "on a neuron's axon", .min = 1, .max = 1e5},
            {WD_FIELD(struct neurons, drive, WD_REAL), "500", "a neuron's pulses from outside", "Hz", .min = 1e-3,
             .max = 1e5},
            {WD_FIELD(struct neurons, weight, WD_REAL), "0.3", "mV that an exciting spike adds"},
            {WD_FIELD(struct neurons, inhibition, WD_REAL), "5", "how much stronger an inhibiting spike is"},
            {WD_FIELD(struct neurons, delay, WD_TIME), "1ms", "of the fastest axon; the slowest takes twice that"},
            {0},
        },
    .parameters_size = sizeof(struct neurons),
    .build = build,
};
