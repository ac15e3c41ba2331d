#include "federation/federate.h"

#include "base/clock.h"
#include "federation/dispatch.h"
#include "federation/fom.h"
#include "federation/inbox.h"
#include "federation/names.h"
#include "federation/pacing.h"
#include "federation/rti_module.h"
#include "federation/rti_threads.h"
#include "federation/timeline.h"

#include <errno.h>
#include <unistd.h>

struct federate {
    struct job *job;
    const struct federate_config *config;
    bytes name, model_tick;
    wd_time wanted_lookahead;
    const struct rti_services *services;
    struct mapping mapping;

    struct stepper stepper;
    struct membership membership;
    struct rti_threads threads;
    struct timeline timeline;
    struct pacing pacing;
    struct inbox inbox;
    struct dispatch dispatch;

    wd_time known; /* every input before this tick has arrived */
    struct input_pace pace;
    struct federation_figures figures;
};

/* ---- Preparing, with no RTI ---- */

static bool choose_name(struct federate *federate) {
    struct job *job = federate->job;
    const char *given = federate->config->name;
    const char *name = given ? given : basename(job->model->definition->name);
    const char *ending = !given && job->model_path ? strrchr(name, '.') : NULL;
    bytes_append(&federate->name, name, ending ? (size_t)(ending - name) : strlen(name));
    name = bytes_text(&federate->name);
    const char *problem = federate_name_problem(name);
    if (problem && given)
        return job_fail(job, STATUS_BAD_INPUT, "--name: \"%s\" %s", name, problem);
    return !problem ||
           job_fail(job, STATUS_BAD_INPUT, "the federate's name \"%s\" %s; give another with --name", name, problem);
}

static bool read_mapping(struct federate *federate) {
    struct job *job = federate->job;
    if (!choose_name(federate))
        return false;
    if (!mapping_read(&federate->mapping, job->model, federate->config->mapping, bytes_text(&federate->name),
                      &job->problem) ||
        !fom_check(&federate->mapping, &job->problem)) {
        job->status = STATUS_BAD_INPUT;
        return false;
    }
    job_protect_input(job, federate->config->mapping);
    for (const char *const *path = federate->mapping.modules; *path; path++)
        job_protect_input(job, *path);
    return true;
}

static bool read_lookahead(struct federate *federate) {
    const char *text = federate->config->lookahead;
    const char *problem = text ? ticks_parse(&federate->job->model->scale, text, &federate->wanted_lookahead) : NULL;
    if (text && !problem && federate->wanted_lookahead == 0)
        problem = "is less than a tick, which HLA needs between a cause and its effect";
    return !problem || job_fail(federate->job, STATUS_BAD_INPUT, "--lookahead: \"%s\" %s", text, problem);
}

static bool load_module(struct federate *federate) {
    federate->services = rti_module_load(federate->config->module, &federate->job->problem);
    if (!federate->services)
        federate->job->status = STATUS_BAD_INPUT;
    return federate->services != NULL;
}

static void federate_free(struct federate *federate) {
    stepper_close(&federate->stepper);
    rti_threads_free(&federate->threads);
    inbox_free(&federate->inbox);
    dispatch_free(&federate->dispatch);
    mapping_free(&federate->mapping);
    bytes_free(&federate->membership.problem);
    bytes_free(&federate->name);
    bytes_free(&federate->model_tick);
}

void federate_write_fom(struct job *job, const struct federate_config *config, const char *path) {
    struct federate federate = {job, config};
    struct staged_file file = {0};
    bytes text = {0};
    if (job->world.rank == 0 && read_mapping(&federate) && job_open_output(job, "--write-fom", path, &file)) {
        fom_print(&federate.mapping, bytes_text(&federate.name), !federate.mapping.modules[0], &text);
        job_publish_output(job, &file, &text);
    }
    job_agree(job);
    staged_file_discard(&file);
    staged_file_free(&file);
    bytes_free(&text);
    federate_free(&federate);
}

/* ---- Joining ---- */

/* The user's FOM modules and the model's own, which an RTI can only read from a file. */
struct module_list {
    VECTOR(const char *) paths;
    bytes own_path;
};

