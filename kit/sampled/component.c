/* A sampled component at run time. A steady one starts when its last input of the step arrives, so that it never
 * speculates on missing values. To ask for a value it fires, and the Select order has the answer come next. */
#include "parts.h"
#include "sampled/plan.h"

#include <math.h>

struct slot {
    double latest, before;
    wd_time at; /* of the latest */
};

enum phase { IDLE, ASKING, AWAITING_ANSWER, SENDING };

struct sampler {
    wd_array slots;
    double value, imposed;
    wd_time started_at, due;
    uint32_t pushed, missing; /* inputs that come unasked at each step, if it waits for them */
    uint32_t next_need;
    enum phase phase;
};

struct wd_inputs {
    wd_context *ctx;
    const struct plan *plan;
    const struct slot *slots;
};

static const struct need *need_at(const wd_inputs *inputs, size_t need) {
    if (need >= inputs->plan->need_count)
        wd_fail(inputs->ctx, "it reads need number %zu, counting from 0, but has only %u", need,
                inputs->plan->need_count);
    return &inputs->plan->needs[need];
}

size_t wd_need_count(const wd_inputs *inputs) {
    return inputs->plan->need_count;
}

size_t wd_input_count(const wd_inputs *inputs, size_t need) {
    const struct need *found = need_at(inputs, need);
    /* Only a need with one link can have an offset. */
    return found->slots == 1 && !link_reaches(found->links, wd_index(inputs->ctx)) ? 0 : found->slots;
}

static const struct need *need_with(const wd_inputs *inputs, size_t need, size_t position) {
    if (position >= wd_input_count(inputs, need))
        wd_fail(inputs->ctx, "the need \"%s\" has no value number %zu", need_at(inputs, need)->text, position);
    return &inputs->plan->needs[need];
}

double wd_input_at(const wd_inputs *inputs, size_t need, size_t position) {
    const struct need *found = need_with(inputs, need, position);
    const struct slot *slot = &inputs->slots[found->first_slot + position];
    const bool is_current = slot->at == wd_now(inputs->ctx);
    if (!found->previous && !is_current)
        wd_fail(inputs->ctx, "it reads \"%s\" without having asked for it at this step", found->text);
    return found->previous && is_current ? slot->before : slot->latest;
}

double wd_input(const wd_inputs *inputs, size_t need) {
    if (need_at(inputs, need)->slots > 1)
        wd_fail(inputs->ctx, "the need \"%s\" has several values, where one is expected", need_at(inputs, need)->text);
    return wd_input_at(inputs, need, 0);
}

double wd_input_sum(const wd_inputs *inputs, size_t need) {
    double sum = 0;
    for (size_t i = 0, count = wd_input_count(inputs, need); i < count; i++)
        sum += wd_input_at(inputs, need, i);
    return sum;
}

double wd_input_attribute(const wd_inputs *inputs, size_t need, size_t position, const char *name) {
    const struct need *found = need_with(inputs, need, position);
    const struct link *link = found->links;
    for (uint32_t left = found->link_count; left > 1; left -= left / 2)
        link += link[left / 2].first_slot <= found->first_slot + position ? left / 2 : 0;
    for (size_t i = 0; i < link->source->attribute_count; i++)
        if (strcmp(link->source->attributes[i].name, name) == 0)
            return link->source->attributes[i].value;
    wd_fail(inputs->ctx, "the value \"%s\" has no attribute \"%s\"", link->source->given.name, name);
}

