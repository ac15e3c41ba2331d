/* HPCC's configuration file, as defaults for the model's parameters. */
#pragma once

#include "network/settings.h"

/* Does nothing without `config`. Call it before any other wd_default, so that the file wins. */
void hpcc_config_apply(wd_builder *builder, const struct settings *settings);
