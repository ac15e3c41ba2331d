/* The parameters that stand for the files of HPCC's simulator. */
#pragma once

struct hpcc_options {
    const char *config;
    const char *fct_file, *pfc_file;
};

// clang-format off
#define HPCC_SETTINGS \
    {NESTED_SETTING("config", hpcc.config, WD_TEXT), NULL, "HPCC's configuration file, which gives other defaults"}, \
    {NESTED_SETTING("fct_file", hpcc.fct_file, WD_TEXT), NULL, "roce and ndp: finished flows in HPCC's form, under --out"}, \
    {NESTED_SETTING("pfc_file", hpcc.pfc_file, WD_TEXT), NULL, "roce and ndp: pauses in HPCC's form, under --out"}
// clang-format on
