#include "verify/story.h"

#include "verify/trial.h"

enum { STEPS_AT_EACH_END = 100 };

/* An edge does not say which step it stands for, so the steps are listed again. NO_STATE asks for one that fails. */
static void find_step(struct stepper *stepper, const struct graph *graph, uint32_t from, uint32_t to,
                      bool avoids_watched) {
    moves_trim(graph->system);
    if (from == NO_STATE)
        stepper_start(stepper);
    else
        stepper_leave(stepper, string_set_at(&graph->states, from));
    while (stepper_next(stepper)) {
        if (to == NO_STATE ? stepper->fails
                           : !(avoids_watched && stepper->emits_watched) &&
                                 string_equal(string_of(&stepper->encoded), string_set_at(&graph->states, to)))
            return;
    }
    system_start_again(graph->system); /* which, this late, is a refusal */
}

static void print_failure(const struct stepper *stepper, wd_time tick, bytes *text) {
    if (stepper->action.kind == ACTION_BAD_SELECT) {
        trial_print_bad_select(stepper->system, stepper->bad_select.coordinator, stepper->bad_select.child, tick, text);
        return;
    }
    const struct event *last = &VECTOR_LAST(stepper->events);
    trial_print_failure(stepper->system, last->occasion.place, last->move->failure, tick, text);
}

/* Tells the steps out of the walk's states from position `first` to before `end`, and returns the last one's tick. */
static wd_time tell_steps(struct stepper *stepper, const struct graph *graph, const struct walk *walk, size_t first,
                          size_t end, wd_time tick, bytes *rows, FILE *whole) {
    for (size_t step = first; step < end; step++) {
        const uint32_t to = step + 1 < walk->states.count ? walk->states.items[step + 1] : NO_STATE;
        find_step(stepper, graph, walk->states.items[step], to, walk->avoids_watched && step >= walk->loop);
        tick = ticks_add(tick, system_ticks(graph->system, stepper->sojourn));
        const bool is_shown = step - first < STEPS_AT_EACH_END || end - step <= STEPS_AT_EACH_END;
        const size_t before = rows->count;
        for (size_t i = 0; i < stepper->events.count && (is_shown || whole); i++)
            trial_print_rows(graph->system, &stepper->events.items[i].occasion, stepper->events.items[i].move, tick,
                             rows);
        if (whole && rows->count > before)
            (void)fwrite(rows->items + before, 1, rows->count - before, whole);
        if (!is_shown)
            rows->count = before;
        if (!is_shown && step - first == STEPS_AT_EACH_END)
            bytes_printf(rows, "(%zu steps left out; --trace FILE writes them)\n",
                         end - first - (size_t)2 * STEPS_AT_EACH_END);
    }
    return tick;
}

void story_tell(struct story *story, struct stepper *stepper, const struct graph *graph, const struct walk *walk,
                FILE *whole) {
    const size_t steps = walk->states.count - !walk->ends_in_failure;
    const size_t lead_steps = MIN(steps, walk->loop);
    if (walk->states.count == 0)
        find_step(stepper, graph, NO_STATE, NO_STATE, false);
    story->arrival = tell_steps(stepper, graph, walk, 0, lead_steps, 0, &story->lead, whole);
    tell_steps(stepper, graph, walk, lead_steps, steps, story->arrival, &story->loop, whole);
    if (walk->ends_in_failure)
        print_failure(stepper, story->arrival, &story->failure);
}

void story_free(struct story *story) {
    bytes_free(&story->lead);
    bytes_free(&story->loop);
    bytes_free(&story->failure);
}