static void sampler_init(wd_context *ctx, void *state) {
    const struct plan *plan = wd_parameters(ctx);
    struct sampler *sampler = state;
    *sampler = (struct sampler){.value = NAN, .imposed = NAN, .started_at = -1};
    struct slot *slots =
        plan->is_live && plan->slots > 0 ? wd_array_extend(ctx, &sampler->slots, plan->slots, sizeof *slots) : NULL;
    for (const struct need *need = plan->needs; slots && need < plan->needs + plan->need_count; need++) {
        for (const struct link *link = need->links; link < need->links + need->link_count; link++) {
            for (uint32_t i = 0; i < link->slots; i++)
                slots[link->first_slot + i] = (struct slot){link->source->given.initial, .at = -1};
            if (link->slots > 0 && plan->is_awaited[link->first_slot] && link_reaches(link, wd_index(ctx)))
                sampler->pushed += link->slots;
        }
    }
    sampler->missing = sampler->pushed;
    sampler->due = plan->period > 0 && sampler->pushed == 0 ? 0 : WD_NEVER;
}

static void store(wd_context *ctx, struct sampler *sampler, uint32_t position, double value) {
    struct slot *slot = wd_array_edit(ctx, &sampler->slots, position);
    *slot = (struct slot){value, slot->latest, wd_now(ctx)};
}

/* Goes on to the next need that it must ask for, or else computes. */
static void proceed(wd_context *ctx, struct sampler *sampler) {
    const struct plan *plan = wd_parameters(ctx);
    const wd_sampled *given = &plan->given;
    const wd_inputs inputs = {ctx, plan, wd_array_span(ctx, &sampler->slots, 0, sampler->slots.count)};
    sampler->phase = ASKING;
    for (; isnan(sampler->imposed) && sampler->next_need < plan->need_count; sampler->next_need++)
        if (plan->needs[sampler->next_need].must_request && wd_input_count(&inputs, sampler->next_need) > 0 &&
            (!given->asks || given->asks(ctx, &inputs, sampler->next_need, given->data)))
            return;
    sampler->phase = SENDING;
    sampler->value = isnan(sampler->imposed) ? given->compute(ctx, &inputs, given->data) : sampler->imposed;
    for (uint32_t i = 0; i < plan->own_slot_count; i++)
        store(ctx, sampler, plan->own_slots[i], sampler->value);
}

static void start(wd_context *ctx, struct sampler *sampler) {
    const wd_time now = wd_now(ctx);
    sampler->started_at = now;
    sampler->next_need = 0;
    if (sampler->due == now &&
        __builtin_add_overflow(now, ((const struct plan *)wd_parameters(ctx))->period, &sampler->due))
        sampler->due = WD_NEVER;
    proceed(ctx, sampler);
}

static void sampler_external(wd_context *ctx, void *state, const wd_message *input) {
    const struct plan *plan = wd_parameters(ctx);
    struct sampler *sampler = state;
    bool starts = false;
    if (input->port == PORT_ASKED) {
        starts = plan->is_live && sampler->started_at != wd_now(ctx);
    } else if (input->port == PORT_SET) {
        sampler->imposed = *(const double *)wd_payload(ctx, input, sizeof(double));
    } else {
        store(ctx, sampler, input->index, *(const double *)wd_payload(ctx, input, sizeof(double)));
        starts = plan->is_awaited[input->index] && --sampler->missing == 0;
    }
    if (!starts) {
        wd_keep_timer(ctx);
        return;
    }
    sampler->missing = sampler->pushed;
    start(ctx, sampler);
}

static wd_time sampler_time_advance(wd_context *ctx, const void *state) {
    const struct sampler *sampler = state;
    return sampler->phase != IDLE ? 0 : sampler->due == WD_NEVER ? WD_NEVER : sampler->due - wd_now(ctx);
}

static void sampler_output(wd_context *ctx, const void *state) {
    const struct sampler *sampler = state;
    if (sampler->phase == ASKING)
        wd_send_to(ctx, PORT_ASK, sampler->next_need, 0, NULL, 0);
    else if (sampler->phase == SENDING)
        wd_send(ctx, PORT_VALUE, &sampler->value, sizeof sampler->value);
}

static void sampler_internal(wd_context *ctx, void *state) {
    struct sampler *sampler = state;
    if (sampler->phase == SENDING) {
        sampler->phase = IDLE;
    } else if (sampler->phase == ASKING) {
        sampler->phase = AWAITING_ANSWER;
    } else if (sampler->phase == AWAITING_ANSWER) {
        sampler->next_need++;
        proceed(ctx, sampler);
    } else {
        start(ctx, sampler);
    }
}

