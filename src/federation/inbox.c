#include "federation/inbox.h"

#include "model/port_types.h"

/* No encoding makes a part longer than this, but for its bytes or the letters of a choice. */
enum { LARGEST_OVERHEAD = 64 << 10 };

/* A copy of a message, in one allocation. */
struct arrival {
    wd_time tick;
    const char *sender;
    struct rti_message message;
    size_t member_count;
    struct rti_value values[];
};

static struct table_key object_key(uint32_t channel, const char *name) {
    return table_name_key(channel, name, strlen(name));
}

void inbox_init(struct inbox *inbox, const struct mapping *mapping, const struct tick_scale *scale) {
    *inbox = (struct inbox){mapping, scale};
    for (uint32_t channel = 0; channel < mapping->count && mapping->bindings[channel].is_input; channel++)
        for (size_t i = 0; i < mapping->bindings[channel].instance_count; i++)
            table_put(&inbox->indices, object_key(channel, mapping->bindings[channel].instances[i]), i + 1);
}

void inbox_free(struct inbox *inbox) {
    for (size_t i = 0; i < inbox->arrivals.count; i++)
        free(inbox->arrivals.items[i]);
    for (size_t i = 0; i < inbox->states.count; i++)
        bytes_free(&inbox->states.items[i].data);
    free((void *)inbox->arrivals.items);
    free(inbox->states.items);
    table_free(&inbox->indices);
    table_free(&inbox->objects);
    bytes_free(&inbox->draft.data);
}

static const struct binding *binding_of(const struct inbox *inbox, const struct rti_message *message) {
    return &inbox->mapping->bindings[message->channel];
}

/* ---- Arriving ---- */

bool inbox_wants(const struct inbox *inbox, const struct rti_message *message) {
    const struct binding *binding = binding_of(inbox, message);
    if (!binding->is_object)
        return true;
    if (binding->instance_count > 0 && !table_get(&inbox->indices, object_key(message->channel, message->instance)))
        return false;
    for (size_t i = 0; i < binding->member_count; i++)
        if (message->values[i].is_given)
            return true;
    return false;
}

static void print_origin(const struct inbox *inbox, const struct rti_message *message, const char *sender,
                         bytes *text) {
    const struct binding *binding = binding_of(inbox, message);
    if (binding->is_object)
        bytes_printf(text, "the update of the %s %s", binding->class_name, message->instance);
    else
        bytes_printf(text, "the interaction %s", binding->class_name);
    bytes_printf(text, " from %s%s", sender[0] ? "the federate " : "a federate that the RTI does not name", sender);
}

void inbox_print_origin(const struct inbox *inbox, const struct rti_event *event, bytes *text) {
    print_origin(inbox, &event->message, event->federate, text);
}

static void print_arrival(const struct inbox *inbox, const struct rti_message *message, const char *sender,
                          wd_time tick, bytes *text) {
    print_origin(inbox, message, sender, text);
    bytes_append_text(text, " at time ");
    ticks_print(inbox->scale, tick, text);
}

/* Copies to `*room`, and moves that on. */
static const void *keep(char **room, const void *data, size_t size) {
    copy_bytes(*room, data, size);
    *room += size;
    return *room - size;
}

bool inbox_add(struct inbox *inbox, const struct rti_event *event, wd_time tick, bytes *problem) {
    const struct rti_message *message = &event->message;
    const struct binding *binding = binding_of(inbox, message);
    const size_t limit = port_type_size_limit(binding->port->type);
    const size_t instance_size = message->instance ? strlen(message->instance) + 1 : 0;
    size_t size = message->tag.size;
    for (size_t i = 0; i < binding->member_count; i++)
        size += message->values[i].size;
    if (size > limit + LARGEST_OVERHEAD) {
        print_arrival(inbox, message, event->federate, tick, problem);
        bytes_printf(problem, " is too large: it has %zu bytes, and the port %s takes %zu", size, binding->port->name,
                     limit);
        return false;
    }
    const size_t head_size = sizeof(struct arrival) + binding->member_count * sizeof(struct rti_value);
    struct arrival *arrival = allocate(head_size + size + instance_size + strlen(event->federate) + 1);
    char *room = (char *)arrival + head_size;
    *arrival = (struct arrival){tick, keep(&room, event->federate, strlen(event->federate) + 1), *message};
    arrival->message.values = arrival->values;
    arrival->message.instance = message->instance ? keep(&room, message->instance, instance_size) : NULL;
    arrival->message.tag.data = keep(&room, message->tag.data, message->tag.size);
    for (size_t i = 0; i < binding->member_count; i++) {
        arrival->values[i] = message->values[i];
        arrival->values[i].data = keep(&room, message->values[i].data, message->values[i].size);
    }
    arrival->member_count = binding->member_count;
    VECTOR_PUSH(inbox->arrivals) = arrival;
    return true;
}

/* ---- Sorting ---- */

/* A name that starts with HLA is the RTI's own choice, and may depend on the order of joining. */
static int compare_names(const char *a, const char *b) {
    return strcmp(a && strncmp(a, "HLA", 3) != 0 ? a : "", b && strncmp(b, "HLA", 3) != 0 ? b : "");
}

