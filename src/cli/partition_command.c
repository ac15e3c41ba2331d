#include "base/clock.h"
#include "cli/command.h"
#include "output/json.h"
#include "partition/partition_file.h"
#include "partition/quality.h"
#include "run/machine_memory.h"
#include "run/placement.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_RANKS_LISTED = 16 };

static const char *const LEVEL_NAMES[LEVEL_RANK] = {"nodes", "packages", "caches"};

struct request {
    const char *ranks, *nodes, *topology, *method, *profile, *json, *output;
};

struct report {
    const struct workload *workload;
    uint32_t ranks;
    struct quality quality;
    double seconds;
};

static double share_of(double part, double whole) {
    return whole > 0 ? part / whole : 0;
}

static void put_cut(const struct report *report, struct json *json) {
    enum { DIGITS = 15 };
    const struct quality *quality = &report->quality;
    json_new_line(json);
    json_put_count(json, "couplings", (uint64_t)quality->paths.total);
    json_put_count(json, "cut", (uint64_t)quality->paths.leaving[LEVEL_RANK]);
    json_put_rounded(json, "traffic", quality->traffic.total, DIGITS);
    json_put_rounded(json, "cut_traffic", quality->traffic.leaving[LEVEL_RANK], DIGITS);
    json_new_line(json);
    json_open_object(json, "traffic_between");
    for (enum level level = LEVEL_NODE; level < LEVEL_RANK; level++)
        json_put_rounded(json, LEVEL_NAMES[level], quality->traffic.leaving[level], DIGITS);
    json_close_object(json);
    json_new_line(json);
    json_put_time(json, "least_remote_delay", &report->workload->model->scale, quality->least_delay);
}

static void print_json(const struct report *report, bytes *text) {
    const struct model *model = report->workload->model;
    struct json json = json_begin(text);
    json_put_text(&json, "model", model->definition->name);
    json_put_count(&json, "atomics", model->root->atomics);
    json_put_count(&json, "ranks", report->ranks);
    json_put_flag(&json, "measured", report->workload->is_measured);
    /* To a millionth, so that the rounding of an even split does not show. */
    json_put_real(&json, "imbalance", round(1e6 * report->quality.imbalance) / 1e6);
    put_cut(report, &json);
    json_put_seconds(&json, "seconds", report->seconds);
    json_new_line(&json);
    json_open_array(&json, "parts");
    for (uint32_t rank = 0; rank < report->ranks; rank++) {
        json_open_object(&json, NULL);
        json_put_count(&json, "atomics", report->quality.atomics[rank]);
        json_put_rounded(&json, "load", report->quality.loads[rank], 9);
        json_close_object(&json);
    }
    json_close_array(&json);
    json_end(&json);
}

static void print_cut(const struct report *report, bytes *text) {
    const struct model *model = report->workload->model;
    const struct quality *quality = &report->quality;
    const struct crossings *traffic = &quality->traffic;
    bytes_printf(text, "cut                   %.0f of %.0f couplings, with %.3g%% of the traffic\n",
                 quality->paths.leaving[LEVEL_RANK], quality->paths.total,
                 100 * share_of(traffic->leaving[LEVEL_RANK], traffic->total));
    for (enum level level = LEVEL_NODE; level < LEVEL_RANK; level++)
        if (traffic->leaving[level] > (level == LEVEL_NODE ? 0 : traffic->leaving[level - 1]))
            bytes_printf(text, "between %-14s%.3g%% of the traffic\n", LEVEL_NAMES[level],
                         100 * share_of(traffic->leaving[level], traffic->total));
    if (quality->least_delay == WD_NEVER)
        return;
    const char *unit = model->definition->time_unit;
    bytes_append_text(text, "least delay across it ");
    ticks_print(&model->scale, quality->least_delay, text);
    bytes_printf(text, "%s%s\n", unit ? " " : "", unit ? unit : "");
}

