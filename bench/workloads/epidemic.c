/* An SIR epidemic in continuous time, which spreads from the middle of a grid. Only its front is ever busy, and
 * contacts take no time. */
#include "grid.h"
#include "workloads.h"

struct epidemic {
    int64_t side;
    double contacts, illness;
};

enum health { SUSCEPTIBLE, INFECTIOUS, RECOVERED };

struct person {
    enum health health;
    enum direction next_contact;
    wd_time until_contact, until_recovery;
};

/* So many rows and columns around the middle start infectious, since a single case often dies out. */
enum { OUTBREAK_RADIUS = 1 };

static void plan_contact(wd_context *ctx, struct person *person) {
    const struct epidemic *epidemic = wd_parameters(ctx);
    person->until_contact = wd_to_ticks(ctx, wd_exponential(ctx, 1 / epidemic->contacts));
    person->next_contact = (enum direction)wd_random_below(ctx, DIRECTIONS);
}

static void fall_ill(wd_context *ctx, struct person *person) {
    const struct epidemic *epidemic = wd_parameters(ctx);
    person->health = INFECTIOUS;
    person->until_recovery = wd_to_ticks(ctx, wd_exponential(ctx, epidemic->illness));
    plan_contact(ctx, person);
}

static bool recovers_next(const struct person *person) {
    return person->until_recovery <= person->until_contact;
}

static bool is_near_middle(int64_t side, int64_t position) {
    return position >= side / 2 - OUTBREAK_RADIUS && position <= side / 2 + OUTBREAK_RADIUS;
}

static void person_init(wd_context *ctx, void *person) {
    const int64_t side = ((const struct epidemic *)wd_parameters(ctx))->side;
    if (is_near_middle(side, wd_index(ctx) / side) && is_near_middle(side, wd_index(ctx) % side))
        fall_ill(ctx, person);
}

static wd_time person_time_advance(wd_context *ctx, const void *state) {
    const struct person *person = state;
    if (person->health != INFECTIOUS)
        return WD_NEVER;
    return recovers_next(person) ? person->until_recovery : person->until_contact;
}

static void person_output(wd_context *ctx, const void *state) {
    const struct person *person = state;
    if (!recovers_next(person))
        wd_send_to(ctx, 0, person->next_contact, 0, NULL, 0);
}

static void person_internal(wd_context *ctx, void *state) {
    struct person *person = state;
    if (recovers_next(person)) {
        person->health = RECOVERED;
        return;
    }
    person->until_recovery -= person->until_contact;
    plan_contact(ctx, person);
}

static void person_external(wd_context *ctx, void *state, const wd_message *input) {
    struct person *person = state;
    if (person->health == SUSCEPTIBLE)
        fall_ill(ctx, person);
    else
        wd_keep_timer(ctx);
}

static void person_report(wd_context *ctx, const void *state) {
    const struct person *person = state;
    wd_report_count(ctx, "infectious", person->health == INFECTIOUS);
    wd_report_count(ctx, "recovered", person->health == RECOVERED);
}

static const wd_atomic person_type = {
    .name = "Person",
    .inputs = WD_NAMES("exposure"),
    .outputs = WD_NAMES("contact[]"),
    .state_size = sizeof(struct person),
    .init = person_init,
    .time_advance = person_time_advance,
    .output = person_output,
    .internal = person_internal,
    .external = person_external,
    .report = person_report,
};

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const struct epidemic *epidemic = parameters;
    wd_coupled *root = wd_coupled_new(builder, "Epidemic", NULL, NULL);
    wd_add_atomic_array(root, "person", epidemic->side * epidemic->side, &person_type, epidemic);
    wd_couple_by(root, "person.contact", WD_NAMES("person.exposure"), grid_wiring, &epidemic->side);
    return root;
}

const wd_model epidemic_model = {
    .name = "epidemic",
    .help = "An SIR epidemic that spreads from the middle of a grid",
    .time_unit = "days",
    .parameters =
        (const wd_field[]){
            {WD_FIELD(struct epidemic, side, WD_INTEGER), "1000", "people along the grid", .min = 3, .max = 30000},
            {WD_FIELD(struct epidemic, contacts, WD_REAL), "2", "with a neighbour, a day", .min = 1e-3, .max = 1e3},
            {WD_FIELD(struct epidemic, illness, WD_REAL), "4", "mean days of being infectious", .max = 1e3},
            {0},
        },
    .parameters_size = sizeof(struct epidemic),
    .build = build,
};
