/* The descriptor that the components of all frameworks share. */
#pragma once

#include "opal/setting.h"
#include "opal/status.h"

/* Changes with any struct in the installed headers. A component built for another value is skipped. */
#define SLUICE_ABI 5

struct sluice_query; /* mca/query.h */

/* The state of the selection, when one component is queried for one file. */
typedef struct {
    bool is_user_requested; /* the user named this component, or raised its priority */
    bool cannot_win;        /* another has a higher priority, so lowering this one's changes nothing */
    int priority;           /* the query may change it */
} sluice_selection_t;

typedef struct {
    int abi;
    const char *name;
    int priority; /* the default of <framework>_<name>_priority */
    /* Returns nullptr to serve the file, or else the reason for declining. Local. Optional. */
    const char *(*query)(const struct sluice_query *query, sluice_selection_t *selection);
    const sluice_parameter_t *parameters; /* optional */
} sluice_component_t;
