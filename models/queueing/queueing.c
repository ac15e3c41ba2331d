/* Lines of M/M/1 stages in tandem, each inside an experimental frame. */
#include <warpdevs/frames.h>

enum { SIMULATED, ANALYTIC };

struct queueing {
    double arrival_rate, service_rate;
    int64_t stages, lines, jobs;
    wd_time warmup;
    int server;
};

static wd_duration exponential_at(wd_builder *builder, double rate) {
    return (wd_duration){wd_format(builder, "exponential(%.17g)", 1 / rate)};
}

static void add_simulated(wd_builder *builder, wd_coupled *line, const struct queueing *queueing) {
    wd_coupled *tandem = wd_coupled_new(builder, "Tandem", WD_NAMES("in"), WD_NAMES("out"));
    wd_add_atomic_array(tandem, "stage", queueing->stages, &wd_queue_type,
                        &(wd_queue){exponential_at(builder, queueing->service_rate)});
    wd_couple(tandem, "in", "stage[0].in");
    wd_couple(tandem, "stage[i].out", "stage[i+1].in");
    wd_couple(tandem, wd_format(builder, "stage[%lld].out", (long long)queueing->stages - 1), "out");
    wd_add_coupled(line, "system", tandem);
}

/* In the steady state a job's times at the stages are independent and exponential, so their sum is Erlang. */
static void add_analytic(wd_builder *builder, wd_coupled *line, const struct queueing *queueing) {
    if (queueing->arrival_rate >= queueing->service_rate)
        wd_refuse(builder, "queueing: server=analytic needs a steady state: an arrival_rate below the service_rate");
    const double mean = (double)queueing->stages / (queueing->service_rate - queueing->arrival_rate);
    const char *sojourn = wd_format(builder, "erlang(%lld, %.17g)", (long long)queueing->stages, mean);
    wd_add_atomic(line, "system", &wd_delay_type, &(wd_delay){{sojourn}});
}

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const struct queueing *queueing = parameters;
    wd_coupled *line = wd_coupled_new(builder, "Line", NULL, WD_NAMES("out"));
    wd_add_atomic(line, "generator", &wd_generator_type,
                  &(wd_generator){exponential_at(builder, queueing->arrival_rate)});
    (queueing->server == ANALYTIC ? add_analytic : add_simulated)(builder, line, queueing);
    wd_add_atomic(line, "transducer", &wd_transducer_type, &(wd_transducer){queueing->warmup});
    wd_couple(line, "generator.out", "system.in");
    wd_couple(line, "system.out", "transducer.in");
    wd_couple(line, "system.out", "out");

    wd_coupled *root = wd_coupled_new(builder, "Queueing", NULL, NULL);
    wd_add_coupled_array(root, "line", queueing->lines, line);
    if (queueing->jobs > 0) {
        wd_add_atomic(root, "acceptor", &wd_acceptor_type, &(wd_acceptor){queueing->jobs});
        wd_couple(root, "line[i].out", "acceptor.in");
    }
    return root;
}

const wd_model queueing_model = {
    .name = "queueing",
    .help = "lines of M/M/1 queues, simulated or drawn from their known distribution",
    .until = "100000",
    .parameters =
        (const wd_field[]){
            {WD_FIELD(struct queueing, arrival_rate, WD_REAL), "0.5", "jobs that enter a line in a unit of time",
             .min = 1e-6, .max = 1e6, .changeable = true},
            {WD_FIELD(struct queueing, service_rate, WD_REAL), "1", "jobs that a stage can serve in a unit of time",
             .min = 1e-6, .max = 1e6, .changeable = true},
            {WD_FIELD(struct queueing, stages, WD_INTEGER), "1", "queues in a line", .min = 1, .max = 1e9},
            {WD_FIELD(struct queueing, lines, WD_INTEGER), "1", "independent lines", .min = 1, .max = 1e9},
            {WD_FIELD(struct queueing, server, WD_CHOICE), "simulated", "each stage, or one stand-in for them all",
             .choices = WD_NAMES("simulated", "analytic")},
            {WD_FIELD(struct queueing, warmup, WD_TIME), "0", "jobs that leave earlier are not measured", .max = 9e9},
            {WD_FIELD(struct queueing, jobs, WD_INTEGER), "0", "stop when this many have left; 0 for no limit"},
            {0}},
    .parameters_size = sizeof(struct queueing),
    .build = build,
    .atomics = WD_ATOMICS(WD_FRAME_ATOMICS),
};
