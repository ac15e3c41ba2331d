/* The keys of HPCC's configuration file, and of SimAI's and PowerTCP's, which descend from it. */
#pragma once

/* How a key's words become a parameter's text. */
enum form {
    FORM_NUMBER, /* as it is */
    FORM_MICROSECONDS,
    FORM_MEBIBYTES,
    FORM_RATE,     /* as ns-3 writes it */
    FORM_CHOICE,   /* a position in `choices` */
    FORM_SIZE_MAP, /* a count, and pairs of a link's rate and kB */
    FORM_CHANCE_MAP,
    FORM_INPUT, /* a file's path */
    FORM_OUTPUT,
    FORM_ONLY,       /* nothing: only the preset is modelled */
    FORM_NO_EFFECT,  /* nothing: HPCC's simulator does not use it either, with the settings that are modelled */
    FORM_MONITOR,    /* nothing: it names an output file that we do not write */
    FORM_OF_MONITOR, /* nothing: it shapes such a file */
    FORM_OWN,        /* config.c knows it by name */
};

struct config_key {
    const char *name;
    enum form form;
    const char *preset; /* what HPCC's simulator takes if the file has no such line */
    const char *const *parameters;
    const char *const *choices;
    const char *feature; /* of FORM_ONLY: what another value asks for */
};

enum { MOST_CONFIG_KEYS = 80 };

/* Ends with {0}. */
extern const struct config_key config_keys[];
