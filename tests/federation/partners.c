/* The depots beside partners that are not warpdevs models, and whose bytes are written out here. */
#include "federation/harness.h"

#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

ProgramSuite(federation_partners);

#define UNIT 1000000000.0L
#define AT(hours) .is_timed = true, .time = (hours)*UNIT
#define TAG(text) .tag = {text, sizeof(text) - 1, true}
#define PRICE_OF(high_bits) high_bits "000000000000"

enum { ORDERS, MARKET };

/* With the FOM that the depots write for themselves. */
static void join_depots(struct partner *partner, const struct test_federation *federation, const char *name) {
    cr_assert_eq(run_shell(DEPOTS " --write-fom depots.xml").status, 0);
    partner_join(partner, federation, name, "depots.xml", RTI_INTEGER_TIME);
    partner_declare(partner, (struct rti_class){"order", false, true, WD_NAMES("index", "crates", "grade", "placed")});
    partner_declare(partner, (struct rti_class){"market", false, true, WD_NAMES("price", "tax")});
}

/* The depot's net price after each of its inputs. */
static const char *prices_in(const char *trace) {
    return run_shell("sed -n 's/.*,ext,market,.* at \\(.*\\) for.*/\\1/p' %s | tr '\\n' ' '", trace).out;
}

static void send_price(struct partner *partner, struct rti_message message, const char *price) {
    message.channel = MARKET;
    partner_send(partner, message, WD_NAMES(price, "-"));
}

Test(federation_partners, ties_go_by_sender_then_tag_then_bytes) {
    for (int is_reversed = 0; is_reversed < 2; is_reversed++) {
        const struct test_federation federation = federation_new();
        const struct started depots =
            federate_start(&federation, 1, "depots", DEPOTS " --until 5 --set count=1 --partners zoe,abe");
        const struct started abe = federate_start(&federation, 1, "abe", FEDERATE " pingpong --until 5");
        struct partner zoe;
        join_depots(&zoe, &federation, "zoe");
        partner_start(&zoe, NULL, UNIT);
        const struct {
            struct rti_message message;
            const char *price;
        } sends[] = {{{AT(1), TAG("b")}, PRICE_OF("4000")},
                     {{AT(1), TAG("a")}, PRICE_OF("4008")},
                     {{AT(1), TAG("ab")}, PRICE_OF("4010")},
                     {{AT(2)}, PRICE_OF("4018")},
                     {{AT(2)}, PRICE_OF("4014")}};
        for (size_t i = 0; i < LENGTH(sends); i++)
            send_price(&zoe, sends[is_reversed ? LENGTH(sends) - 1 - i : i].message,
                       sends[is_reversed ? LENGTH(sends) - 1 - i : i].price);
        partner_finish(&zoe);
        federate_finish(abe);
        federate_finish(depots);
        cr_assert_str_eq(prices_in("depots.csv"), "3 4 2 5 6 ");
    }
}

/* Two sampled constants feed the room's set point at the same instants, so the later name has the last word. */
Test(federation_partners, ties_between_senders_go_by_name) {
    static const char source[] = "{\"root\": \"R\", \"until\": 30, \"types\": {\"R\": {\"outputs\": [\"set_point\"], "
                                 "\"components\": {\"wish\": {\"type\": \"Sum\","
                                 "\"set\": {\"constant\": %d, \"every\": 1}}}, \"couplings\": [{\"from\": "
                                 "\"wish.value\", \"to\": \"set_point\", \"delay\": 0.5}]}}}";
    file_write("cold.json", text_format(source, -50));
    file_write("warm.json", text_format(source, 50));
    for (int is_warm_last = 0; is_warm_last < 2; is_warm_last++) {
        const struct test_federation federation = federation_new();
        const struct started cold = federate_start(&federation, 1, is_warm_last ? "a" : "b", FEDERATE " cold.json");
        const struct started warm = federate_start(&federation, 1, is_warm_last ? "b" : "a", FEDERATE " warm.json");
        const struct outcome room =
            federate_finish(federate_start(&federation, 1, "room", FEDERATE " room --until 30 --partners a,b"));
        federate_finish(cold);
        federate_finish(warm);
        cr_assert_eq(outcome_number(room, "results.heating_hours") > 20, is_warm_last, "%s", room.out);
    }
}

