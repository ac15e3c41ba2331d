/* A gate-level circuit: ripple-carry adders of five gates a bit, fed with random operands. Each sum is checked. */
#include <warpdevs.h>

enum gate_kind { FIRST_XOR, FIRST_AND, SUM_XOR, CARRY_AND, CARRY_OR, GATES_IN_A_BIT };
enum { OPERAND_A, OPERAND_B };

struct circuit {
    int64_t adders, bits;
    wd_time delay, period;
};

struct gate {
    bool pins[2], level;
};

static bool evaluate(wd_context *ctx, const struct gate *gate) {
    const enum gate_kind kind = wd_index(ctx) % GATES_IN_A_BIT;
    if (kind == FIRST_XOR || kind == SUM_XOR)
        return gate->pins[0] != gate->pins[1];
    return kind == CARRY_OR ? gate->pins[0] || gate->pins[1] : gate->pins[0] && gate->pins[1];
}

/* The delay is inertial: a pulse that is shorter does not get through. */
static wd_time gate_time_advance(wd_context *ctx, const void *state) {
    const struct gate *gate = state;
    return evaluate(ctx, gate) == gate->level ? WD_NEVER : ((const struct circuit *)wd_parameters(ctx))->delay;
}

static void gate_output(wd_context *ctx, const void *state) {
    wd_send(ctx, 0, &(bool){!((const struct gate *)state)->level}, sizeof(bool));
}

static void gate_internal(wd_context *ctx, void *state) {
    struct gate *gate = state;
    gate->level = !gate->level;
}

static void gate_external(wd_context *ctx, void *state, const wd_message *input) {
    struct gate *gate = state;
    const bool before = evaluate(ctx, gate);
    wd_require(ctx, input->index < 2);
    gate->pins[input->index] = *(const bool *)wd_payload(ctx, input, sizeof(bool));
    if (evaluate(ctx, gate) == before)
        wd_keep_timer(ctx);
}

static void gate_print(wd_context *ctx, const void *state) {
    wd_print(ctx, "%d", ((const struct gate *)state)->level);
}

static const wd_atomic gate_type = {
    .name = "Gate",
    .inputs = WD_NAMES("pin[]"),
    .outputs = WD_NAMES("out"),
    .state_size = sizeof(struct gate),
    .time_advance = gate_time_advance,
    .output = gate_output,
    .internal = gate_internal,
    .external = gate_external,
    .print_state = gate_print,
};

/* At each tick of the clock it checks the last sum, and sets new operands. */
struct bench {
    uint64_t operands[2], sum;
    int64_t sums, wrong;
};

static wd_time bench_time_advance(wd_context *ctx, const void *state) {
    return ((const struct circuit *)wd_parameters(ctx))->period;
}

static void bench_internal(wd_context *ctx, void *state) {
    struct bench *bench = state;
    const int64_t bits = ((const struct circuit *)wd_parameters(ctx))->bits;
    bench->sums++;
    bench->wrong += bench->sum != bench->operands[OPERAND_A] + bench->operands[OPERAND_B];
    for (uint32_t port = OPERAND_A; port <= OPERAND_B; port++) {
        const uint64_t operand = wd_random_bits(ctx) >> (64 - bits);
        for (uint32_t bit = 0; bit < bits; bit++)
            if ((operand ^ bench->operands[port]) >> bit & 1)
                wd_reply(ctx, port, bit, 0, &(bool){operand >> bit & 1}, sizeof(bool));
        bench->operands[port] = operand;
    }
}

static void bench_external(wd_context *ctx, void *state, const wd_message *input) {
    struct bench *bench = state;
    wd_require(ctx, input->index < 64);
    const uint64_t level = *(const bool *)wd_payload(ctx, input, sizeof(bool));
    bench->sum = (bench->sum & ~(UINT64_C(1) << input->index)) | level << input->index;
    wd_keep_timer(ctx);
}

