/* The encodings, the times, the mapping file and the FOM module. None of it needs an RTI. */
#include "base/hash.h"
#include "federation/encoding.h"
#include "federation/fom.h"
#include "federation/harness.h"
#include "federation/timeline.h"
#include "shared/protocol.h"
#include "support/model_text.h"

#include <math.h>
#include <unistd.h>

ProgramSuite(federation_formats);

struct sample {
    int64_t count;
    double real;
    wd_time time;
    int choice, padding;
};

enum { COUNT, REAL, TIME, CHOICE };

static const wd_field fields[] = {{WD_FIELD(struct sample, count, WD_INTEGER)},
                                  {WD_FIELD(struct sample, real, WD_REAL)},
                                  {WD_FIELD(struct sample, time, WD_TIME)},
                                  {WD_FIELD(struct sample, choice, WD_CHOICE), .choices = WD_NAMES("no", "yes")}};
static const struct tick_scale thousandths = {1, -3, 1000};

static struct part part_of(int field, const char *encoding) {
    return (struct part){PART_FIELD, &fields[field], encoding_named(encoding)};
}

/* In hexadecimal, or else the problem. What is encoded must decode to the same. */
static const char *encode(const struct part *parts, size_t count, struct sample sample) {
    const struct member member = {"m", parts, count, count > 1};
    bytes value = {0};
    bytes text = {0};
    if (member_encode(&member, &thousandths, &(wd_message){.data = &sample, .size = sizeof sample}, &value, &text)) {
        struct draft draft = {0};
        bytes_append(&draft.data, &(struct sample){0}, sizeof sample);
        cr_assert(member_decode(&member, &thousandths, (struct rti_value){value.items, value.count}, &draft, &text));
        cr_assert_arr_eq(draft.data.items, &sample, sizeof sample);
        /* No shorter value will do. */
        for (size_t size = 0; size < value.count; size++)
            cr_assert_not(member_decode(&member, &thousandths, (struct rti_value){value.items, size}, &draft, &text));
        text.count = 0;
        for (size_t i = 0; i < value.count; i++)
            bytes_printf(&text, "%02x", (unsigned char)value.items[i]);
        bytes_free(&draft.data);
    }
    const char *result = text_format("%s", bytes_text(&text));
    bytes_free(&value);
    bytes_free(&text);
    return result;
}

