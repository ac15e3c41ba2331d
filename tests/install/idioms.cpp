// The idioms of docs/api.md, in C++. The lists are made inside functions that return before they are used.
#include <warpdevs.h>
#include <warpdevs/frames.h>
#include <warpdevs/input.h>
#include <warpdevs/sampled.h>
#include <warpdevs/shared.h>
#include <warpdevs/stepping.h>

enum class Colour { red, green };

struct Line {
    int64_t stages;
    double rate;
    wd_time delay;
    const char *label;
    Colour colour;
};

static const wd_field fields[] = {
    {WD_FIELD(Line, stages, WD_INTEGER), .preset = "4", .help = "in the line", .min = 1, .max = 1e6},
    {WD_FIELD(Line, rate, WD_REAL), .preset = "1e9", .help = "of each link", .unit = "bps"},
    {WD_FIELD(Line, delay, WD_TIME), .preset = "0.5", .help = "between stages"},
    {WD_FIELD(Line, label, WD_TEXT)},
    {WD_FIELD(Line, colour, WD_CHOICE), .preset = "green", .choices = WD_NAMES("red", "green")},
    {0}};

extern const wd_field sampled_fields[] = {WD_SAMPLED_FIELDS, {0}};

struct Trip {
    wd_time at;
    int64_t hops;
};

static const wd_field columns[] = {{WD_FIELD(Trip, at, WD_TIME)}, {WD_FIELD(Trip, hops, WD_INTEGER)}, {0}};
static const wd_table trips = {"trips.csv", columns};

struct Stage {
    int64_t hops;
    int64_t heard;
};

static void pass_on(wd_context *ctx, void *state, const wd_message *input) {
    Stage *stage = static_cast<Stage *>(state);
    stage->heard++;
    stage->hops = *static_cast<const int64_t *>(wd_payload(ctx, input, sizeof(int64_t))) + 1;
    wd_require(ctx, stage->hops > 0);
    const Trip trip = {wd_now(ctx), stage->hops};
    wd_record(ctx, &trips, &trip);
    wd_reply(ctx, 0, 0, 0, &stage->hops, sizeof stage->hops);
}

static wd_atomic stage_type() {
    return {.name = "Stage",
            .inputs = WD_NAMES("in"),
            .outputs = WD_NAMES("out"),
            .state_size = sizeof(Stage),
            .init =
                [](wd_context *ctx, void *) {
                    const int64_t hops = 0;
                    if (wd_index(ctx) == 0)
                        wd_reply(ctx, 0, 0, 0, &hops, sizeof hops);
                },
            .external = pass_on,
            .report = [](wd_context *ctx,
                         const void *state) { wd_report_count(ctx, "hops", static_cast<const Stage *>(state)->hops); },
            .replies = true,
            .tables = WD_TABLES(&trips),
            .statistics_size = WD_MEMBERS_FROM(Stage, heard)};
}

static const wd_atomic stage = stage_type();

static wd_coupled *build(wd_builder *builder, const void *parameters) {
    const Line *line = static_cast<const Line *>(parameters);
    if (line->colour != Colour::green || line->rate != 1e9)
        wd_refuse(builder, "the defaults are wrong");
    wd_coupled *root = wd_coupled_new(builder, "Line", nullptr, WD_NAMES("out"));
    wd_add_atomic_array(root, "stage", line->stages, &stage, nullptr);
    wd_couple_delayed(root, "stage[i].out", "stage[i+1].in", line->delay);
    wd_select_order(root, WD_NAMES(wd_format(builder, "%s", "stage")));
    return root;
}

int main(int argc, char **argv) {
    const wd_model model = {.name = "line",
                            .parameters = fields,
                            .parameters_size = sizeof(Line),
                            .build = build,
                            .atomics = WD_ATOMICS(&stage, WD_FRAME_ATOMICS, WD_SAMPLED_ATOMICS)};
    return wd_main(argc, argv, WD_MODELS(&model));
}
