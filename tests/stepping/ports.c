/* The types of ports, and the lookahead, as a host sees them. */
#include "builtin.h"
#include "support/program.h"

#include <string.h>
#include <warpdevs/stepping.h>

ProgramSuite(typed_ports);

struct reading {
    double level;
    int64_t count;
    int colour;
};

static const wd_field reading_fields[] = {
    {WD_FIELD(struct reading, level, WD_REAL)},
    {WD_FIELD(struct reading, count, WD_INTEGER), .min = 1, .max = 9},
    {WD_FIELD(struct reading, colour, WD_CHOICE), .choices = WD_NAMES("red", "blue")},
    {0}};

static const char *check_even(const void *data, size_t size) {
    return size % 2 == 0 ? NULL : "its size is odd";
}

static const wd_atomic meter = {
    .name = "Meter",
    .inputs = WD_NAMES("in[]", "blob"),
    .outputs = WD_NAMES("out", "plain"),
    .input_types =
        (const wd_port_type[]){{"in", reading_fields, sizeof(struct reading)}, {"blob", NULL, 4, check_even}, {0}},
    .output_types = (const wd_port_type[]){{"out", reading_fields, sizeof(struct reading)}, {0}}};
static const wd_atomic relay = {.inputs = WD_NAMES("in"), .outputs = WD_NAMES("out")};

static wd_simulation *open_built(wd_coupled *(*build)(wd_builder *builder, const void *parameters),
                                 wd_status expected) {
    static wd_model model = {.name = "m", .tick = "1"};
    model.build = build;
    wd_simulation *simulation = NULL;
    const wd_status status = wd_simulation_open(&simulation, NULL, WD_MODELS(&model), NULL);
    cr_assert_eq(status, expected, "%s", wd_simulation_error(simulation));
    return simulation;
}

static wd_coupled *build_meters(wd_builder *builder, const void *parameters) {
    wd_coupled *box = wd_coupled_new(builder, "Box", WD_NAMES("in[]", "blob"), WD_NAMES("out", "mixed"));
    wd_add_atomic_array(box, "meter", 2, &meter, NULL);
    wd_add_atomic(box, "relay", &relay, NULL);
    wd_couple(box, "in[j]", "meter[j].in[0]");
    wd_couple(box, "in[0]", "relay.in");
    wd_couple(box, "blob", "meter[0].blob");
    wd_couple(box, "meter[*].out", "out");
    wd_couple(box, "meter[0].out", "mixed");
    wd_couple(box, "relay.out", "mixed");
    wd_coupled *root = wd_coupled_new(builder, "Root", WD_NAMES("in[]", "blob"), WD_NAMES("out", "mixed"));
    wd_add_coupled(root, "box", box);
    wd_declare_output(root, &(wd_port_type){"extra[]", reading_fields, sizeof(struct reading)});
    wd_couple(root, "in[j]", "box.in[j]");
    wd_couple(root, "blob", "box.blob");
    wd_couple(root, "box.out", "out");
    wd_couple(root, "box.mixed", "mixed");
    wd_couple(root, "box.mixed", "extra[3]");
    return root;
}

Test(typed_ports, the_root_takes_its_types_from_its_couplings) {
    wd_simulation *simulation = open_built(build_meters, WD_OK);
    size_t count = 0;
    const wd_port *ports = wd_simulation_input_ports(simulation, &count);
    cr_assert(count == 2 && strcmp(ports[0].name, "in") == 0 && ports[0].is_array && !ports[1].is_array);
    cr_assert(ports[0].type->fields == reading_fields && ports[1].type->check == check_even);
    ports = wd_simulation_output_ports(simulation, &count);
    cr_assert(count == 3 && ports[0].type->fields == reading_fields && !ports[1].type);
    cr_assert(strcmp(ports[2].name, "extra") == 0 && ports[2].is_array && ports[2].type->fields == reading_fields);
    wd_simulation_close(simulation);
}

static void expect_misfit(wd_simulation *simulation, const char *port, const void *data, size_t size, const char *why) {
    cr_expect_eq(wd_simulation_inject(simulation, 0, port, 0, data, size), WD_REFUSED);
    cr_expect(strstr(wd_simulation_error(simulation), why), "%s", wd_simulation_error(simulation));
}

Test(typed_ports, inputs_must_fit) {
    wd_simulation *simulation = open_built(build_meters, WD_OK);
    const size_t size = sizeof(struct reading);
    expect_misfit(simulation, "in", &(struct reading){0, 1}, size - 1, "23 bytes where 24 are expected");
    expect_misfit(simulation, "in", &(struct reading){0, 10}, size, "count is 10, which is not from 1 to 9");
    expect_misfit(simulation, "in", &(struct reading){0, 1, 2}, size, "colour is 2, which is not from 0 to 1");
    expect_misfit(simulation, "blob", "abcdef", 6, "6 bytes are above the limit of 4");
    expect_misfit(simulation, "blob", "abc", 3, "its size is odd");
    cr_assert_eq(wd_simulation_next_time(simulation), WD_NEVER);
    cr_assert_eq(wd_simulation_inject(simulation, 0, "in", 1, &(struct reading){-5, 9, 1}, size), WD_OK);
    cr_assert_eq(wd_simulation_inject(simulation, 0, "blob", 0, "ab", 2), WD_OK);
    wd_simulation_close(simulation);
}