static void bench_report(wd_context *ctx, const void *state) {
    wd_report_count(ctx, "sums", ((const struct bench *)state)->sums);
    wd_report_count(ctx, "wrong", ((const struct bench *)state)->wrong);
}

static const wd_atomic bench_type = {
    .name = "Bench",
    .inputs = WD_NAMES("sum[]"),
    .outputs = WD_NAMES("a[]", "b[]"),
    .state_size = sizeof(struct bench),
    .time_advance = bench_time_advance,
    .internal = bench_internal,
    .external = bench_external,
    .report = bench_report,
    .replies = true,
};

static void join(wd_builder *builder, wd_coupled *bit, const char *from, int gate, int pin) {
    wd_couple(bit, from, wd_format(builder, "gate[%d].pin[%d]", gate, pin));
}

static wd_coupled *new_full_adder(wd_builder *builder, const struct circuit *circuit) {
    wd_coupled *bit = wd_coupled_new(builder, "FullAdder", WD_NAMES("a", "b", "carry"), WD_NAMES("sum", "carry"));
    const char *out[GATES_IN_A_BIT];
    for (int gate = 0; gate < GATES_IN_A_BIT; gate++)
        out[gate] = wd_format(builder, "gate[%d].out", gate);
    wd_add_atomic_array(bit, "gate", GATES_IN_A_BIT, &gate_type, circuit);
    const char *const sources[GATES_IN_A_BIT][2] = {[FIRST_XOR] = {"a", "b"},
                                                    [FIRST_AND] = {"a", "b"},
                                                    [SUM_XOR] = {out[FIRST_XOR], "carry"},
                                                    [CARRY_AND] = {out[FIRST_XOR], "carry"},
                                                    [CARRY_OR] = {out[FIRST_AND], out[CARRY_AND]}};
    for (int gate = 0; gate < GATES_IN_A_BIT; gate++)
        for (int pin = 0; pin < 2; pin++)
            join(builder, bit, sources[gate][pin], gate, pin);
    wd_couple(bit, out[SUM_XOR], "sum");
    wd_couple(bit, out[CARRY_OR], "carry");
    return bit;
}

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const struct circuit *circuit = parameters;
    wd_coupled *adder = wd_coupled_new(builder, "Adder", NULL, NULL);
    wd_add_atomic(adder, "bench", &bench_type, circuit);
    wd_add_coupled_array(adder, "bit", circuit->bits, new_full_adder(builder, circuit));
    wd_couple(adder, "bench.a[j]", "bit[j].a");
    wd_couple(adder, "bench.b[j]", "bit[j].b");
    wd_couple(adder, "bit[i].carry", "bit[i+1].carry");
    wd_couple(adder, "bit[i].sum", "bench.sum[i]");
    wd_couple(adder, wd_format(builder, "bit[%d].carry", (int)circuit->bits - 1),
              wd_format(builder, "bench.sum[%d]", (int)circuit->bits));
    wd_coupled *root = wd_coupled_new(builder, "Circuit", NULL, NULL);
    wd_add_coupled_array(root, "adder", circuit->adders, adder);
    return root;
}

static const wd_model circuit_model = {
    .name = "circuit",
    .help = "ripple-carry adders, gate by gate",
    .time_unit = "s",
    .tick = "1e-12",
    .until = "1us",
    .parameters =
        (const wd_field[]){{WD_FIELD(struct circuit, adders, WD_INTEGER), "125", "side by side", .min = 1, .max = 1e6},
                           {WD_FIELD(struct circuit, bits, WD_INTEGER), "32", "of an operand", .min = 1, .max = 63},
                           {WD_FIELD(struct circuit, delay, WD_TIME), "100ps", "of a gate"},
                           {WD_FIELD(struct circuit, period, WD_TIME), "10ns", "of the clock", .min = 1e-12},
                           {0}},
    .parameters_size = sizeof(struct circuit),
    .build = build,
};

int main(int argc, char **argv) {
    return wd_main(argc, argv, WD_MODELS(&circuit_model));
}