Test(federation_partners, a_mapping_fits_an_existing_fom) {
    const struct test_federation federation = federation_new();
    const struct started depots =
        federate_start(&federation, 1, "depots",
                       DEPOTS " --until 20 --set ordering=0 --map " EXAMPLES "harbour.json --partners harbour");
    struct partner harbour;
    partner_join(&harbour, &federation, "harbour", EXAMPLES "Harbour.xml", RTI_FLOAT_TIME);
    const uint32_t purchase =
        partner_declare(&harbour, (struct rti_class){"Trade.Purchase", false, true, WD_NAMES("Quay", "Goods")});
    const uint32_t exchange =
        partner_declare(&harbour, (struct rti_class){"Exchange", true, true, WD_NAMES("Price", "Tax")});
    partner_declare(&harbour, (struct rti_class){"Warehouse", true, false, WD_NAMES("Books")});
    cr_assert(membership_register_objects(&harbour.membership, exchange, WD_NAMES("bourse"), 1));
    partner_start(&harbour, NULL, 0.25);
    partner_send(&harbour, (struct rti_message){exchange, "bourse", .is_timed = true, .time = 1.25},
                 WD_NAMES("4024000000000000", "-"));
    partner_send(&harbour, (struct rti_message){exchange, "bourse", .is_timed = true, .time = 0.1 + 2.2},
                 WD_NAMES("-", "3e800000"));
    partner_send(&harbour, (struct rti_message){purchase, .is_timed = true, .time = 15.25},
                 WD_NAMES("0001", "0100000000000002"));
    partner_advance(&harbour, 20);
    const char *heard = partner_finish(&harbour);
    /* Two express crates at 10, less a quarter. The count is followed by six bytes of padding. */
    cr_assert_eq(outcome_number(federate_finish(depots), "results.revenue"), 30);
    const long crates = strtol(run_shell("grep '^15.25,.*ext,order' depots.csv | cut -d, -f5").out, NULL, 10);
    cr_assert_str_eq(heard, text_format("15.75 south %04lx000000000000403e000000000000\n", crates));
    cr_assert_eq(run_shell("grep -q '^2.3,depot.0.,ext,market,.* at 7.5 ' depots.csv").status, 0);
}

Test(federation_partners, one_on_the_1516e_interface_alone) {
    const struct test_federation federation = federation_new();
    if (!federation.is_real)
        cr_skip_test("needs a real RTI");
    const struct started depots =
        federate_start(&federation, 1, "depots",
                       DEPOTS " --until 19 --set ordering=0.3 --map " EXAMPLES "harbour.json --partners harbour");
    const struct outcome harbour = run_shell(
        WITHOUT_LEAK_CHECK " timeout 60 '" BUILD_DIR "/tests/harbour_partner' '%s' %s " EXAMPLES "Harbour.xml > heard",
        federation.address, federation.name);
    cr_assert_eq(harbour.status, 0, "%s", harbour.err);
    const struct outcome outcome = federate_finish(depots);
    cr_assert(outcome_number(outcome, "results.revenue") == 3 * 10 + 2 * 7.5 * 2 &&
              outcome_number(outcome, "run.federation.received") == 4);
    const char *heard = file_read("heard");
    cr_assert_eq(
        run_shell("grep -Eq '^10.75 north [0-9]+ 30$' heard && grep -Eq '^15.75 south [0-9]+ 30$' heard").status, 0,
        "%s", heard);
    const struct outcome requests =
        run_shell("awk '$2 == \"request\" && $3 >= 1 && $3 <= 20 && $4 ~ /^(standard|express)$/ && "
                  "($1 - $5 - 0.5) ^ 2 < 1e-18' heard | wc -l");
    cr_assert_gt(strtod(requests.out, NULL), 3);
    cr_assert_eq(strtod(requests.out, NULL) + 2, outcome_number(outcome, "run.federation.sent"), "%s", heard);
}