static void expect_refused(wd_coupled *(*build)(wd_builder *builder, const void *parameters), const char *why) {
    wd_simulation *simulation = open_built(build, WD_FAILED);
    size_t count = 1;
    cr_expect(strstr(wd_simulation_error(simulation), why), "%s", wd_simulation_error(simulation));
    cr_expect(!wd_simulation_output_ports(simulation, &count) && count == 0);
    wd_simulation_close(simulation);
}

static wd_coupled *root_with_input(wd_builder *builder, wd_port_type type) {
    wd_coupled *root = wd_coupled_new(builder, "Root", NULL, NULL);
    wd_add_atomic(root, "meter", &meter, NULL);
    wd_declare_input(root, &type);
    wd_couple(root, "in", "meter.in[0]");
    return root;
}

static wd_coupled *build_other_size(wd_builder *builder, const void *parameters) {
    return root_with_input(builder, (wd_port_type){"in", reading_fields, 32});
}

static wd_coupled *build_too_small(wd_builder *builder, const void *parameters) {
    return root_with_input(builder, (wd_port_type){"in", reading_fields, 16});
}

static wd_coupled *build_text(wd_builder *builder, const void *parameters) {
    static const wd_field text[] = {{.name = "label", .kind = WD_TEXT}, {0}};
    return root_with_input(builder, (wd_port_type){"in", text, 8});
}

static wd_coupled *build_no_such_port(wd_builder *builder, const void *parameters) {
    static const wd_port_type types[] = {{"inn"}, {0}};
    static const wd_atomic type = {.name = "Typo", .input_types = types};
    wd_coupled *root = wd_coupled_new(builder, "Root", NULL, NULL);
    wd_add_atomic(root, "typo", &type, NULL);
    return root;
}

Test(typed_ports, mistakes_are_named) {
    expect_refused(build_other_size, "couplings[0] leads from \"in\", which sends 32 bytes, to \"in\", which takes 24");
    expect_refused(build_too_small, "the field \"colour\" of the port \"in\" lies beyond");
    expect_refused(build_text, "\"label\" of the port \"in\" is a text");
    expect_refused(build_no_such_port, "\"Typo\": it gives a type to \"inn\"");
}

/* The quickest way through starts at the last input, and has neither the least first delay nor the least last one. */
static wd_coupled *build_maze(wd_builder *builder, const void *parameters) {
    wd_coupled *root = wd_coupled_new(builder, "Maze", WD_NAMES("slow", "wide[]"), WD_NAMES("out"));
    wd_add_atomic(root, "trap", &relay, NULL);
    wd_add_atomic(root, "island", &relay, NULL);
    wd_add_atomic_array(root, "line", 50, &relay, NULL);
    wd_couple_delayed(root, "slow", "trap.in", 1);
    wd_couple(root, "trap.out", "trap.in");
    wd_couple_delayed(root, "trap.out", "line[49].in", 100);
    wd_couple_delayed(root, "island.out", "out", 1);
    wd_couple_delayed(root, "wide[j]", "line[j-7].in", 20);
    wd_couple_delayed(root, "line[i].out", "line[i+1].in", 2);
    wd_couple_delayed(root, "line[30].out", "island.in", 3);
    wd_couple_delayed(root, "line[49].out", "out", 5);
    return root;
}

static wd_coupled *build_dead_end(wd_builder *builder, const void *parameters) {
    wd_coupled *root = wd_coupled_new(builder, "DeadEnd", WD_NAMES("in"), WD_NAMES("out"));
    wd_add_atomic_array(root, "relay", 2, &relay, NULL);
    wd_couple(root, "in", "relay[0].in");
    wd_couple(root, "relay[1].out", "out");
    return root;
}

Test(typed_ports, the_lookahead_is_the_quickest_way_through) {
    wd_simulation *simulation = open_built(build_maze, WD_OK);
    cr_assert_eq(wd_simulation_lookahead(simulation), 20 + 3 + 1);
    wd_simulation_close(simulation);
    simulation = open_built(build_dead_end, WD_OK);
    cr_assert_eq(wd_simulation_lookahead(simulation), WD_NEVER);
    wd_simulation_close(simulation);
    cr_assert_eq(wd_simulation_open(&simulation, NULL, builtin_models, WD_NAMES("room")), WD_OK);
    cr_assert_eq(wd_simulation_lookahead(simulation), 0);
    wd_simulation_close(simulation);
}
