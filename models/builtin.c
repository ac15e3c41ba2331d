#include "builtin.h"

#define MODEL(name) extern const wd_model name;
#include "builtin.inc"
#undef MODEL

#define MODEL(name) &(name),
const wd_model *const builtin_models[] = {
#include "builtin.inc"
    NULL};