static bool write_own_module(struct federate *federate, bool with_switches, bytes *path) {
    const char *folder = getenv("TMPDIR");
    bytes text = {0};
    fom_print(&federate->mapping, bytes_text(&federate->name), with_switches, &text);
    bytes_printf(path, "%s/warpdevs-XXXXXX.xml", folder && folder[0] ? folder : "/tmp");
    const int file = mkstemps(path->items, (int)strlen(".xml"));
    errno = file < 0 ? errno : ENOSPC; /* which is what a short write means */
    const bool is_written = file >= 0 && write(file, text.items, text.count) == (ssize_t)text.count;
    if (!is_written)
        membership_fail(&federate->membership, "cannot write the FOM module to %s: %s", path->items, strerror(errno));
    if (file >= 0)
        (void)close(file);
    else
        path->count = 0;
    bytes_free(&text);
    return is_written;
}

static bool list_modules(struct federate *federate, bool is_founding, struct module_list *list) {
    const struct mapping *mapping = &federate->mapping;
    for (const char *const *path = mapping->modules; *path; path++)
        VECTOR_PUSH(list->paths) = *path;
    if (!write_own_module(federate, is_founding && !mapping->modules[0], &list->own_path))
        return false;
    VECTOR_PUSH(list->paths) = list->own_path.items;
    VECTOR_PUSH(list->paths) = NULL;
    return true;
}

static void module_list_free(struct module_list *list) {
    if (list->own_path.count > 0)
        (void)unlink(list->own_path.items);
    bytes_free(&list->own_path);
    free((void *)list->paths.items);
}

static bool declare(struct federate *federate, uint32_t channel) {
    const struct binding *binding = &federate->mapping.bindings[channel];
    struct membership *membership = &federate->membership;
    const char **names = allocate_zeroed(binding->member_count + 1, sizeof *names);
    for (size_t i = 0; i < binding->member_count; i++)
        names[i] = binding->members[i].name;
    const struct rti_class declared = {binding->class_name, binding->is_object, !binding->is_input, names,
                                       binding->member_count};
    const enum rti_result result = federate->services->declare(membership->rti, &declared);
    free((void *)names);
    return membership_check(membership, result, "%s %s for the port %s", binding->is_input ? "subscribe to" : "publish",
                            binding->class_name, binding->port->name) &&
           (binding->is_input ||
            membership_register_objects(membership, channel, binding->instances, binding->instance_count));
}

static void notify(void *argument, bytes *line) {
    job_notify(((struct federate *)argument)->job, line);
}

/* A time within a message counts its sender's ticks, whatever the timestamps count. */
static bool are_ticks_alike(struct federate *federate, const struct rti_event *event) {
    const struct binding *binding = &federate->mapping.bindings[event->message.channel];
    for (size_t i = 0; i < binding->member_count; i++) {
        const wd_field *field = event->message.values[i].is_given ? member_field_in_ticks(&binding->members[i]) : NULL;
        const char *theirs = field ? membership_other_model_tick(&federate->membership, event->federate) : NULL;
        if (!theirs)
            continue;
        bytes *problem = &federate->membership.problem;
        inbox_print_origin(&federate->inbox, event, problem);
        bytes_printf(problem,
                     " has its field %s in ticks of %s, and this model counts in ticks of %s; give that field the "
                     "encoding HLAfloat64BE in both federates' mapping files",
                     field->name, theirs, bytes_text(&federate->model_tick));
        return false;
    }
    return true;
}

static void receive(void *argument, const struct rti_event *event) {
    struct federate *federate = argument;
    const struct rti_message *message = &event->message;
    bytes *problem = &federate->membership.problem;
    if (!inbox_wants(&federate->inbox, message) || (!message->is_timed && federate->mapping.ignores_untimed))
        return;
    const wd_time tick = timeline_tick_of(&federate->timeline, timeline_step_at(&federate->timeline, message->time));
    const wd_time until = federate->job->model->until;
    const char *fault = NULL;
    if (!message->is_timed)
        fault = "is not in timestamp order, so its effect would depend on when it arrives. Make its sender "
                "time-regulating, or set \"untimed\" to \"ignore\" in a mapping file";
    else if (tick < federate->known)
        fault = "has a timestamp that the RTI has already granted";
    else if (tick == WD_NEVER && until == WD_NEVER)
        fault = "has a timestamp beyond the model's last tick";
    if (fault) {
        inbox_print_origin(&federate->inbox, event, problem);
        bytes_printf(problem, " %s", fault);
        return;
    }
    /* Whether one that acts after the end has arrived by then is a matter of chance, so none may leave a trace. */
    if (ticks_add(tick, federate->stepper.input_delay) < until && are_ticks_alike(federate, event))
        inbox_add(&federate->inbox, event, tick, problem);
}

