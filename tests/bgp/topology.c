/* CAIDA files, good and bad. */
#include "support/program.h"

ProgramSuite(bgp_topology);

static struct outcome run_on(const char *text) {
    file_write("net.txt", text);
    return run_program(1, "run bgp --set topology=net.txt --json");
}

Test(bgp_topology, comments_repeats_and_order_change_nothing) {
    const struct outcome clean = run_on("1|2|-1\n1|3|0\n3|70000|-1\n");
    cr_assert_eq(outcome_number(clean, "results.ases"), 4);
    cr_assert_eq(outcome_number(clean, "results.links"), 3);
    assert_same_result(clean, run_on("# a|b\n3|70000|-1|bgp\n\n # c\n3 | 1 | 0 # d\n1|2|-1|mlp\n1|3|0\n1|2|-1"));
}

Test(bgp_topology, siblings_are_peers) {
    const struct outcome siblings = run_on("1|2|-1\n1|3|-1\n2|3|2\n3|4|-1\n");
    cr_assert_eq(outcome_number(siblings, "results.via_peer"), 1);
    cr_assert_not_null(strstr(siblings.err, "siblings are taken for peers, on 1 of 4 lines"));
    assert_same_result(run_on("1|2|-1\n1|3|-1\n2|3|0\n3|4|-1\n"), siblings);
}

Test(bgp_topology, mistakes_are_refused_with_their_line) {
    static const char *const cases[][2] = {
        {"1|2|-1\n\n1|3\n", "net.txt:3: expected provider|customer|-1"},
        {"1 2 -1\n", "net.txt:1: expected provider|customer|-1"},
        {"1|2|-1|bgp1|3|0\n", "net.txt:1: expected provider|customer|-1"},
        {"1|2|1\n", "net.txt:1: relationship: 1 is not -1 (provider and customer), 0"},
        {"1|x|0\n", "net.txt:1: second AS: \"x\" is not a whole number"},
        {"1.10|2|0\n", "net.txt:1: first AS: \"1.10\" is not a whole number"},
        {"1.000|2|0\n", "net.txt:1: first AS: \"1.000\" is not a whole number"},
        {"#REF!|2|0\n", "net.txt:1: first AS: \"#REF!\" is not a whole number"},
        {"4294967296|2|0\n", "net.txt:1: first AS: 4294967296 is not between"},
        {"7|7|0\n", "net.txt:1: AS 7 is linked to itself"},
        {"1|2|-1\n5|6|0\n2|1|-1\n", "net.txt:3: AS 1 and AS 2 have another relationship on line 1"},
        {"# nothing\n", "net.txt: it holds no links"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(run_on(cases[i][0]), 2, cases[i][1]);
    assert_fails(run_program(2, "run bgp --set topology=net.txt"), 2, "net.txt: it holds no links");
}

Test(bgp_topology, wrong_parameters_are_named) {
    assert_fails(run_program(1, "run bgp --set origin=5000"), 2, "synthetic:1000 has no AS 5000");
    assert_fails(run_program(1, "run bgp --set origin=google"), 2, "parameter origin: \"google\" is not a whole");
    assert_fails(run_program(1, "run bgp --set topology=synthetic:1"), 2, "ASes: 1 is not between 2 and");
    assert_fails(run_program(1, "run bgp --set mrai=never"), 2, "parameter mrai");
}