static void sampler_print(wd_context *ctx, const void *state) {
    const struct sampler *sampler = state;
    if (!isnan(sampler->value))
        wd_print(ctx, "%.15g", sampler->value);
}

static void sampler_observe(wd_context *ctx, const void *state, double *values) {
    values[0] = ((const struct sampler *)state)->value;
}

static void output_print(wd_context *ctx, const wd_message *output) {
    if (output->port == PORT_VALUE)
        wd_print(ctx, "%.15g", *(const double *)output->data);
}

static void sampler_report(wd_context *ctx, const void *state) {
    const struct plan *plan = wd_parameters(ctx);
    const struct sampler *sampler = state;
    wd_tally last = {0};
    if (sampler->started_at >= 0)
        wd_tally_add(&last, sampler->value);
    if (plan->given.result)
        wd_report_tally(ctx, plan->hidden_result, &last);
}

static void sampler_summarize(wd_results *results, const void *parameters) {
    const struct plan *plan = parameters;
    if (plan->given.result)
        wd_results_set(results, plan->given.result, wd_results_value(results, plan->hidden_result));
}

static const wd_field value_fields[] = {{.name = "value", .kind = WD_REAL}, {0}};

static const wd_atomic sampler_type = {
    .inputs = WD_NAMES("in[]", "asked", "set"),
    .outputs = WD_NAMES("value", "ask[]"),
    .input_types = (const wd_port_type[]){{"set", value_fields, sizeof(double)}, {0}},
    .output_types = (const wd_port_type[]){{"value", value_fields, sizeof(double)}, {0}},
    .state_size = sizeof(struct sampler),
    .init = sampler_init,
    .time_advance = sampler_time_advance,
    .output = sampler_output,
    .internal = sampler_internal,
    .external = sampler_external,
    .print_state = sampler_print,
    .print_output = output_print,
    .report = sampler_report,
    .summarize = sampler_summarize,
    .connect = plans_connect,
    .observe = sampler_observe,
};

static void sampled_prepare(wd_builder *builder, wd_component *component) {
    wd_atomic *type = wd_alloc(builder, 1, sizeof *type);
    *type = sampler_type;
    type->name = component->type->name;
    struct plan *plan = wd_alloc(builder, 1, sizeof *plan);
    wd_sampled *given = &plan->given;
    *given = component->parameters ? *(const wd_sampled *)component->parameters : (wd_sampled){0};
    if (!given->compute || given->every < 0 || given->step < 0 || given->step == WD_NEVER)
        wd_refuse(builder, "%s: it needs a compute function, a finite step and an `every` that is not negative",
                  component->origin);
    component->name = wd_format(builder, "%s", component->name);
    given->name = given->name ? given->name : component->name;
    type->tables = given->tables;
    wd_observable *observables = wd_alloc(builder, 2, sizeof *observables);
    observables[0] = (wd_observable){given->name, WD_MEAN};
    type->observables = observables;
    plan->hidden_result = given->result ? wd_format(builder, "_sampled_%s", given->result) : NULL;
    component->type = type;
    component->parameters = plan;
    plan->component = *component;
    plan_read(builder, plan);
}

const wd_atomic wd_sampled_type = {.name = "Sampled", .prepare = sampled_prepare};

void sampled_adopt(wd_builder *builder, wd_component *component, wd_sampled *own_parameters, wd_compute *compute) {
    own_parameters->compute = compute;
    own_parameters->data = own_parameters;
    sampled_prepare(builder, component);
}

void wd_sampled_prepare(wd_builder *builder, wd_component *component, wd_compute *compute) {
    const size_t size = component->type->parameters_size;
    if (size < sizeof(wd_sampled))
        wd_refuse(builder, "%s: its parameters must start with a wd_sampled", component->origin);
    sampled_adopt(builder, component, part_own_parameters(builder, component, size), compute);
}