static bool join(struct federate *federate) {
    const struct federate_config *config = federate->config;
    const struct mapping *mapping = &federate->mapping;
    struct membership *membership = &federate->membership;
    ticks_print(&federate->job->model->scale, 1, &federate->model_tick);
    const struct membership_config wishes = {.services = federate->services,
                                             .address = config->address,
                                             .federation = config->federation,
                                             .name = bytes_text(&federate->name),
                                             .partners = config->partners,
                                             .start_label = mapping->start_label,
                                             .end_label = mapping->end_label,
                                             .patience = config->patience,
                                             .receive = receive,
                                             .notify = notify,
                                             .argument = federate,
                                             .model_tick = bytes_text(&federate->model_tick)};
    struct module_list founding = {0};
    struct module_list joining = {0};
    const thread_list earlier_threads = threads_list();
    bool is_joined = membership_connect(membership, &wishes) && list_modules(federate, true, &founding) &&
                     list_modules(federate, false, &joining) &&
                     membership_join(membership, founding.paths.items, joining.paths.items, mapping->clock);
    /* mpirun binds each rank to a part of what it may use itself. */
    federate->threads = rti_threads_since(earlier_threads, launch_detect().is_by_mpirun ? getppid() : 0);
    module_list_free(&founding);
    module_list_free(&joining);
    federate->timeline =
        (struct timeline){membership->clock, mapping->ticks_in_step, federate->job->model->scale.per_unit};
    for (uint32_t channel = 0; is_joined && channel < mapping->count; channel++)
        is_joined = declare(federate, channel);
    return is_joined && membership_declare_stages(membership, (uint32_t)mapping->count);
}

/* ---- Running ---- */

static bool simulate(struct federate *federate, wd_time until) {
    struct stepper *stepper = &federate->stepper;
    return stepper->course != STEPPER_GOING || until <= stepper->now || stepper_advance(stepper, until) != WD_FAILED;
}

static bool fail_beyond_last_step(struct federate *federate, const char *what) {
    return membership_fail(
        &federate->membership,
        "%s is later than the federation's time can count in such ticks; give a longer \"tick\" in a mapping file",
        what);
}

static bool is_beyond_last_step(const struct federate *federate, wd_time tick) {
    return tick != WD_NEVER && timeline_step_from(&federate->timeline, tick) == timeline_last_step(&federate->timeline);
}

static bool start(struct federate *federate) {
    const struct pacing *pacing = &federate->pacing;
    if (is_beyond_last_step(federate, federate->job->model->until))
        return fail_beyond_last_step(federate, "the run's end");
    /* If its delays are all on its inputs, the model may send at time 0, which only a lookahead of zero allows. */
    if (!simulate(federate, MIN(pacing_safe_until(pacing, 0), 1)))
        return false;
    const bool sends_at_0 = pacing->added_delay == 0 && outbox_next_tick(&federate->stepper.outbox) == 0;
    bytes tick = {0};
    ticks_print(&federate->job->model->scale, federate->timeline.ticks_in_step, &tick);
    const bool is_started = membership_start(
        &federate->membership, sends_at_0 ? 0 : timeline_lookahead(&federate->timeline, 1), bytes_text(&tick));
    bytes_free(&tick);
    return is_started;
}

/* Those that are due before the tick. Later ones wait, since others that must precede them may yet join them. */
static bool send_outputs(struct federate *federate, wd_time before) {
    struct outbox *outbox = &federate->stepper.outbox;
    const struct timeline *timeline = &federate->timeline;
    const wd_time added = federate->pacing.added_delay;
    outbox_deliver(outbox, &federate->job->model->root->interface.outputs,
                   before == WD_NEVER ? before : before - added);
    for (size_t i = 0; i < outbox->arrived.count; i++) {
        const wd_output *output = &outbox->arrived.items[i];
        const int64_t step = timeline_step_from(timeline, ticks_add(output->time, added));
        if (step == timeline_last_step(timeline))
            return fail_beyond_last_step(federate, "an output");
        if (!dispatch_send(&federate->dispatch, output, outbox_port_of(output), timeline_stamp(timeline, step)))
            return false;
    }
    return true;
}

