#include "federation/harness.h"

#include "federation/rti_module.h"

#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* No federate outlives a failed test by longer. */
#define PATIENCE 60

struct test_federation federation_on_stand_in(void) {
    char path[] = "rti-XXXXXX";
    cr_assert(close(mkstemp(path)) == 0);
    return (struct test_federation){STAND_IN_RTI, text_format("%s", path), text_format("test%d-%s", getpid(), path)};
}

struct test_federation federation_new(void) {
    struct test_federation federation = federation_on_stand_in();
    const char *real = getenv("WARPDEVS_TEST_RTI");
    return real ? (struct test_federation){BUILD_DIR "/libwarpdevs-rti.so", real, federation.name, true} : federation;
}

struct started federate_start(const struct test_federation *federation, int ranks, const char *name, const char *format,
                              ...) {
    bytes command = {0};
    /* Some are meant to be ended by a failure, and must not run on or fill the disk if that is missed. */
    bytes_append_text(&command, "ulimit -t 100; ulimit -f 2000000; ");
    bytes_printf(&command, "exec >%s.out 2>%s.err </dev/null env %s ", name, name, ranks > 1 ? launcher(ranks) : "");
    va_list arguments;
    va_start(arguments, format);
    bytes_vprintf(&command, format, arguments);
    va_end(arguments);
    bytes_printf(&command, " --rti-module '%s' --rti '%s' --federation %s --name %s --json --trace %s.csv",
                 federation->module, federation->address, federation->name, name, name);
    if (!strstr(command.items, "--patience"))
        bytes_printf(&command, " --patience %d", PATIENCE);
    const char *const words[] = {"sh", "-c", bytes_text(&command), NULL};
    struct started federate = {name};
    cr_assert(posix_spawnp(&federate.process, "sh", NULL, NULL, (char *const *)words, environ) == 0);
    bytes_free(&command);
    return federate;
}

struct outcome federate_await(struct started federate) {
    int status = 0;
    cr_assert(waitpid(federate.process, &status, 0) == federate.process);
    return run_shell("cat %s.out; cat %s.err >&2; exit %d", federate.name, federate.name,
                     WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

struct outcome federate_finish(struct started federate) {
    const struct outcome outcome = federate_await(federate);
    cr_assert_eq(outcome.status, 0, "%s: %s", federate.name, outcome.err);
    return outcome;
}

void federate_await_progress(struct started federate) {
    const char *path = text_format("%s.csv.partial", federate.name);
    for (struct stat status; stat(path, &status) != 0 || status.st_size < 1000; (void)usleep(5000))
        cr_assert(waitpid(federate.process, NULL, WNOHANG) == 0, "%s", file_read(text_format("%s.err", federate.name)));
}

void assert_same_events(const char *whole_trace, const char *models, const char *federate) {
    /* Rows of one instant may differ in their order among atomics, since inputs follow the model's own messages. */
    const struct outcome outcome =
        run_shell("grep -E '^[^,]*,(%s)[,/[]' %s > rows && sort -s -t, -k2,2 rows > expected && "
                  "tail -n +2 %s.csv | grep -v ,sleeper, | sort -s -t, -k2,2 | diff expected - | head",
                  models, whole_trace, federate);
    cr_assert(outcome.status == 0 && !outcome.out[0], "%s differs: %s%s", federate, outcome.out, outcome.err);
}

/* ---- The partner ---- */

static void hear(void *argument, const struct rti_event *event) {
    struct partner *partner = argument;
    const struct rti_message *message = &event->message;
    bytes_printf(&partner->heard, "%.12Lg%s%s", message->time, message->instance ? " " : "",
                 message->instance ? message->instance : "");
    for (size_t i = 0; i < partner->member_counts.items[message->channel]; i++) {
        bytes_append_char(&partner->heard, ' ');
        for (size_t octet = 0; octet < message->values[i].size; octet++)
            bytes_printf(&partner->heard, "%02x", ((const unsigned char *)message->values[i].data)[octet]);
    }
    bytes_append_char(&partner->heard, '\n');
}

static void assert_done(struct partner *partner, bool is_done) {
    cr_assert(is_done, "%s", bytes_text(&partner->membership.problem));
}

void partner_join(struct partner *partner, const struct test_federation *federation, const char *name, const char *fom,
                  enum rti_clock clock) {
    *partner = (struct partner){0};
    const struct rti_services *services = rti_module_load(federation->module, &partner->membership.problem);
    assert_done(partner, services != NULL);
    const struct membership_config config = {services,     federation->address, federation->name, name, NULL,
                                             "ReadyToRun", "ReadyToResign",     PATIENCE,         hear, NULL,
                                             partner};
    assert_done(partner, membership_connect(&partner->membership, &config) &&
                             membership_join(&partner->membership, WD_NAMES(fom), WD_NAMES(fom), clock));
}

uint32_t partner_declare(struct partner *partner, struct rti_class declared) {
    struct membership *membership = &partner->membership;
    while (declared.members[declared.member_count])
        declared.member_count++;
    assert_done(partner, membership_check(membership, membership->config.services->declare(membership->rti, &declared),
                                          "declare"));
    VECTOR_PUSH(partner->member_counts) = declared.member_count;
    return (uint32_t)partner->member_counts.count - 1;
}

void partner_start(struct partner *partner, const char *partners, rti_time lookahead) {
    partner->membership.config.partners = partners;
    assert_done(partner, membership_start(&partner->membership, lookahead, "0.000000001"));
}

enum rti_result partner_try_send(struct partner *partner, struct rti_message message, const char *const *values) {
    struct rti_value encoded[8] = {0};
    for (size_t i = 0; values[i]; i++) {
        const size_t size = strlen(values[i]) / 2;
        unsigned char *octets = allocate(size + 1);
        for (size_t octet = 0; octet < size; octet++)
            octets[octet] =
                (unsigned char)strtol((char[]){values[i][2 * octet], values[i][2 * octet + 1], 0}, NULL, 16);
        encoded[i] = (struct rti_value){octets, size, values[i][0] != '-'};
    }
    message.values = encoded;
    const enum rti_result result = partner->membership.config.services->send(partner->membership.rti, &message);
    for (size_t i = 0; i < LENGTH(encoded); i++)
        free((void *)encoded[i].data);
    return result;
}

void partner_send(struct partner *partner, struct rti_message message, const char *const *values) {
    assert_done(partner, membership_check(&partner->membership, partner_try_send(partner, message, values), "send"));
}

void partner_advance(struct partner *partner, rti_time time) {
    assert_done(partner,
                membership_request(&partner->membership, time, false) && membership_await_grant(&partner->membership));
}

const char *partner_finish(struct partner *partner) {
    assert_done(partner, membership_end(&partner->membership));
    const char *heard = text_format("%s", bytes_text(&partner->heard));
    partner_leave(partner);
    return heard;
}

void partner_leave(struct partner *partner) {
    membership_leave(&partner->membership);
    bytes_free(&partner->membership.problem);
    bytes_free(&partner->heard);
    free(partner->member_counts.items);
}