static void print_text(const struct report *report, bytes *text) {
    const struct workload *workload = report->workload;
    bytes_printf(text, "%s: %" PRIu32 " atomics on %" PRIu32 " rank%s, placed in %.3f s\n",
                 workload->model->definition->name, workload->model->root->atomics, report->ranks,
                 report->ranks == 1 ? "" : "s", report->seconds);
    bytes_printf(text, "imbalance             %.1f%% of the mean %s load\n", 100 * report->quality.imbalance,
                 workload->is_measured ? "measured" : "estimated");
    print_cut(report, text);
    for (uint32_t rank = 0; rank < report->ranks && report->ranks <= MOST_RANKS_LISTED; rank++)
        bytes_printf(text, "rank %-17" PRIu32 "%.1f%% of the load, %" PRIu32 " atomics\n", rank,
                     100 * share_of(report->quality.loads[rank], workload->total_load), report->quality.atomics[rank]);
}

static bool read_machine(struct invocation *invocation, const struct request *request, struct machine *machine) {
    uint32_t ranks = 0;
    uint64_t nodes = 1;
    if (!request->ranks)
        return job_fail(&invocation->job, STATUS_BAD_INPUT, "partition needs --ranks N");
    if (!read_paper_ranks(&invocation->job, request->ranks, &ranks) ||
        !read_count(&invocation->job, "--nodes", request->nodes, 1, &nodes))
        return false;
    if (nodes > ranks)
        return job_fail(&invocation->job, STATUS_BAD_INPUT, "--nodes: there are more nodes than ranks");
    hwloc_topology_t topology = request->topology ? topology_describe(request->topology) : NULL;
    if (request->topology && !topology)
        return job_fail(&invocation->job, STATUS_BAD_INPUT,
                        "--topology: \"%s\" is neither an XML file from lstopo nor a description such as "
                        "\"package:2 core:8 pu:1\"",
                        request->topology);
    *machine = machine_of_nodes(topology, (uint32_t)nodes, ranks);
    if (topology)
        hwloc_topology_destroy(topology);
    return true;
}

static bool save(struct job *job, struct staged_file *file, const uint32_t *owners, uint32_t ranks) {
    bytes text = {0};
    if (file->stream)
        partition_file_print(job->model, owners, ranks, &text);
    const bool saved = job_publish_output(job, file, &text);
    bytes_free(&text);
    return saved;
}

static void place_and_print(struct invocation *invocation, const struct request *request,
                            const struct machine *machine) {
    struct job *job = &invocation->job;
    const struct placement_config placement = read_placement(request->method, request->profile);
    placement_protect_inputs(job, placement);
    job_protect_input(job, request->topology);
    struct staged_file file = {0};
    struct workload workload = {0};
    const double start = clock_seconds();
    uint32_t *owners = job_open_output(job, "--output", request->output, &file)
                           ? place_on_paper(job, placement, default_memory_budget(1), machine, &workload)
                           : NULL;
    struct report report = {&workload, machine->ranks, .seconds = clock_seconds() - start};
    if (owners && save(job, &file, owners, machine->ranks)) {
        report.quality = quality_measure(&workload, machine, owners);
        (request->json ? print_json : print_text)(&report, &invocation->printout);
        quality_free(&report.quality);
    }
    free(owners);
    workload_free(&workload);
    staged_file_discard(&file);
    staged_file_free(&file);
}

void partition_command(struct invocation *invocation) {
    struct request request = {0};
    const struct command_option options[] = {
        {"ranks", "N", "how many ranks to place the atomics on", &request.ranks},
        {"nodes", "N", "how many nodes they fill, one after another; default 1", &request.nodes},
        {"topology", "HWLOC", "of one node: lstopo's XML file, or as in \"package:2 core:8 pu:1\"", &request.topology},
        {"partition", "METHOD", PLACEMENT_METHODS, &request.method},
        {"profile", "FILE", "take loads and traffic from this file of the profile command", &request.profile},
        {"json", NULL, "print one JSON object", &request.json},
        {"output", "FILE", "write a file for --partition", &request.output},
        {0}};
    struct machine machine = {0};
    if (invocation_load(invocation, options) && read_machine(invocation, &request, &machine))
        place_and_print(invocation, &request, &machine);
    machine_free(&machine);
}
