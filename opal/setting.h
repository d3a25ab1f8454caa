/* Parses the values of parameters and hints. Letter case and surrounding white space are ignored. */
#pragma once

#include "opal/common.h"

typedef enum {
    SLUICE_INTEGER,  /* any integer */
    SLUICE_SIZE,     /* a positive integer, optionally with k, m or g; or automatic (-1), stored as 0 */
    SLUICE_TRISTATE, /* one of the three below */
    SLUICE_OCTAL,    /* permission bits */
    SLUICE_TEXT,     /* stored as text by its owner */
    SLUICE_CHOICE    /* 0 to 3 */
} sluice_value_type_t;

enum { SLUICE_AUTOMATIC, SLUICE_ENABLE, SLUICE_DISABLE };

/* Returns false, and leaves `*value` unchanged, if `text` is not a valid value of `type`. */
bool sluice_setting_parse(sluice_value_type_t type, const char *text, int64_t *value);

const char *sluice_setting_describe_syntax(sluice_value_type_t type);

/* A row of a component's table of parameters. A row without a name ends the table. */
typedef struct {
    const char *name; /* without "<framework>_<component>_" */
    sluice_value_type_t type;
    const char *default_value;
    int64_t *value; /* nullptr for text, and for a parameter that is accepted but has no use */
    const char *help;
} sluice_parameter_t;
