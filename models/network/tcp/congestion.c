/* CMake lists the files of congestion/ in congestion.inc. */
#include "network/tcp/congestion.h"

#define CONTROL(name) extern const struct congestion_control name##_control;
#include "congestion.inc"
#undef CONTROL

#define CONTROL(name) #name,
const char *const congestion_names[] = {
#include "congestion.inc"
    NULL};
#undef CONTROL

#define CONTROL(name) &name##_control,
const struct congestion_control *const congestion_controls[] = {
#include "congestion.inc"
};
