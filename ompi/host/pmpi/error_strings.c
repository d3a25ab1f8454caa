#include "ompi/host/pmpi/error_strings.h"

#include "ompi/host/host.h"

#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct entry {
    int error_class;
    char text[MPI_MAX_ERROR_STRING];
} entries[SLUICE_STATUS_COUNT];

/* Returns the entry of the class, or else the first unused one. */
static struct entry *find_entry(int error_class)
{
    struct entry *entry = entries;
    while (entry->error_class != MPI_SUCCESS && entry->error_class != error_class)
        entry++;
    return entry;
}

void sluice_host_set_error_string(int error_class, const char *text)
{
    pthread_mutex_lock(&mutex);
    struct entry *entry = find_entry(error_class);
    entry->error_class = error_class;
    snprintf(entry->text, sizeof entry->text, "%s", text);
    pthread_mutex_unlock(&mutex);
}

bool sluice_get_error_string(int code, char text[MPI_MAX_ERROR_STRING], int *length)
{
    pthread_mutex_lock(&mutex);
    const struct entry *entry = find_entry(code);
    bool is_found = entry->error_class != MPI_SUCCESS;
    if (is_found)
        *length = snprintf(text, MPI_MAX_ERROR_STRING, "%s", entry->text);
    pthread_mutex_unlock(&mutex);
    return is_found;
}