static struct advance plan_advance(const struct federate *federate, wd_time known, bool has_had_inputs) {
    const struct stepper *stepper = &federate->stepper;
    const struct input_pace pace = federate->pace;
    const bool are_inputs_dense =
        has_had_inputs && pace.before_last >= 0 && pace.last - pace.before_last < pacing_lookahead(&federate->pacing);
    /* With float time, a grant can come in the middle of a tick, whose first inputs then wait in the inbox. */
    const bool holds_inputs = federate->inbox.arrivals.count > 0;
    const struct outlook outlook = {known, stepper->next_event, outbox_next_tick(&stepper->outbox),
                                    are_inputs_dense || holds_inputs};
    return pacing_plan(&federate->pacing, &outlook);
}

static bool request(struct federate *federate, struct advance advance) {
    const struct timeline *timeline = &federate->timeline;
    const int64_t last = timeline_last_step(timeline);
    const int64_t lookahead = MIN(MAX(advance.lookahead / timeline->ticks_in_step, 1), last / 2);
    const int64_t promised = timeline_step_from(timeline, advance.promise);
    /* Partners that end at the same time never allow more. */
    const int64_t final = timeline_step_from(timeline, federate->job->model->until) - 1;
    if (final + 1 == last && is_beyond_last_step(federate, federate->stepper.next_event))
        return fail_beyond_last_step(federate, "the model's next event");
    const int64_t step = promised == last ? final : MIN(promised - lookahead, final);
    return membership_set_lookahead(&federate->membership, timeline_lookahead(timeline, lookahead)) &&
           membership_request(&federate->membership, timeline_end_of(timeline, step), advance.stops_at_input);
}

static bool take_grant(struct federate *federate) {
    const struct timeline *timeline = &federate->timeline;
    struct membership *membership = &federate->membership;
    if (!membership_await_grant(membership))
        return false;
    federate->figures.grants++;
    const int64_t step = timeline_step_at(timeline, membership->time);
    federate->known = timeline_tick_of(timeline, step + (membership->time >= timeline_end_of(timeline, step)));
    return federate->stepper.course != STEPPER_GOING ||
           inbox_inject(&federate->inbox, federate->known, &federate->stepper, &federate->pace, &membership->problem);
}

/* Simulates as far as the inputs are known, and meanwhile asks for more. At the run's end it asks for nothing. */
static bool run_window(struct federate *federate, bool has_had_inputs) {
    const struct pacing *pacing = &federate->pacing;
    const wd_time known = pacing_known_before_request(pacing, federate->known);
    if (!simulate(federate, pacing_safe_until(pacing, known)))
        return false;
    return federate->stepper.course == STEPPER_ENDED ||
           (send_outputs(federate, ticks_add(known, pacing_lookahead(pacing))) &&
            request(federate, plan_advance(federate, known, has_had_inputs)) &&
            simulate(federate, pacing_safe_until(pacing, federate->known)) && take_grant(federate));
}

static struct federate_effort effort_so_far(const struct federate *federate) {
    const struct run *run = federate->stepper.run;
    return (struct federate_effort){clock_seconds(), run->summary.simulate_seconds, federate->membership.waited,
                                    lp_progress(run->lp).transitions};
}

static struct federate_effort effort_since(const struct federate *federate, struct federate_effort before) {
    const struct federate_effort now = effort_so_far(federate);
    /* The count starts anew when atomics move. */
    return (struct federate_effort){now.seconds - before.seconds, now.simulating - before.simulating,
                                    now.waiting - before.waiting,
                                    now.transitions - MIN(before.transitions, now.transitions)};
}

/* The core of a federate that waits is the one that is sure to be free, and the others may be its partners'. But one
 * with little to do has no core of its own. */
static enum thread_place choose_place(const struct overlap *pace) {
    static const double LARGE_SHARE = 0.15;
    static const double LONG_SECONDS = 50e-6;
    if (pace->waiting_seconds <= MIN(LARGE_SHARE * pace->lookahead_seconds, LONG_SECONDS))
        return THREADS_ELSEWHERE;
    return pace->lookahead_seconds > SHORT_LOOKAHEAD_SECONDS ? THREADS_HERE : THREADS_ANYWHERE;
}

