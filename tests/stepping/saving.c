/* A host's checkpoints and the run's files. Here the test itself is the host. */
#include "builtin.h"
#include "support/program.h"

#include <string.h>
#include <warpdevs/stepping.h>

ProgramSuite(host_saving);

static wd_simulation *open_room(const char *const *arguments) {
    wd_simulation *room = NULL;
    const wd_status status = wd_simulation_open(&room, NULL, builtin_models, arguments);
    cr_assert_eq(status, WD_OK, "%s", wd_simulation_error(room));
    return room;
}

static void expect(wd_simulation *room, wd_status status, wd_status expected, const char *why) {
    cr_assert(status == expected && strstr(wd_simulation_error(room), why), "%d: %s", status,
              wd_simulation_error(room));
}

static void set_point(wd_simulation *room, double hour, double degrees) {
    expect(room, wd_simulation_inject(room, wd_simulation_ticks(room, hour), "set_point", 0, &degrees, sizeof degrees),
           WD_OK, "");
}

static void advance(wd_simulation *room, double hour) {
    expect(room, wd_simulation_advance(room, wd_simulation_ticks(room, hour)), WD_OK, "");
}

static void finish(wd_simulation *room) {
    expect(room, wd_simulation_advance(room, WD_NEVER), WD_ENDED, "");
    expect(room, wd_simulation_finish(room), WD_OK, "");
    wd_simulation_close(room);
}

Test(host_saving, files_show_no_trace_of_a_detour_or_a_restart) {
    wd_simulation *room = open_room(WD_NAMES("room", "--trace", "plain.csv", "--out", "plain", "--sample", "7"));
    set_point(room, 60, 21);
    finish(room);

    room = open_room(WD_NAMES("room", "--trace", "back.csv", "--out", "back", "--sample", "7"));
    set_point(room, 60, 21);
    advance(room, 50.5);
    expect(room, wd_simulation_save(room, "saved"), WD_OK, "");
    set_point(room, 55, 3);
    advance(room, 99);
    expect(room, wd_simulation_restore(room, "saved"), WD_OK, "");
    advance(room, 58);
    expect(room, wd_simulation_save(room, "saved"), WD_OK, "");
    advance(room, 70);
    wd_simulation_close(room);

    room = open_room(WD_NAMES("room", "--resume", "saved"));
    cr_assert_eq(wd_simulation_now(room), wd_simulation_ticks(room, 58));
    finish(room);
    assert_same_file("plain.csv", "back.csv");
    assert_same_file("plain/room.csv", "back/room.csv");
    assert_same_file("plain/samples.csv", "back/samples.csv");
}

Test(host_saving, the_run_command_and_a_host_resume_each_other) {
    const char *digest = outcome_text(run_program(1, "run room --json"), "digest");
    cr_assert_eq(run_program(1, "run room --until 30 --checkpoint first").status, 0);
    wd_simulation *room = open_room(WD_NAMES("room", "--resume", "first"));
    advance(room, 100);
    expect(room, wd_simulation_save(room, "second"), WD_OK, "");
    wd_simulation_close(room);
    cr_assert_str_eq(outcome_text(run_program(1, "run room --json --resume second"), "digest"), digest);
}

Test(host_saving, a_wrong_folder_changes_nothing) {
    cr_assert_eq(run_program(1, "run pingpong --checkpoint others").status, 0);
    file_write("file", "");
    run_shell("mkdir torn && head -c 99 others/checkpoint > torn/checkpoint");
    wd_simulation *room = open_room(WD_NAMES("room"));
    advance(room, 5);
    expect(room, wd_simulation_save(room, "others"), WD_REFUSED, "others holds another run's checkpoint");
    expect(room, wd_simulation_save(room, "file/below"), WD_REFUSED, "file");
    expect(room, wd_simulation_save(room, NULL), WD_REFUSED, "needs the name of a folder");
    expect(room, wd_simulation_restore(room, "none"), WD_REFUSED, "no checkpoint to read in none");
    expect(room, wd_simulation_restore(room, "torn"), WD_REFUSED, "truncated");
    advance(room, 6);
    expect(room, wd_simulation_restore(room, "others"), WD_FAILED, "is from another run");
    wd_simulation_close(room);
}