static int compare_values(struct rti_value a, struct rti_value b) {
    const size_t common = MIN(a.size, b.size);
    const int order = common > 0 ? memcmp(a.data, b.data, common) : 0;
    if (order != 0)
        return order;
    return a.size != b.size ? COMPARE(a.size, b.size) : COMPARE(a.is_given, b.is_given);
}

static int compare_arrivals(const void *left, const void *right) {
    const struct arrival *a = *(const struct arrival *const *)left;
    const struct arrival *b = *(const struct arrival *const *)right;
    int order = COMPARE(a->tick, b->tick);
    if (order == 0)
        order = compare_names(a->sender, b->sender);
    /* Float timestamps can differ within one tick. */
    if (order == 0)
        order = COMPARE(a->message.time, b->message.time);
    if (order == 0)
        order = compare_values(a->message.tag, b->message.tag);
    if (order == 0)
        order = COMPARE(a->message.channel, b->message.channel);
    if (order == 0)
        order = compare_names(a->message.instance, b->message.instance);
    for (size_t i = 0; order == 0 && i < a->member_count; i++)
        order = compare_values(a->values[i], b->values[i]);
    return order;
}

/* ---- Decoding ---- */

static void reset(struct draft *draft, const struct binding *binding) {
    draft->data.count = 0;
    draft->index = 0;
    if (binding->presets)
        bytes_append(&draft->data, binding->presets, binding->port->type->size);
}

static struct draft *find_draft(struct inbox *inbox, const struct rti_message *message) {
    const struct binding *binding = binding_of(inbox, message);
    if (!binding->is_object) {
        reset(&inbox->draft, binding);
        return &inbox->draft;
    }
    const struct table_key key = object_key(message->channel, message->instance);
    if (!table_get(&inbox->objects, key)) {
        struct draft state = {0};
        reset(&state, binding);
        if (binding->port->is_array)
            state.index = (uint32_t)table_get(&inbox->indices, key) - 1;
        VECTOR_PUSH(inbox->states) = state;
        table_put(&inbox->objects, key, inbox->states.count);
    }
    return &inbox->states.items[table_get(&inbox->objects, key) - 1];
}

static bool may_be_left_out(const struct member *member) {
    for (const struct part *part = member->parts; part < member->parts + member->part_count; part++)
        if (part->source == PART_INDEX || (part->source == PART_FIELD && !part->field->preset))
            return false;
    return true;
}

static bool decode(const struct inbox *inbox, const struct rti_message *message, struct draft *draft, bytes *reason) {
    const struct binding *binding = binding_of(inbox, message);
    for (size_t i = 0; i < binding->member_count; i++) {
        const struct member *member = &binding->members[i];
        if (message->values[i].is_given ? member_decode(member, inbox->scale, message->values[i], draft, reason)
                                        : binding->is_object || may_be_left_out(member))
            continue;
        bytes detail = *reason;
        *reason = (bytes){0};
        bytes_printf(reason, "its %s %s%s%s", binding->is_object ? "attribute" : "parameter", member->name,
                     message->values[i].is_given ? ": " : " is missing", bytes_text(&detail));
        bytes_free(&detail);
        return false;
    }
    return port_type_admits(binding->port->type, inbox->scale, draft->data.items, draft->data.count, reason);
}

static bool inject(struct inbox *inbox, const struct arrival *arrival, struct stepper *stepper, bytes *problem) {
    struct draft *draft = find_draft(inbox, &arrival->message);
    bytes reason = {0};
    if (decode(inbox, &arrival->message, draft, &reason)) {
        const wd_message input = {binding_of(inbox, &arrival->message)->number, draft->index, draft->data.items,
                                  draft->data.count};
        inbox->count++;
        inbox->size += input.size;
        if (stepper_inject(stepper, arrival->tick, &input) == WD_OK)
            return true;
        bytes_append_all(&reason, &stepper->refusal);
    }
    print_arrival(inbox, &arrival->message, arrival->sender, arrival->tick, problem);
    bytes_printf(problem, " is malformed: %s", bytes_text(&reason));
    bytes_free(&reason);
    return false;
}

bool inbox_inject(struct inbox *inbox, wd_time before, struct stepper *stepper, struct input_pace *pace,
                  bytes *problem) {
    sort_items((void *)inbox->arrivals.items, inbox->arrivals.count, sizeof *inbox->arrivals.items, compare_arrivals);
    size_t done = 0;
    bool is_sound = true;
    for (; is_sound && done < inbox->arrivals.count && inbox->arrivals.items[done]->tick < before; done++) {
        struct arrival *arrival = inbox->arrivals.items[done];
        if (arrival->tick != pace->last)
            *pace = (struct input_pace){arrival->tick, pace->last};
        is_sound = inject(inbox, arrival, stepper, problem);
        free(arrival);
    }
    VECTOR_DROP_FIRST(inbox->arrivals, done);
    return is_sound;
}
