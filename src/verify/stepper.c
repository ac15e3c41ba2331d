#include "verify/stepper.h"

struct stepper stepper_new(struct system *system, bool all_ties) {
    return (struct stepper){
        .system = system, .all_ties = all_ties, .from = composed_new(system), .to = composed_new(system)};
}

void stepper_free(struct stepper *stepper) {
    composed_free(&stepper->from);
    composed_free(&stepper->to);
    free(stepper->actions.items);
    free(stepper->branches.wheels.items);
    free(stepper->events.items);
    bytes_free(&stepper->encoded);
}

static void forget_actions(struct stepper *stepper) {
    stepper->actions.count = stepper->next_action = 0;
    odometer_reset(&stepper->branches);
}

void stepper_start(struct stepper *stepper) {
    forget_actions(stepper);
    memset(stepper->from.parts, 0, stepper->system->atomics * sizeof *stepper->from.parts);
    stepper->from = (struct composed){.parts = stepper->from.parts, .flights = stepper->from.flights};
    stepper->from.flights.count = 0;
    stepper->sojourn = 0;
    VECTOR_PUSH(stepper->actions) = (struct action){ACTION_START};
}

static struct action ask_coordinators(struct stepper *stepper) {
    struct hierarchy *hierarchy = &stepper->system->hierarchy;
    for (uint32_t place = 0; place < stepper->system->atomics; place++)
        simulator_schedule(hierarchy->simulators[place], stepper->from.parts[place].remaining == 0 ? 0 : WD_NEVER);
    const struct processor *chosen = hierarchy->root;
    while (chosen->coupled) {
        const uint32_t child = coordinator_select(hierarchy, chosen);
        if (child >= chosen->coupled->children || processor_next(&chosen->children[child]) != 0) {
            stepper->bad_select.coordinator = chosen;
            stepper->bad_select.child = child;
            return (struct action){ACTION_BAD_SELECT};
        }
        chosen = &chosen->children[child];
    }
    return (struct action){ACTION_FIRE, chosen->first_place};
}

/* Select orders the messages of different senders too, so those are ties like any other. */
static void list_actions(struct stepper *stepper) {
    const struct composed *from = &stepper->from;
    const struct flight *flights = from->flights.items;
    const bool has_functions = stepper->system->hierarchy.root->coupled->holds_select_function;
    const size_t most = stepper->all_ties ? SIZE_MAX : 1;
    for (uint32_t i = 0; i < from->flights.count && flights[i].remaining == 0 && stepper->actions.count < most; i++)
        if (i == 0 || flights[i].sender != flights[i - 1].sender)
            VECTOR_PUSH(stepper->actions) = (struct action){ACTION_DELIVER, flights[i].sender, i};
    if (stepper->actions.count > 0)
        return;
    if (has_functions && !stepper->all_ties) {
        const struct action action = ask_coordinators(stepper);
        VECTOR_PUSH(stepper->actions) = action;
        return;
    }
    for (uint32_t place = 0; place < stepper->system->atomics && stepper->actions.count < most; place++)
        if (from->parts[place].remaining == 0)
            VECTOR_PUSH(stepper->actions) = (struct action){ACTION_FIRE, place};
}

void stepper_leave(struct stepper *stepper, struct string state) {
    forget_actions(stepper);
    composed_decode(stepper->system, state, &stepper->from);
    stepper->sojourn = composed_sojourn(stepper->system, &stepper->from);
    if (stepper->sojourn == WD_NEVER)
        return;
    if (stepper->sojourn > 0)
        composed_pass_time(stepper->system, &stepper->from, stepper->sojourn);
    list_actions(stepper);
}

void stepper_restrict(struct stepper *stepper, struct action action) {
    const size_t count = stepper->sojourn == 0 ? stepper->actions.count : 0;
    stepper->actions.count = 0;
    for (size_t i = 0; i < count; i++)
        if (stepper->actions.items[i].kind == action.kind && stepper->actions.items[i].place == action.place)
            stepper->actions.items[stepper->actions.count++] = stepper->actions.items[i];
}

static const struct move *make_move(struct stepper *stepper, uint32_t place, uint32_t cause) {
    struct part *part = &stepper->to.parts[place];
    const struct occasion occasion = {place, cause, *part, stepper->to.now};
    const struct moves *moves = moves_for(stepper->system, &occasion);
    const struct move *move = &moves->items[odometer_read(&stepper->branches, moves->count)];
    VECTOR_PUSH(stepper->events) = (struct event){occasion, move};
    *part = (struct part){move->lifetime == TIMER_KEPT ? part->remaining : move->lifetime, 0, move->local};
    stepper->to.stopped |= move->stops;
    stepper->emits_watched |= move->emits_watched;
    stepper->fails = move->failure != NULL;
    return move;
}

static void fire(struct stepper *stepper, uint32_t place) {
    const struct move *move = make_move(stepper, place, CAUSE_FIRING);
    for (uint32_t i = 0; i < move->send_count && !stepper->fails; i++) {
        const struct send *send = &move->sends[i];
        if (send->delay == 0)
            make_move(stepper, send->receiver, send->input);
        else
            composed_add_flight(&stepper->to, (struct flight){send->delay, place, send->receiver, send->input});
    }
}

bool stepper_next(struct stepper *stepper) {
    if (stepper->next_action == stepper->actions.count)
        return false;
    const struct action action = stepper->action = stepper->actions.items[stepper->next_action];
    stepper->starts_action = stepper->branches.wheels.count == 0;
    stepper->emits_watched = false;
    stepper->fails = action.kind == ACTION_BAD_SELECT;
    stepper->events.count = 0;
    composed_copy(stepper->system, &stepper->to, &stepper->from);
    if (action.kind == ACTION_FIRE) {
        fire(stepper, action.place);
    } else if (action.kind == ACTION_DELIVER) {
        const struct flight flight = composed_take_flight(&stepper->to, action.flight);
        make_move(stepper, flight.receiver, flight.input);
    } else {
        for (uint32_t place = 0; place < stepper->system->atomics && !stepper->fails; place++)
            make_move(stepper, place, CAUSE_INIT);
    }
    composed_encode(stepper->system, &stepper->to, &stepper->encoded);
    stepper->next_action += !odometer_advance(&stepper->branches);
    return true;
}
