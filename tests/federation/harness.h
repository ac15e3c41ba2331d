/* Starts federates as a user would, and plays a partner from inside the test.
 *
 * The RTI is the stand-in, unless WARPDEVS_TEST_RTI holds the address of a real one that the build has a module for. */
#pragma once

#include "federation/membership.h"
#include "support/program.h"

#include <sys/types.h>
#include <warpdevs.h>

#define DEPOTS "'" BUILD_DIR "/examples/depots' federate"
#define FEDERATE "'" PROGRAM "' federate"
#define EXAMPLES PROJECT_DIR "/examples/federation/"

struct test_federation {
    const char *module, *address, *name;
    bool is_real;
};

/* Each is a new federation. */
struct test_federation federation_new(void);
struct test_federation federation_on_stand_in(void);

struct started {
    const char *name;
    pid_t process;
};

/* `format` gives the program, the command and its arguments. The RTI, the name, --json and a trace NAME.csv are added.
 * On one rank, the process is the federate itself. */
struct started federate_start(const struct test_federation *federation, int ranks, const char *name, const char *format,
                              ...) TEST_PRINTF(4, 5);
struct outcome federate_await(struct started federate);
/* Asserts that it has succeeded. */
struct outcome federate_finish(struct started federate);
/* Returns once it has written some of its trace. */
void federate_await_progress(struct started federate);

/* Asserts that a federate's trace has rows, and that each atomic that matches the pattern has those of the whole run.
 * One named sleeper does not count.
 */
void assert_same_events(const char *whole_trace, const char *models, const char *federate);

/* Joined with the FOM in a file. It must not move. */
struct partner {
    struct membership membership;
    bytes heard; /* a line for each message: its time, its instance and its values in hexadecimal */
    VECTOR(size_t) member_counts;
};

void partner_join(struct partner *partner, const struct test_federation *federation, const char *name, const char *fom,
                  enum rti_clock clock);
/* Returns the channel. */
uint32_t partner_declare(struct partner *partner, struct rti_class declared);
/* `partners` as for --partners. */
void partner_start(struct partner *partner, const char *partners, rti_time lookahead);
/* Each value is hexadecimal, or "-" to leave it out. */
enum rti_result partner_try_send(struct partner *partner, struct rti_message message, const char *const *values);
void partner_send(struct partner *partner, struct rti_message message, const char *const *values);
void partner_advance(struct partner *partner, rti_time time);
/* Meets the others at the end, and leaves. Returns what it has heard. */
const char *partner_finish(struct partner *partner);
void partner_leave(struct partner *partner);