/* ---- Failures ---- */

static void assert_failed_cleanly(struct started federate, const char *message) {
    assert_fails(federate_await(federate), 1, message);
    cr_assert_null(file_read(text_format("%s.csv", federate.name)), "%s has left a trace that looks complete",
                   federate.name);
}

static void send_a_bad_input(int ranks, struct rti_message message, const char *const *values, const char *expected) {
    const struct test_federation federation = federation_new();
    const struct started depots = federate_start(&federation, ranks, "depots", DEPOTS " --until 5 --partners rogue");
    struct partner rogue;
    join_depots(&rogue, &federation, "rogue");
    partner_start(&rogue, NULL, UNIT);
    partner_send(&rogue, message, values);
    membership_end(&rogue.membership);
    partner_leave(&rogue);
    assert_failed_cleanly(depots, expected);
}

Test(federation_partners, a_malformed_input_is_named) {
    static const char one[] = "0000000000000001";
    static const struct {
        const char *values[5], *reason;
    } cases[] = {{{"00000000", "00000001", "-", "-"},
                  "its parameter crates: it has 4 bytes, which end within its HLAinteger64BE"},
                 {{"0000000000", one, "-", "-"}, "its parameter index: it has 5 bytes where 4 are expected"},
                 {{"00000000", "-", "-", "-"}, "its parameter crates is missing"},
                 {{"ffffffff", one, "-", "-"}, "its parameter index: the index cannot be -1"},
                 {{"00000002", one, "-", "-"}, "address out of range: order[2] leads to no receiver"},
                 {{"00000000", "0000000000000064", "-", "-"}, "its field crates is 100, which is not from 1 to 99"},
                 {{"00000000", one, "00000002", "-"}, "its field grade is 2, which is not from 0 to 1"}};
    for (size_t i = 0; i < LENGTH(cases); i++)
        send_a_bad_input(
            1 + (i == 0), (struct rti_message){ORDERS, AT(1.5)}, cases[i].values,
            text_format("the interaction order from the federate rogue at time 1.5 is malformed: %s", cases[i].reason));
}

Test(federation_partners, an_oversized_or_untimed_input_is_named) {
    send_a_bad_input(
        1, (struct rti_message){MARKET, AT(1)}, WD_NAMES(text_format("%0200000d", 0), "-"),
        "market from the federate rogue at time 1 is too large: it has 100000 bytes, and the port market takes 16");
    send_a_bad_input(1, (struct rti_message){MARKET}, WD_NAMES(PRICE_OF("4000"), "-"),
                     "the interaction market from the federate rogue is not in timestamp order");
}

static void evoke_until(struct partner *partner, const bool *is_done) {
    for (int tries = 0; !*is_done; tries++)
        cr_assert(tries < 3000 && partner->membership.config.services->evoke(partner->membership.rti, 0.01) == RTI_OK);
}

Test(federation_partners, untimed_inputs_and_other_points_can_be_passed_over) {
    const struct test_federation federation = federation_new();
    file_write("map.json", "{\"untimed\": \"ignore\"}");
    const struct started depots =
        federate_start(&federation, 1, "depots", DEPOTS " --until 5 --set count=1 --map map.json --partners p");
    struct partner partner;
    join_depots(&partner, &federation, "p");
    partner_start(&partner, NULL, UNIT);
    send_price(&partner, (struct rti_message){0}, PRICE_OF("4000"));
    send_price(&partner, (struct rti_message){AT(1)}, PRICE_OF("4008"));
    struct membership *membership = &partner.membership;
    /* The depots are waiting for a grant, which the partner holds back until they have achieved its point. */
    const struct rti_services *services = membership->config.services;
    membership->start = (struct point){"Lunch"};
    cr_assert_eq(services->register_point(membership->rti, "Lunch", (struct rti_value){0}), RTI_OK);
    evoke_until(&partner, &membership->start.is_announced);
    cr_assert_eq(services->achieve_point(membership->rti, "Lunch"), RTI_OK);
    evoke_until(&partner, &membership->start.is_reached);
    partner_finish(&partner);
    federate_finish(depots);
    cr_assert_str_eq(prices_in("depots.csv"), "3 ");
}

