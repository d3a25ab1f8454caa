/* MCA variables. Open MPI finds their values: on the command line, in the environment and in its files. */
#include "ompi_config.h"

#include "opal/mca/base/base.h"
#include "opal/mca/base/mca_base_var.h"

#include "ompi/host/host.h"
#include "ompi/host/openmpi/activation.h"
#include "opal/setting.h"

typedef union {
    char *text;
    int integer;
} value_t;

/* A stock component of the same name may have registered the variable first, with a type of its own. */
static const char *register_variable(const char *framework, const char *component, const char *name,
                                     value_t default_value, mca_base_var_type_t type, const char *help)
{
    /* Open MPI writes to a variable's storage until it ends, so that is never freed or reused. */
    static value_t pool[1024];
    static int used_count;
    int index = mca_base_var_find("ompi", framework, component, name);
    value_t *storage = index < 0 && used_count < SLUICE_COUNT_OF(pool) ? &pool[used_count++] : nullptr;
    if (storage) {
        *storage = default_value;
        index = mca_base_var_register("ompi", framework, component, name, help, type, nullptr, 0, 0,
                                      OPAL_INFO_LVL_9, MCA_BASE_VAR_SCOPE_READONLY, storage);
    }
    const mca_base_var_t *variable;
    if (index < 0 || mca_base_var_get(index, &variable) != OPAL_SUCCESS)
        return nullptr;
    const mca_base_var_storage_t *value = variable->mbv_storage;
    if (variable->mbv_type == MCA_BASE_VAR_TYPE_STRING)
        return value->stringval;
    static char number[16];
    snprintf(number, sizeof number, "%d",
             variable->mbv_type == MCA_BASE_VAR_TYPE_BOOL ? value->boolval : value->intval);
    return number;
}

const char *sluice_host_register_string(const char *framework, const char *component, const char *name,
                                        const char *default_value, const char *help)
{
    const char *text = register_variable(framework, component, name, (value_t){.text = (char *)default_value},
                                         MCA_BASE_VAR_TYPE_STRING, help);
    return text ? text : default_value;
}

int sluice_host_register_integer(const char *framework, const char *component, const char *name,
                                 int default_value, const char *help)
{
    const char *text = register_variable(framework, component, name, (value_t){.integer = default_value},
                                         MCA_BASE_VAR_TYPE_INT, help);
    int64_t value = default_value;
    if (text)
        sluice_setting_parse(SLUICE_INTEGER, text, &value);
    return (int)value;
}

/* Appends the entries of directory_list to path, without the directory of Open MPI's own components. */
static void append_directories(char *path, size_t size, const char *directory_list)
{
    for (const char *entry = directory_list; entry && *entry;) {
        int length = (int)strcspn(entry, ":");
        char directory[OPAL_PATH_MAX];
        snprintf(directory, sizeof directory, "%.*s", length, entry);
        bool is_user = strcmp(directory, "USER_DEFAULT") == 0 && mca_base_user_default_path;
        size_t used = strlen(path);
        if (strcmp(directory, mca_base_system_default_path) != 0 && strcmp(directory, "SYSTEM_DEFAULT") != 0)
            snprintf(path + used, size - used, "%s:", is_user ? mca_base_user_default_path : directory);
        entry += length + (entry[length] == ':');
    }
}

void sluice_host_get_component_path(char *path, size_t size)
{
    path[0] = '\0';
    append_directories(path, size, sluice_host_get_component_directory());
    append_directories(path, size, mca_base_component_path);
    append_directories(path, size, getenv(SLUICE_SHORT_PATH_VARIABLE));
}

bool sluice_host_is_log_rank()
{
    return sluice_is_launcher_rank_zero();
}
