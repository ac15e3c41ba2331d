/* Steps a simulation from a host program. See docs/stepping.md.
 * Every rank of the communicator makes the same calls with the same arguments, and gets the same answers, unless
 * the first rank has taken the lead. */
#ifndef WARPDEVS_STEPPING_H
#define WARPDEVS_STEPPING_H

#include <warpdevs.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef struct wd_simulation wd_simulation;

typedef enum {
    WD_OK,
    WD_ENDED,   /* the model stopped itself, or reached its --until */
    WD_REFUSED, /* the call was wrong and changed nothing */
    WD_FAILED,  /* the simulation cannot go on */
} wd_status;

/* What left the root. */
typedef struct {
    wd_time time;
    const char *port;
    uint32_t index; /* within a port array; otherwise 0 */
    const void *data;
    size_t size;
} wd_output;

/* One of the root's. */
typedef struct {
    const char *name;
    bool is_array;
    const wd_port_type *type; /* NULL if it has none */
} wd_port;

/* Builds and initialises a model. `communicator` points to an MPI_Comm, or is NULL for one process with no MPI.
 * `arguments` are those of the run command, as in WD_NAMES("room", "--set", "rooms=100"), or NULL.
 * Whatever the status, the caller gets a simulation to close. */
wd_status wd_simulation_open(wd_simulation **opened, const void *communicator, const wd_model *const *models,
                             const char *const *arguments);
void wd_simulation_close(wd_simulation *simulation);
/* Why it failed, or else why a call was last refused. It lasts until the next call. */
const char *wd_simulation_error(wd_simulation *simulation);

/* After the opening, on every rank. On the first it returns true at once, and that rank alone makes the calls from then
 * on. The others work for it inside this call, and return false once it has finished, failed or closed. */
bool wd_simulation_lead(wd_simulation *simulation);

/* The root's ports, in the order declared. They last until the simulation is closed. */
const wd_port *wd_simulation_input_ports(const wd_simulation *simulation, size_t *count);
const wd_port *wd_simulation_output_ports(const wd_simulation *simulation, size_t *count);
/* The least delay along the couplings from an input to an output: no input has an effect outside sooner. WD_NEVER if
 * there is no such path. */
wd_time wd_simulation_lookahead(wd_simulation *simulation);

/* Rounds to the nearest tick. WD_NEVER for what lies beyond the last. */
wd_time wd_simulation_ticks(const wd_simulation *simulation, double units);
double wd_simulation_units(const wd_simulation *simulation, wd_time ticks);

/* All that is due before this time has happened. */
wd_time wd_simulation_now(const wd_simulation *simulation);
/* When the next transition or output is due, or WD_NEVER. */
wd_time wd_simulation_next_time(const wd_simulation *simulation);
/* Sends a copy of the bytes to an input port of the root, at a time from now on. */
wd_status wd_simulation_inject(wd_simulation *simulation, wd_time time, const char *port, uint32_t index,
                               const void *data, size_t size);
/* Simulates all that is due before this time. */
wd_status wd_simulation_advance(wd_simulation *simulation, wd_time until);
/* The same, but it returns early after the first instant that has outputs. */
wd_status wd_simulation_advance_to_output(wd_simulation *simulation, wd_time until);
/* Those of the last advance, in sequential order. They last until the next. */
const wd_output *wd_simulation_outputs(const wd_simulation *simulation, size_t *count);

/* Writes a checkpoint to the folder, with the inputs and outputs that are on their way. */
wd_status wd_simulation_save(wd_simulation *simulation, const char *folder);
/* Goes back or forward to such a checkpoint of the same model. A new simulation can start from one with --resume. */
wd_status wd_simulation_restore(wd_simulation *simulation, const char *folder);

/* Ends the run at the time reached: collects the results, and gives the trace and the files their names. */
wd_status wd_simulation_finish(wd_simulation *simulation);
/* After that: what the run command would print, and its digest. */
const char *wd_simulation_summary(wd_simulation *simulation);
uint64_t wd_simulation_digest(const wd_simulation *simulation);
/* After that, on the first rank; otherwise NULL. */
wd_results *wd_simulation_results(wd_simulation *simulation);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
