#include "mca/io/pmpi/handle.h"

#include "mca/io/pmpi/entries.h"

#include <pthread.h>
#include <stdlib.h>

/* The standard ABI reserves lower integers for predefined handles. */
enum { FIRST_INTEGER = 4096 };
enum { BLOCK_LENGTH = 256 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct block {
    sluice_handle_t handles[BLOCK_LENGTH];
    struct block *next;
} first_block, *last_block = &first_block;
static sluice_handle_t *free_list;
static int handle_count;

static sluice_handle_t *append_handle()
{
    if (handle_count > 0 && handle_count % BLOCK_LENGTH == 0) {
        if (!(last_block->next = calloc(1, sizeof *last_block)))
            return nullptr;
        last_block = last_block->next;
    }
    sluice_handle_t *handle = &last_block->handles[handle_count % BLOCK_LENGTH];
    handle->index = handle_count++;
    return handle;
}

sluice_handle_t *sluice_handle_create()
{
    pthread_mutex_lock(&mutex);
    sluice_handle_t *handle = free_list ? free_list : append_handle();
    free_list = handle ? handle->next_free : nullptr;
    pthread_mutex_unlock(&mutex);
    return handle;
}

void sluice_handle_free(sluice_handle_t *handle)
{
    pthread_mutex_lock(&mutex);
    handle->next_free = free_list;
    free_list = handle;
    pthread_mutex_unlock(&mutex);
}

sluice_handle_t *sluice_handle_find(int index)
{
    pthread_mutex_lock(&mutex);
    struct block *block = index >= 0 && index < handle_count ? &first_block : nullptr;
    for (; block && index >= BLOCK_LENGTH; index -= BLOCK_LENGTH)
        block = block->next;
    pthread_mutex_unlock(&mutex);
    return block ? &block->handles[index] : nullptr;
}

/* An error handler may convert the handle of a file that is being closed. */
#define DEFINE_CONVERSIONS(to_integer, from_integer, integer_t)                                       \
    integer_t sluice_enter_##to_integer(MPI_File handle)                                              \
    {                                                                                                 \
        return handle && handle != MPI_FILE_NULL ? FIRST_INTEGER + ((sluice_handle_t *)handle)->index \
                                                 : sluice_native.to_integer(MPI_FILE_NULL);           \
    }                                                                                                 \
    MPI_File sluice_enter_##from_integer(integer_t value)                                             \
    {                                                                                                 \
        sluice_handle_t *handle =                                                                     \
            value >= FIRST_INTEGER ? sluice_handle_find(value - FIRST_INTEGER) : nullptr;             \
        return handle ? (MPI_File)handle : MPI_FILE_NULL;                                             \
    }

#ifdef HAVE_PMPI_FILE_C2F
DEFINE_CONVERSIONS(MPI_File_c2f, MPI_File_f2c, MPI_Fint)
#endif
#ifdef HAVE_PMPI_FILE_TOINT
DEFINE_CONVERSIONS(MPI_File_toint, MPI_File_fromint, int)
#endif
