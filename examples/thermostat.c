/* A host program that steps the room model an hour at a time. It watches the temperature, and lowers or raises
 * the set point to bring the daily mean to a target. Arguments are those of `warpdevs run room`. */
#include <mpi.h>
#include <stdio.h>
#include <warpdevs/stepping.h>

extern const wd_model room_model;

enum { HOURS_IN_A_DAY = 24 };
static const double TARGET = 16, GAIN = 0.5;

static wd_status control(wd_simulation *room, bool prints) {
    const wd_time hour = wd_simulation_ticks(room, 1);
    double set_point = TARGET;
    wd_tally today = {0};
    wd_status status = WD_OK;
    while (status == WD_OK) {
        const wd_time now = wd_simulation_now(room);
        status = wd_simulation_inject(room, now, "set_point", 0, &set_point, sizeof set_point);
        if (status == WD_OK)
            status = wd_simulation_advance(room, now + hour);

        size_t count = 0;
        const wd_output *temperatures = wd_simulation_outputs(room, &count);
        for (size_t i = 0; i < count; i++)
            wd_tally_add(&today, *(const double *)temperatures[i].data);
        if (today.count < HOURS_IN_A_DAY)
            continue;
        if (prints)
            printf("hour %3.0f: set point %.2f, mean %.2f\n", wd_simulation_units(room, now), set_point, today.mean);
        set_point += GAIN * (TARGET - today.mean);
        today = (wd_tally){0};
    }
    return status == WD_ENDED ? wd_simulation_finish(room) : status;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm communicator = MPI_COMM_WORLD;
    int rank = 0;
    MPI_Comm_rank(communicator, &rank);

    wd_simulation *room = NULL;
    wd_status status = wd_simulation_open(&room, &communicator, WD_MODELS(&room_model), (const char *const *)argv + 1);
    if (status == WD_OK)
        status = control(room, rank == 0);
    if (rank == 0 && status == WD_OK)
        (void)fputs(wd_simulation_summary(room), stdout);
    else if (rank == 0)
        (void)fprintf(stderr, "thermostat: %s\n", wd_simulation_error(room));
    wd_simulation_close(room);
    MPI_Finalize();
    return status != WD_OK;
}
