#include "network/ports/discipline.h"

static const struct queue_discipline drop_tail = {.about.name = "drop-tail"};
static const struct queue_discipline trim = {.about.name = "trim", .trims = true};

const struct algorithm *const builtin_disciplines[] = {&drop_tail.about, &trim.about, NULL};
