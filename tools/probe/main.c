/* sluice-probe: the MPI program that `sluice doctor`, `enable`, `info` and contrib/parameter-page run. */
#include "tools/probe/checks.h"
#include "tools/probe/logs.h"
#include "tools/probe/output.h"

#include "ompi/config/config.h"
#include "ompi/config/parameter_registry.h"

#include <mpi.h>
#include <stdio.h>

static void print_tables()
{
    static const char *const type_names[] = {[SLUICE_INTEGER] = "number",  [SLUICE_SIZE] = "size",
                                             [SLUICE_TRISTATE] = "switch", [SLUICE_OCTAL] = "octal",
                                             [SLUICE_TEXT] = "text",       [SLUICE_CHOICE] = "choice"};
    for (const sluice_registry_entry_t *entry = sluice_registry_get_first(); entry; entry = entry->next)
        print_record("parameter\t%s\t%s\t%s\t%s", entry->name, type_names[entry->type], entry->default_value,
                     entry->help);
    for (const sluice_registry_entry_t *entry = sluice_registry_get_first(); entry; entry = entry->next)
        print_record("value\t%s\t%s", entry->name, entry->value);
    for (const sluice_hint_t *hint = sluice_hint_table; hint->key; hint++)
        print_record("hint\t%s\t%s\t%s\t%s\t%d\t%s", hint->key, type_names[hint->type], hint->default_value,
                     hint->help, hint->is_open_only, hint->parameter ? hint->parameter : "");
    for (const char *const *key = sluice_unused_hint_keys; *key; key++)
        print_record("unused\t%s", *key);
    for (int id = 0; id < SLUICE_FRAMEWORK_COUNT; id++) {
        const sluice_framework_t *framework = &sluice_config.frameworks[id];
        print_record("framework\t%s", framework->name);
        for (int i = 0; i < framework->count; i++)
            print_record("component\t%s\t%s", framework->name, framework->entries[i].component->name);
    }
}

static void print_name_classes(char **names)
{
    static const char *const class_names[] = {[SLUICE_NAME_VALID] = "valid",
                                              [SLUICE_NAME_STOCK] = "stock",
                                              [SLUICE_NAME_MISTYPED] = "mistyped",
                                              [SLUICE_NAME_UNKNOWN] = "unknown"};
    for (; *names; names++) {
        const char *suggestion;
        sluice_name_class_t name_class = sluice_registry_classify_name(*names, &suggestion);
        print_record("name\t%s\t%s\t%s", *names, class_names[name_class], suggestion ? suggestion : "");
    }
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "logs") == 0)
        return !print_logs(argv[2]);
    int status = 0;
    MPI_Init(&argc, &argv);
    if (argc == 3 && strcmp(argv[1], "identify") == 0) {
        identify_implementation(argv[2]);
    } else if (argc == 3 && strcmp(argv[1], "check") == 0) {
        run_file_checks(argv[2]);
    } else if (argc >= 2 && strcmp(argv[1], "settings") == 0) {
        sluice_config_load();
        print_tables();
        print_name_classes(argv + 2);
    } else {
        fputs("usage: sluice-probe identify FILE | check FILE | logs DIRECTORY | settings [PARAMETER...]\n",
              stderr);
        status = 2;
    }
    MPI_Finalize();
    return status;
}