static bool run_to_end(struct federate *federate) {
    const struct stepper *stepper = &federate->stepper;
    for (uint64_t inputs = 0; stepper->course == STEPPER_GOING;) {
        const bool has_events = stepper->next_event < pacing_safe_until(&federate->pacing, federate->known);
        const struct federate_effort before = effort_so_far(federate);
        const uint64_t received = federate->inbox.count;
        const uint64_t sent = federate->dispatch.count;
        rti_threads_place(&federate->threads, choose_place(&federate->pacing.overlap));
        if (!run_window(federate, inputs > 0))
            return false;
        inputs = federate->inbox.count - received;
        if (has_events || inputs > 0)
            pacing_note_window(&federate->pacing, federate->known, effort_since(federate, before),
                               inputs + federate->dispatch.count - sent);
    }
    return send_outputs(federate, WD_NEVER);
}

static void tell_of_added_tick(struct federate *federate) {
    bytes line = {0};
    if (federate->wanted_lookahead == 0 && federate->pacing.added_delay > 0)
        bytes_append_text(&line, "the root's couplings have no delays, so each output is sent one tick late; a "
                                 "longer --lookahead needs fewer grants");
    job_notify(federate->job, &line);
    bytes_free(&line);
}

/* The files get their names only once every federate is known to have done its part. */
static bool take_part(struct federate *federate) {
    struct stepper *stepper = &federate->stepper;
    const struct model *model = federate->job->model;
    federate->pacing = pacing_new(stepper->input_delay, stepper->output_delay, federate->wanted_lookahead);
    federate->pace = (struct input_pace){-1, -1};
    inbox_init(&federate->inbox, &federate->mapping, &model->scale);
    dispatch_init(&federate->dispatch, &federate->mapping, model, &federate->membership);
    tell_of_added_tick(federate);
    if (!join(federate) || !start(federate))
        return false;
    const double start = clock_seconds();
    if (!run_to_end(federate))
        return false;
    struct federation_figures *figures = &federate->figures;
    *figures = (struct federation_figures){
        .name = bytes_text(&federate->name),
        .lookahead = federate->pacing.chooses_window ? WD_NEVER : pacing_lookahead(&federate->pacing),
        .added_delay = federate->pacing.added_delay,
        .grants = figures->grants,
        .sent = federate->dispatch.count,
        .received = federate->inbox.count,
        .sent_bytes = federate->dispatch.size,
        .received_bytes = federate->inbox.size,
        .seconds = clock_seconds() - start,
        .waiting_seconds = federate->membership.waited};
    return membership_end(&federate->membership);
}

/* A misspelt port or guest is no error to the RTI, so this may be the only sign of one. */
static void tell_of_silence(struct federate *federate) {
    bytes line = {0};
    if (federate->mapping.count > 0 && federate->mapping.bindings[0].is_input && federate->inbox.count == 0)
        bytes_printf(&line, "no federate has sent %s or any other input", federate->mapping.bindings[0].class_name);
    job_notify(federate->job, &line);
    bytes_free(&line);
}

static void lead(struct federate *federate, bool as_json, bytes *printout) {
    const bool is_done = take_part(federate);
    membership_leave(&federate->membership);
    /* A failure of the model is in the job already. */
    if (!is_done && federate->job->problem.count == 0)
        job_fail(federate->job, STATUS_FAILED, "%s", bytes_text(&federate->membership.problem));
    if (!is_done || stepper_finish(&federate->stepper) != WD_OK)
        return;
    tell_of_silence(federate);
    struct summary summary = federate->stepper.run->summary;
    summary.federation = &federate->figures;
    (as_json ? summary_print_json : summary_print)(&summary, printout);
}

void federate_run(struct job *job, const struct federate_config *config, const struct run_config *run_config,
                  bool as_json, bytes *printout) {
    struct federate federate = {job, config};
    if (job->world.rank == 0 && read_lookahead(&federate) && read_mapping(&federate))
        load_module(&federate);
    /* Between federates every message has a delay, wherever it is added. */
    federate.stepper.outbox.delays_all = true;
    if (job_agree(job) && stepper_open(&federate.stepper, job, run_config) && stepper_lead(&federate.stepper))
        lead(&federate, as_json, printout);
    federate_free(&federate);
}
