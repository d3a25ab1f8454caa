/* In Open MPI 4.1, MPI_File_get_info and MPI_File_set_info bypass the io module. The first copies an info
 * object in the handle. The second notifies a subscriber of each key, and drops keys that have none.
 *
 * Creating either takes longer than the rest of an open. So all handles share one table of subscribers, and
 * the info object of a closed file goes to the next one, which mostly has the same hints. */
#include "mca/io/ompio/entry.h"

#include <pthread.h>
#include <stdatomic.h>

#if OMPI_MAJOR_VERSION < 5

static opal_infosubscriber_t table_owner;
static opal_list_t *subscribers; /* of every key: just on_set_info */
static pthread_mutex_t table_mutex = PTHREAD_MUTEX_INITIALIZER;
static opal_info_t *_Atomic cached_info;

static char *find_value(opal_info_t *info, const char *key)
{
    opal_info_entry_t *entry;
    OPAL_LIST_FOREACH (entry, &info->super, opal_info_entry_t)
        if (strcmp(entry->ie_key, key) == 0)
            return entry->ie_value;
    return nullptr;
}

/* Open MPI saves the value as the user gave it, and then shows that or nothing, whatever we return. Nothing
 * is better than a value not in use. Only a key too long to be saved can keep showing its old value. */
static char *on_set_info(opal_infosubscriber_t *handle, char *key, char *value)
{
    sluice_file_t *file = handle == &table_owner ? nullptr : get_file((MPI_File)handle);
    if (file && sluice_file_set_hint(file, key, value))
        return value;
    bool is_saved = strlen(OPAL_INFO_SAVE_PREFIX) + strlen(key) < OPAL_MAX_INFO_KEY;
    return is_saved ? nullptr : find_value(handle->s_info, key);
}

/* Straight into the table, since opal_infosubscribe_subscribe refuses long keys. */
static void subscribe_key(void *table, const char *key, const char *)
{
    opal_hash_table_set_value_ptr(table, key, strlen(key), subscribers);
}

static void create_shared_table(const sluice_file_t *file)
{
    char key[] = "sluice_version";
    OBJ_CONSTRUCT(&table_owner, opal_infosubscriber_t);
    opal_infosubscribe_subscribe(&table_owner, key, "", on_set_info);
    opal_hash_table_get_value_ptr(&table_owner.s_subscriber_table, key, strlen(key), (void **)&subscribers);
    sluice_file_get_info(file, subscribe_key, &table_owner.s_subscriber_table);
}

static void share_table(const sluice_file_t *file, opal_infosubscriber_t *handle)
{
    OBJ_DESTRUCT(&handle->s_subscriber_table);
    pthread_mutex_lock(&table_mutex);
    if (!subscribers)
        create_shared_table(file);
    handle->s_subscriber_table = table_owner.s_subscriber_table;
    pthread_mutex_unlock(&table_mutex);

    opal_info_t *cached = atomic_exchange(&cached_info, nullptr);
    if (cached) {
        OBJ_RELEASE(handle->s_info);
        handle->s_info = cached;
    }
}

/* Walks an info object, keeping its entries for as long as they are the expected ones. */
typedef struct {
    opal_info_t *info;
    opal_list_item_t *next;
} rewriter_t;

static void remove_remaining_entries(rewriter_t *rewriter)
{
    opal_list_t *entries = &rewriter->info->super;
    while (rewriter->next != opal_list_get_end(entries)) {
        opal_list_item_t *item = rewriter->next;
        rewriter->next = opal_list_get_next(item);
        opal_list_remove_item(entries, item);
        OBJ_RELEASE(item);
    }
}

static void add_entry(void *argument, const char *key, const char *value)
{
    rewriter_t *rewriter = argument;
    const opal_info_entry_t *entry = (opal_info_entry_t *)rewriter->next;
    if (!value)
        return;
    if (rewriter->next != opal_list_get_end(&rewriter->info->super) && strcmp(entry->ie_key, key) == 0 &&
        strcmp(entry->ie_value, value) == 0) {
        rewriter->next = opal_list_get_next(rewriter->next);
        return;
    }
    remove_remaining_entries(rewriter);
    opal_info_set(rewriter->info, key, value);
}

void sluice_io_update_info(MPI_File handle)
{
    rewriter_t rewriter = {handle->super.s_info, opal_list_get_first(&handle->super.s_info->super)};
    sluice_file_get_info(get_file(handle), add_entry, &rewriter);
    remove_remaining_entries(&rewriter);
}

void sluice_io_attach_info(MPI_File handle)
{
    share_table(get_file(handle), &handle->super);
    sluice_io_update_info(handle);
}

void sluice_io_detach_info(MPI_File handle)
{
    OBJ_CONSTRUCT(&handle->super.s_subscriber_table, opal_hash_table_t);
    handle->super.s_info = atomic_exchange(&cached_info, handle->super.s_info);
}

void sluice_io_add_info_calls(sluice_io_module_t *)
{
}

#endif