Test(federation_partners, one_that_is_killed) {
    const struct test_federation federation = federation_new();
    /* The survivor names nobody, and learns of the other at the start. */
    const struct started victim =
        federate_start(&federation, 1, "victim", DEPOTS " --until 1e9 --set count=500 --partners survivor");
    const struct started survivor =
        federate_start(&federation, 2, "survivor", DEPOTS " --until 1e9 --set count=500 --set ordering=0");
    federate_await_progress(victim);
    cr_assert_eq(kill(victim.process, SIGKILL), 0);
    federate_await(victim);
    assert_failed_cleanly(survivor,
                          "the federate victim left the federation before the synchronisation point ReadyToResign");
}

/* The RTI then grants all the time that is asked for, and completes the last point without it. */
Test(federation_partners, one_that_resigns_early_or_at_the_last_moment) {
    for (int is_late = 0; is_late < 2; is_late++) {
        const struct test_federation federation = federation_new();
        const struct started depots = federate_start(&federation, 1, "depots", DEPOTS " --until 5 --partners quitter");
        struct partner quitter;
        join_depots(&quitter, &federation, "quitter");
        /* Only one of our own can be missed once the depots wait at the last point. */
        cr_assert(!is_late || membership_declare_stages(&quitter.membership, MARKET + 1));
        partner_start(&quitter, NULL, UNIT);
        if (is_late) {
            partner_advance(&quitter, 5 * UNIT);
            evoke_until(&quitter, &quitter.membership.end.is_announced);
            (void)usleep(50000);
        }
        partner_leave(&quitter);
        assert_failed_cleanly(
            depots, "the federate quitter left the federation before the synchronisation point ReadyToResign");
    }
}

Test(federation_partners, the_rti_dies) {
    const struct test_federation federation = federation_on_stand_in();
    const struct started east =
        federate_start(&federation, 1, "east", DEPOTS " --until 1e9 --set count=500 --partners west");
    const struct started west = federate_start(&federation, 2, "west", DEPOTS " --until 1e9 --set count=500");
    federate_await_progress(east);
    cr_assert_eq(unlink(federation.address), 0);
    assert_failed_cleanly(east, "lost the connection to the RTI at rti-");
    assert_failed_cleanly(west, "lost the connection to the RTI at rti-");
    assert_failed_cleanly(federate_start(&federation, 1, "late", DEPOTS), "cannot connect to the RTI at rti-");
}

/* OpenRTI can go on granting time, and complete the last point, when its server is gone. */
Test(federation_partners, the_rti_dies_silently) {
    struct test_federation federation = federation_on_stand_in();
    const struct started busy =
        federate_start(&federation, 1, "busy", DEPOTS " --until 1e9 --set ordering=0 --partners none");
    federate_await_progress(busy);
    cr_assert_eq(chmod(federation.address, S_IRUSR), 0);
    assert_failed_cleanly(busy, "its server is gone");

    federation = federation_on_stand_in();
    const struct started done = federate_start(&federation, 1, "done", DEPOTS " --until 1 --partners slow");
    struct partner slow;
    join_depots(&slow, &federation, "slow");
    partner_start(&slow, NULL, UNIT);
    cr_assert_eq(chmod(federation.address, S_IRUSR), 0);
    membership_end(&slow.membership);
    partner_leave(&slow);
    assert_failed_cleanly(done, "its server is gone");
}