Test(federation_formats, encodings_are_the_standards) {
    static const struct {
        int field;
        const char *encoding;
        struct sample sample;
        const char *expected;
    } cases[] = {
        {COUNT, "HLAinteger16BE", {-2}, "fffe"},
        {COUNT, "HLAinteger16LE", {-32768}, "0080"},
        {COUNT, "HLAinteger16BE", {32768}, "count is 32768, which HLAinteger16BE cannot hold"},
        {COUNT, "HLAinteger32BE", {0x01020304}, "01020304"},
        {COUNT, "HLAinteger32LE", {0x01020304}, "04030201"},
        {COUNT, "HLAinteger64BE", {INT64_MIN}, "8000000000000000"},
        {COUNT, "HLAinteger64LE", {INT64_MAX}, "ffffffffffffff7f"},
        {COUNT, "HLAoctet", {255}, "ff"},
        {COUNT, "HLAoctet", {-1}, "count is -1, which HLAoctet cannot hold"},
        {COUNT, "HLAfloat32BE", {16777217}, "count is 16777217, which HLAfloat32BE cannot hold"},
        {REAL, "HLAfloat32BE", {.real = -1.5}, "bfc00000"},
        {REAL, "HLAfloat32LE", {.real = INFINITY}, "0000807f"},
        {REAL, "HLAfloat64BE", {.real = 0.1}, "3fb999999999999a"},
        {REAL, "HLAfloat64LE", {.real = -0.0}, "0000000000000080"},
        {REAL, "HLAinteger32BE", {.real = 2.5}, "real is 2.5, which HLAinteger32BE cannot hold"},
        {TIME, "HLAinteger32BE", {.time = 1500}, "000005dc"},
        {TIME, "HLAfloat64BE", {.time = 1500}, "3ff8000000000000"},
        {TIME, "HLAfloat32BE", {.time = WD_NEVER}, "7f800000"},
        {CHOICE, "HLAboolean", {.choice = 1}, "00000001"},
        {CHOICE, "HLAASCIIstring", {.choice = 1}, "00000003796573"},
        {CHOICE, "HLAunicodeString", {0}, "00000002006e006f"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        const struct part part = part_of(cases[i].field, cases[i].encoding);
        cr_expect_str_eq(encode(&part, 1, cases[i].sample), cases[i].expected, "case %zu", i);
    }
    /* Each part of a record starts at a multiple of its size, and nothing follows the last. */
    const struct part record[] = {part_of(COUNT, "HLAoctet"), part_of(CHOICE, "HLAASCIIstring"),
                                  part_of(REAL, "HLAfloat64BE"), part_of(TIME, "HLAinteger16BE")};
    cr_assert_str_eq(encode(record, LENGTH(record), (struct sample){7, 2, 3, 1}), "07000000"
                                                                                  "00000003796573"
                                                                                  "0000000000"
                                                                                  "4000000000000000"
                                                                                  "0003");
}

static void expect_malformed(struct part part, const char *octets, size_t size, const char *reason) {
    struct draft draft = {0};
    bytes problem = {0};
    bytes_append(&draft.data, &(struct sample){0}, sizeof(struct sample));
    cr_expect_not(member_decode(&(struct member){"m", &part, 1}, &thousandths, (struct rti_value){octets, size}, &draft,
                                &problem));
    cr_expect(strstr(bytes_text(&problem), reason), "%s", problem.items);
    bytes_free(&draft.data);
    bytes_free(&problem);
}

Test(federation_formats, malformed_values) {
    expect_malformed(part_of(CHOICE, "HLAboolean"), "\0\0\0\2", 4, "2 is not an HLAboolean");
    expect_malformed(part_of(CHOICE, "HLAASCIIstring"), "\0\0\0\2on", 6, "not one of no, yes");
    expect_malformed(part_of(COUNT, "HLAfloat32BE"), "\x7f\xc0\0\0", 4, "count cannot be nan");
    expect_malformed(part_of(TIME, "HLAfloat32BE"), "\x7f\0\0\0", 4, "time cannot be");
    expect_malformed((struct part){PART_BYTES, NULL, encoding_named("HLAopaqueData")}, "\xff\xff\xff\xffx", 5,
                     "5 bytes, which end within");
}

Test(federation_formats, every_float_time_has_one_step) {
    for (uint64_t trial = 0; trial < 20000; trial++) {
        const struct timeline timeline = {RTI_FLOAT_TIME, 1 + (wd_time)(hash_mix(1, trial) % 7),
                                          pow(10, (double)(trial % 13))};
        const int64_t step =
            (int64_t)(hash_mix(2, trial) % (uint64_t)(timeline_last_step(&timeline) - 1) >> trial % 48);
        const double end = (double)timeline_end_of(&timeline, step);
        cr_assert_eq(timeline_step_at(&timeline, timeline_stamp(&timeline, step)), step);
        cr_assert(timeline_step_at(&timeline, end) == step &&
                  timeline_step_at(&timeline, nextafter(end, INFINITY)) == step + 1);
        cr_assert(end + (double)timeline_lookahead(&timeline, 1) <= timeline_stamp(&timeline, step + 1));
    }
}

Test(federation_formats, a_field_takes_only_sound_messages_from_outside) {
    struct {
        struct answer answer;
        wd_rectangle part;
        char cells[8];
    } sound = {{ANSWER_MARK, WD_SHARED_UPDATED, WD_SUBSCRIBER, .rectangles = 1, .shape = {2, 2, {9, 9}},
                .window = {{1, 1}, {4, 4}}},
               {{3, 3}, {2, 2}}},
      wrong = sound;
    cr_assert_null(answer_check(&sound, sizeof sound));
    for (size_t size = 0; size < sizeof sound; size++)
        cr_assert_not_null(answer_check(&sound, size));
    wrong.part.start[1] = 4;
    cr_assert(strstr(answer_check(&wrong, sizeof wrong), "outside its window"));
    wrong = sound;
    wrong.answer.window.size[0] = UINT32_MAX;
    cr_assert(strstr(answer_check(&wrong, sizeof wrong), "outside the field"));
    wrong = sound;
    wrong.answer.rectangles = UINT32_MAX;
    cr_assert(strstr(answer_check(&wrong, sizeof wrong), "its size is not"));
    wrong.answer.news = WD_SHARED_CLOSING;
    cr_assert(strstr(answer_check(&wrong, sizeof wrong), "too long"));

    struct request request = {REQUEST_MARK, CREATE, .shape = {7, 1, {1}}};
    cr_assert(strstr(request_check(&request, sizeof request), "impossible shape"));
    request.shape = (wd_shape){2, 4, {1 << 16, 1 << 16}};
    cr_assert(strstr(request_check(&request, sizeof request), "impossible shape"));
    request.kind = JOIN;
    cr_assert_null(request_check(&request, sizeof request));
    cr_assert(request_check(&sound, sizeof sound) && answer_check(&request, sizeof request) &&
              request_check(&request, 8));
}

Test(federation_formats, mistakes_in_a_mapping_are_named) {
    static const char *const cases[][2] = {
        {"{'fom': 'none.xml'}", "map.json:1: fom: cannot read none.xml"},
        {"{'time': 'float'}", "\"float\" is not HLAinteger64Time or HLAfloat64Time"},
        {"{'tick': 1.5e-9}", "a whole multiple of the model's"},
        {"{'start': 'ReadyToResign'}", "need different labels"},
        {"{'input': {}}", "unknown key \"input\""},
        {"{'inputs':\n{'orders': null}}",
         "map.json:2: inputs.orders: the root has no such port; its inputs are order, market"},
        {"{'inputs': {'order': {'parameters': {}}}}", "the key \"interaction\" is missing"},
        {"{'inputs': {'order': {'interaction': 'A', 'parameters': {'N': 'crate'}}}}",
         "no field \"crate\"; it has crates, grade, placed, [index]"},
        {"{'inputs': {'order': {'interaction': 'A', 'parameters': {'N': 'crates'}}}}",
         "some parameter must give its [index]"},
        {"{'inputs': {'market': {'interaction': 'A', 'parameters': {'N': 'tax', 'M': ['tax']}}}}",
         "one field from two places"},
        {"{'inputs': {'market': {'interaction': 'A', 'parameters': {'N': {'field': 'tax', 'encoding': 'float'}}}}}",
         "unknown encoding \"float\""},
        {"{'inputs': {'market': {'interaction': 'A', 'parameters': {'N': {'field': 'tax', 'encoding': "
         "'HLAASCIIstring'}}}}}",
         "tax cannot go as"},
        {"{'inputs': {'market': {'interaction': 'A.B'}}}", "a FOM cannot hold the name \"A.B\""},
        {"{'inputs': {'market': {'interaction': 'order'}}}",
         "the input order and the input market differ in their fields"},
        {"{'outputs': {'stock': {'object': 'A'}}}", "it needs \"instances\""},
        {"{'outputs': {'stock': {'object': 'A', 'instances': ['x', 'x']}}}", "\"x\" is listed twice"},
        {"{'outputs': {'stock': {'object': 'A', 'instances': ['x'], 'attributes': {}}}}", "at least one attribute"},
        {"{'outputs': {'stock': {'object': 'A', 'instances': ['x', '']}}}", "an object's name cannot be empty"},
        {"{'inputs': {'market': {'attributes': {'P': 'price'}}}}", "the key \"object\" is missing"},
        {"{'inputs': {'market': {'interaction': 'WarpdevsStage'}}}", "WarpdevsStage is warpdevs's own"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        model_text_write("map.json", cases[i][0]);
        assert_fails(run_shell(DEPOTS " --map map.json --write-fom fom.xml"), 2, cases[i][1]);
        cr_assert_null(file_read("fom.xml"));
    }
    file_write("map.json", "{}");
    assert_fails(run_shell(DEPOTS " --map map.json --write-fom map.json"), 2, "map.json is also an input");
}

Test(federation_formats, two_ports_may_list_one_class_in_any_order) {
    model_text_write("map.json", "{'outputs': {'order': {'interaction': 'order', 'parameters': {'placed': 'placed', "
                                 "'crates': 'crates', 'grade': 'grade', 'index': '[index]'}}}}");
    const struct outcome outcome = run_shell(DEPOTS " --map map.json --write-fom fom.xml");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
}

Test(federation_formats, the_fom_module) {
    model_text_write(
        "map.json",
        "{'inputs': {'market': null}, 'outputs': {'stock': {'object': 'HLAobjectRoot.Shed', 'instances': ['a', 'b'],"
        "'attributes': {'Both': [{'field': 'crates', 'encoding': 'HLAinteger16LE'}, 'revenue']}}}}");
    cr_assert_eq(run_shell(DEPOTS " --map map.json --name 'a<&>b' --write-fom fom.xml").status, 0);
    const char *fom = run_shell("tr -d ' \\n' < fom.xml").out;
    static const char *const parts[] = {
        "<name>a&#60;&#38;&#62;b</name>",
        "<objectClass><name>Shed</name><sharing>PublishSubscribe</sharing><attribute><name>Both</"
        "name><dataType>Shed_Both_attribute<",
        "<field><name>field1</name><dataType>Warpdevs_integer16LE</dataType>",
        "<name>Warpdevs_integer16LE</name><representation>HLAinteger16LE</representation>",
        "<interactionClass><name>order</name><sharing>PublishSubscribe</sharing><transportation>HLAreliable</"
        "transportation>"
        "<order>TimeStamp</order><parameter><name>index</name><dataType>Warpdevs_integer32BE</dataType>",
        "<name>order_grade</name><representation>HLAinteger32BE</representation><enumerator><name>standard</"
        "name><value>0</value>",
        "<conveyProducingFederateisEnabled=\"true\"/>"};
    for (size_t i = 0; i < LENGTH(parts); i++)
        cr_expect(strstr(fom, parts[i]) && !strstr(strstr(fom, parts[i]) + 1, parts[i]), "%s once in %s", parts[i],
                  fom);
    cr_assert_null(strstr(fom, "market"));
}

Test(federation_formats, data_types_keep_apart_whatever_underscores_their_classes_have) {
    model_text_write("map.json", "{'inputs': {'market': {'interaction': 'a_b', 'parameters': {'c': ['price', 'tax']}}},"
                                 "'outputs': {'stock': {'interaction': 'a', 'parameters': {'index': '[index]',"
                                 "'b_c': ['crates', 'revenue']}}}}");
    const struct outcome outcome = run_shell(DEPOTS " --map map.json --write-fom fom.xml");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    cr_assert_str_eq(run_shell("grep -A1 '<fixedRecordData>' fom.xml | grep '<name>' | sort -u | wc -l").out, "2\n");
}

Test(federation_formats, mistakes_in_the_command_are_named) {
    assert_fails(run_program(1, "federate pingpong"), 2, "federate needs --rti ADDRESS and --federation NAME");
    assert_fails(run_program(1, "federate pingpong --rti a --federation b --lookahead 0"), 2, "less than a tick");
    assert_fails(run_program(2, "federate pingpong --rti a --federation b --rti-module none.so"), 2,
                 "cannot load the RTI's module");
    /* Copied away, the program finds no module beside it even if one was built. */
    if (access(INSTALLED_RTI_MODULE, F_OK) != 0)
        assert_fails(run_shell("cp '" PROGRAM "' . && ./warpdevs federate pingpong --rti a --federation b"), 2,
                     "built only when CMake finds an RTI");
}

Test(federation_formats, a_name_must_be_one_that_partners_can_list) {
    cr_assert_eq(run_shell("cp " EXAMPLES "sender.json a,b.json && cp a,b.json v1.2.json").status, 0);
    assert_fails(run_program(1, "federate a,b.json --rti a --federation b"), 2,
                 "name \"a,b\" is empty or holds a comma; give another with --name");
    assert_fails(run_shell(DEPOTS " --rti a --federation b --name a,b"), 2, "--name: \"a,b\" is empty or holds");
    assert_fails(run_shell(DEPOTS " --rti a --federation b --name 'a '"), 2, "starts or ends with a space");
    assert_fails(run_shell(DEPOTS " --write-fom fom.xml --name 'h\xe9'"), 2, "is not UTF-8");
    assert_fails(run_shell(DEPOTS " --rti a --federation 'h\xe9'"), 2, "is not UTF-8");
    assert_fails(run_shell(DEPOTS " --rti a --federation b --partners 'h\xe9'"), 2, "is not UTF-8");
    cr_assert_eq(run_program(1, "federate v1.2.json --write-fom fom.xml").status, 0);
    cr_assert(strstr(file_read("fom.xml"), "<name>v1.2</name>"));
}

Test(federation_formats, the_fom_module_is_utf8_whatever_the_help_texts_are) {
    static const wd_field field = {WD_FIELD(struct sample, real, WD_REAL), .help = "warmth", .unit = "\260C"};
    const struct part part = {PART_FIELD, &field, encoding_named("HLAfloat64BE")};
    struct binding binding = {.class_name = "Heat", .members = &(struct member){"real", &part, 1}, .member_count = 1};
    bytes text = {0};
    fom_print(&(struct mapping){&binding, 1}, "h\303\251", true, &text);
    cr_assert(strstr(bytes_text(&text), "warmth [?C]") && strstr(bytes_text(&text), "<name>h\303\251</name>"));
    bytes_free(&text);
}

Test(federation_formats, mistakes_about_guests_are_named) {
    static const char model[] =
        "{'root': 'R', 'types': {'R': {'components': {'box': 'Box'}}, 'Box': {'components': {'f': %s}}}}";
    static const char *const cases[][2] = {
        {"{'type': 'Keeper', 'set': {'guests': 'a'}}", "types.Box: a component needs the port \"f_from_a\""},
        {"{'type': 'Keeper', 'set': {'guests': 'a[0]'}}", "\"a[0]\" is not a name"},
        {"{'type': 'Keeper', 'set': {'guests': 'a, a[2]'}}", "\"a\" is listed twice"},
        {"'RemoteKeeper'", "parameter guest: it needs the name"}};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        model_text_write("m.json", text_format(model, cases[i][0]));
        assert_fails(run_program(1, "run m.json"), 2, cases[i][1]);
    }
}
