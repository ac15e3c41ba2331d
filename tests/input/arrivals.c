/* A generator that takes its times from a file. */
#include "kit/kit.h"

ProgramSuite(arrivals);

static struct outcome run_on(const char *times) {
    file_write("times.csv", times);
    return run_parts("'g': {'type': 'Generator', 'set': {'file': 'times.csv'}},"
                     "'q': {'type': 'Queue', 'set': {'service': 2}}, 't': 'Transducer'",
                     "{'from': 'g.out', 'to': 'q.in'}, {'from': 'q.out', 'to': 't.in'}", "");
}

Test(arrivals, jobs_enter_at_the_listed_times) {
    const struct outcome run = run_on("0\n0\n1.5\n10\n"); /* and leave at 2, 4, 6 and 12 */
    cr_assert_eq(outcome_number(run, "end_time"), 12);
    cr_assert_eq(result(run, "mean_system_time"), (2 + 4 + 4.5 + 2) / 4);
    cr_assert_eq(result(run, "max_system_time"), 4.5);
    assert_same_result(run, run_on("\xEF\xBB\xBFtime\r\n# early\r\n0\r\n\"0.0\"\r\n\r\n 1.50 \r\n1e1"));
    assert_same_result(run, run_on("0,\n0,\n,\n1.5,\n10,\n"));
    assert_same_result(run, run_on("job,Time,note\na,0,\nb,0,\"x, y\"\nc,1.5\nd,10,\n"));
    assert_same_result(run, run_on("time,_id\n0,a\n0,b\n1.5,\"two\nlines\"\n10,d\n"));
    assert_same_result(run, run_on("Tuesday\nticket;time\n#1;0\n#2;0\n#3;1,5\nA4;10\n"));
    assert_same_result(run, run_on("Ankunft (s)\n0\n0\n1,5\n10\n"));
}

Test(arrivals, mistakes_are_refused_with_their_line) {
    assert_fails(run_on("1\n3\n2\n"), 2, "times.csv:3: the time 2 is earlier than the one before it");
    assert_fails(run_on("1\n1,5\n"), 2, "times.csv:2: found 2 fields where 1 should be");
    assert_fails(run_on("a,b\n1,2\n"), 2, "times.csv:1: no column is named time");
    assert_fails(run_on("a,time\n1,2\n3,\n"), 2, "times.csv:3: time is missing");
    assert_fails(run_on("1\n#N/A\n"), 2, "times.csv:2: time: \"#N/A\" is not a time");
    assert_fails(run_on("NaN\n1\n"), 2, "times.csv:1: time: \"NaN\" is not a time");
    assert_fails(run_on("1\nsoon\n"), 2, "times.csv:2: time: \"soon\" is not a time");
    assert_fails(run_on("[1]\n"), 2, "The file looks like JSON, which is not read here");
    assert_fails(run_on("time\n"), 2, "times.csv: it holds no times");
}