Test(federation_partners, a_start_that_cannot_be) {
    struct test_federation federation = federation_new();
    assert_failed_cleanly(federate_start(&federation, 1, "a", DEPOTS " --partners ghost --patience 0.1"),
                          "gave up after 0.1 s of waiting for the federate ghost to join");
    assert_failed_cleanly(federate_start(&federation, 1, "a", DEPOTS " --patience 0.1"),
                          "one federate at least must name the others with --partners");

    federation = federation_new();
    file_write("micro.json", "{\"tick\": 1e-6}");
    const struct started first = federate_start(&federation, 1, "a", DEPOTS " --partners b");
    assert_failed_cleanly(federate_start(&federation, 1, "b", DEPOTS " --map micro.json"),
                          "counts time in ticks of 0.000000001, and this federate in ticks of 0.000001");
    assert_failed_cleanly(first, "the federate b left the federation");

    federation = federation_new();
    struct partner early;
    join_depots(&early, &federation, "early");
    partner_start(&early, "", UNIT);
    partner_advance(&early, 9 * UNIT);
    const struct started twin = federate_start(&federation, 1, "early", DEPOTS);
    assert_failed_cleanly(twin, "FederateNameAlreadyInUse");
    const struct started late = federate_start(&federation, 1, "late", DEPOTS " --partners none");
    while (!file_read("late.err") || !file_read("late.err")[0])
        early.membership.config.services->evoke(early.membership.rti, 0.01);
    assert_failed_cleanly(late, "is already under way");
    partner_leave(&early);
}

Test(federation_partners, ticks_are_compared_when_a_manager_calls_the_start) {
    const struct test_federation federation = federation_new();
    struct partner manager;
    join_depots(&manager, &federation, "manager");
    file_write("micro.json", "{\"tick\": 1e-6}");
    const struct started a = federate_start(&federation, 1, "a", DEPOTS " --until 1");
    const struct started b = federate_start(&federation, 1, "b", DEPOTS " --until 1 --map micro.json");
    struct membership *membership = &manager.membership;
    const struct rti_services *services = membership->config.services;
    for (int tries = 0; services->find_federate(membership->rti, "a") != RTI_OK ||
                        services->find_federate(membership->rti, "b") != RTI_OK;
         tries++)
        cr_assert(tries < 3000 && services->evoke(membership->rti, 0.01) == RTI_OK);
    cr_assert_eq(services->register_point(membership->rti, "ReadyToRun", (struct rti_value){0}), RTI_OK);
    evoke_until(&manager, &membership->start.is_announced);
    cr_assert_eq(services->achieve_point(membership->rti, "ReadyToRun"), RTI_OK);
    evoke_until(&manager, &membership->start.is_reached);
    partner_leave(&manager);
    assert_failed_cleanly(a, "counts time in ticks of 0.000001, and this federate in ticks of 0.000000001");
    assert_failed_cleanly(b, "counts time in ticks of 0.000000001, and this federate in ticks of 0.000001");
}

/* The partner passes for a federate of ours whose model counts in thousandths. */
Test(federation_partners, a_time_in_another_models_ticks_is_refused) {
    for (int has_time = 1; has_time >= 0; has_time--) {
        const struct test_federation federation = federation_new();
        const struct started depots = federate_start(&federation, 1, "depots", DEPOTS " --until 5 --partners coarse");
        struct partner coarse;
        join_depots(&coarse, &federation, "coarse");
        bytes_append_text(&coarse.membership.self.model_tick, "0.001");
        cr_assert(membership_declare_stages(&coarse.membership, MARKET + 1));
        partner_start(&coarse, NULL, UNIT);
        partner_send(&coarse, (struct rti_message){ORDERS, AT(1)},
                     WD_NAMES("00000000", "0000000000000001", "-", has_time ? "00000000000003e8" : "-"));
        membership_end(&coarse.membership);
        partner_leave(&coarse);
        if (has_time)
            assert_failed_cleanly(depots, "the interaction order from the federate coarse has its field placed in "
                                          "ticks of 0.001, and this model counts in ticks of 0.000000001");
        else
            cr_assert_eq(outcome_number(federate_finish(depots), "results.orders"), 1);
    }
}

