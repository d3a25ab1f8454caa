/* Info objects, and how MPI_File_get_info and MPI_File_set_info reach a file. For 4.1, see
 * info_subscribers.c. */
#include "mca/io/ompio/entry.h"

#if OMPI_MAJOR_VERSION >= 5
#define TEXT(field) (field)->string
#else
#define TEXT(field) (field)
#endif

static void visit_entries(void *object, sluice_info_visitor_t *visit, void *argument)
{
    opal_info_t *info = object;
    if (!info)
        return;
    opal_list_t *entries = &info->super;
    for (opal_list_item_t *item = opal_list_get_first(entries); item != opal_list_get_end(entries);
         item = opal_list_get_next(item)) {
        const opal_info_entry_t *entry = (opal_info_entry_t *)item;
        visit(argument, TEXT(entry->ie_key), TEXT(entry->ie_value));
    }
}

sluice_info_t sluice_io_wrap_info(struct opal_info_t *info)
{
    return (sluice_info_t){visit_entries, info};
}

#if OMPI_MAJOR_VERSION >= 5

static int get_info(MPI_File handle, MPI_Info *info)
{
    return sluice_file_create_info(get_file(handle), info);
}

static int set_info(MPI_File handle, MPI_Info info)
{
    sluice_file_set_info(get_file(handle), sluice_io_wrap_info(&info->super));
    return MPI_SUCCESS;
}

void sluice_io_add_info_calls(sluice_io_module_t *module)
{
    module->io_module_file_get_info = get_info;
    module->io_module_file_set_info = set_info;
}

#endif
