/* Every parameter that this process has registered, by its full name. It is used to find mistyped names, and
 * to generate the manual. */
#pragma once

#include "opal/setting.h"

typedef struct sluice_entry {
    struct sluice_entry *next;
    sluice_value_type_t type;
    const char *help;
    char name[128], value[256], default_value[64];
} sluice_registry_entry_t;

void sluice_registry_add(const char *framework, const char *component, const sluice_parameter_t *parameter,
                         const char *value);

/* In the order of registration. */
SLUICE_API const sluice_registry_entry_t *sluice_registry_get_first();

typedef enum {
    SLUICE_NAME_VALID,    /* Sluice's, or outside its frameworks */
    SLUICE_NAME_STOCK,    /* stock ompio has it, and Sluice does not */
    SLUICE_NAME_MISTYPED, /* close to one of Sluice's */
    SLUICE_NAME_UNKNOWN
} sluice_name_class_t;

/* Sets `*suggested_name`: nullptr unless the name is mistyped. The components must have been loaded. */
SLUICE_API sluice_name_class_t sluice_registry_classify_name(const char *name, const char **suggested_name);

/* Prints a line for each mistyped name among the OMPI_MCA_ variables. */
void sluice_registry_check_environment();