Test(federation_partners, an_output_that_its_encoding_cannot_hold) {
    const struct test_federation federation = federation_new();
    file_write("map.json", "{\"outputs\": {\"order\": {\"interaction\": \"Small\", \"parameters\": {\"At\": "
                           "{\"field\": \"placed\", \"encoding\": \"HLAoctet\"}}}}}");
    assert_failed_cleanly(
        federate_start(&federation, 1, "a", DEPOTS " --set ordering=1 --map map.json --partners none"),
        "which HLAoctet cannot hold");
}

Test(federation_partners, times_that_a_float_cannot_tell_apart) {
    file_write("float.json", "{\"time\": \"HLAfloat64Time\"}");
    file_write("coarse.json", "{\"time\": \"HLAfloat64Time\", \"tick\": 0.001}");
    const char *command = FEDERATE " pingpong --partners none --set send=1e5 --lookahead 1";
    const struct test_federation federation = federation_new();
    assert_failed_cleanly(federate_start(&federation, 1, "a", "%s --map float.json --until 1e6", command),
                          "the run's end is later than");
    assert_failed_cleanly(federate_start(&federation, 1, "a", "%s --map float.json --until never", command),
                          "next event is later than");
    cr_assert_eq(outcome_number(
                     federate_finish(federate_start(&federation, 1, "a", "%s --map coarse.json --until 1e6", command)),
                     "results.acknowledged"),
                 9);
}

/* The tests above mean something only if the stand-in is as strict, and as disorderly, as an RTI may be. */
Test(federation_partners, the_stand_in_enforces_time_and_reorders_ties) {
    const struct test_federation federation = federation_on_stand_in();
    struct partner sender;
    struct partner hearer;
    join_depots(&sender, &federation, "sender");
    partner_start(&sender, "", UNIT);
    partner_join(&hearer, &federation, "hearer", "depots.xml", RTI_INTEGER_TIME);
    partner_declare(&hearer, (struct rti_class){"market", false, false, WD_NAMES("price")});
    const struct rti_services *services = sender.membership.config.services;
    cr_assert_eq(services->constrain(hearer.membership.rti), RTI_OK);
    services->evoke(hearer.membership.rti, 0);

    cr_assert_eq(partner_try_send(&sender, (struct rti_message){MARKET, AT(0.999)}, WD_NAMES("00", "-")), RTI_ERROR);
    send_price(&sender, (struct rti_message){AT(2)}, "03");
    send_price(&sender, (struct rti_message){AT(1)}, "01");
    send_price(&sender, (struct rti_message){AT(1)}, "02");
    cr_assert(membership_request(&hearer.membership, 2 * UNIT, false));
    cr_assert_eq(services->request(hearer.membership.rti, 3 * UNIT, false), RTI_ERROR);
    partner_advance(&sender, UNIT);
    services->evoke(hearer.membership.rti, 0);
    cr_assert(!hearer.membership.is_granted, "the sender may still send at 2");
    partner_advance(&sender, UNIT + 1);
    cr_assert_eq(partner_try_send(&sender, (struct rti_message){MARKET, AT(2)}, WD_NAMES("00", "-")), RTI_ERROR);
    cr_assert_eq(services->request(sender.membership.rti, UNIT, false), RTI_ERROR);
    cr_assert(membership_await_grant(&hearer.membership));
    cr_assert_str_eq(bytes_text(&hearer.heard), "1000000000 02\n1000000000 01\n2000000000 03\n");
    partner_leave(&sender);
    partner_leave(&hearer);
}
