#include "ompi/transfer/gpu_detect.h"

#include "ompi/config/config.h"
#include "ompi/transfer/tuning.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>

static struct link_map *const not_null = &(struct link_map){};
struct link_map *const *_Atomic sluice_gpu_next_object = &not_null;

static const sluice_framework_t *const framework = &sluice_config.frameworks[SLUICE_GPU];
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static _Atomic unsigned long long checked_load_count;
/* Bit i stands for entry i of the framework. A finished one is bound, or can never be. */
static atomic_uint bound_components, finished_components;

static const sluice_gpu_t *get_component(int index)
{
    return (const sluice_gpu_t *)framework->entries[index].component;
}

static bool has_unfinished_components()
{
    return __builtin_popcount(finished_components) < framework->count;
}

/* The handle is never closed, so the driver stays loaded. */
static void bind_component(int index)
{
    const sluice_gpu_t *component = get_component(index);
    const sluice_component_entry_t *entry = &framework->entries[index];
    if (!entry->is_excluded && entry->priority >= 0) {
        void *handle = dlopen(component->library_name, RTLD_LAZY | RTLD_NOLOAD);
        if (!handle) {
            dlerror();
            return;
        }
        const char *error_message = component->bind_library(handle);
        if (error_message)
            sluice_log("gpu %s cannot use %s: %s", component->base.name, component->library_name,
                       error_message);
        else if (framework->verbose > 0 || entry->verbose > 0)
            sluice_log("gpu %s uses %s", component->base.name, component->library_name);
        bound_components |= (unsigned)!error_message << index;
    }
    finished_components |= 1U << index;
}

/* Components are never unloaded, and the dynamic linker appends each new object to its list. */
static struct link_map *const *choose_watched_link()
{
    static struct link_map *const null = nullptr;
    struct link_map *object;
    if (bound_components)
        return &not_null;
    if (!has_unfinished_components())
        return &null;
    return dladdr1(get_component(framework->count - 1), &(Dl_info){}, (void **)&object, RTLD_DL_LINKMAP)
               ? &object->l_next
               : &not_null;
}

static int read_load_count(struct dl_phdr_info *object, size_t, void *load_count)
{
    *(unsigned long long *)load_count = object->dlpi_adds;
    return 1;
}

static void bind_new_drivers()
{
    unsigned long long load_count = 0;
    dl_iterate_phdr(read_load_count, &load_count);
    if (load_count == checked_load_count)
        return;
    pthread_mutex_lock(&mutex);
    for (int i = 0; i < framework->count; i++)
        if (!(finished_components & 1U << i))
            bind_component(i);
    sluice_gpu_next_object = choose_watched_link();
    checked_load_count = load_count;
    pthread_mutex_unlock(&mutex);
}

bool sluice_is_host_readable(int64_t address)
{
    struct iovec local = {&(char){}, 1}, remote = {sluice_to_pointer(address), 1};
    return process_vm_readv(getpid(), &local, 1, &remote, 1, 0) == 1 || errno != EFAULT;
}

sluice_status_t sluice_gpu_get_owner(const sluice_gpu_t *component, int64_t address,
                                     sluice_gpu_owner_t *owner)
{
    const char *error_message = component->get_owner(address, owner);
    if (!error_message || !sluice_is_host_readable(address))
        return sluice_gpu_check(error_message);
    *owner = (sluice_gpu_owner_t){.device = -1};
    return SLUICE_OK;
}

/* A search for a byte that a component owns. It queries one byte of each GPU page that the stream visits. */
typedef struct {
    const sluice_gpu_t *component;
    sluice_status_t status;
    bool is_found;
    int64_t address;
} search_t;

/* Returns whether the search has ended. */
static bool query_address(search_t *search, int64_t address)
{
    sluice_gpu_owner_t owner;
    search->status = sluice_gpu_get_owner(search->component, address, &owner);
    search->is_found = !search->status && owner.device >= 0;
    search->address = address;
    return search->status || search->is_found;
}

static void search_monotonic(search_t *search, sluice_stream_t stream, int64_t bytes)
{
    while (bytes > 0 && !query_address(search, sluice_stream_get_offset(&stream, 0))) {
        int64_t page_end = (search->address | (SLUICE_GPU_PAGE_BYTES - 1)) + 1;
        int64_t skipped_bytes = sluice_stream_count_below(&stream, bytes, page_end);
        stream.position += skipped_bytes;
        bytes -= skipped_bytes;
    }
}

static void search_unordered(search_t *search, const sluice_stream_t *stream, int64_t bytes)
{
    uint64_t host_pages[SLUICE_GPU_PAGE_CACHE_ENTRIES] = {}; /* a direct-mapped cache of page numbers */
    sluice_cursor_t cursor;
    sluice_cursor_start(&cursor, stream);
    while (bytes > 0) {
        sluice_blocks_t blocks = sluice_cursor_peek(&cursor, bytes);
        for (int64_t i = 0; i < blocks.count; i++) {
            int64_t address = blocks.offset + i * blocks.stride;
            uint64_t page = (uint64_t)address / SLUICE_GPU_PAGE_BYTES;
            if (host_pages[page % SLUICE_GPU_PAGE_CACHE_ENTRIES] != page && query_address(search, address))
                return;
            host_pages[page % SLUICE_GPU_PAGE_CACHE_ENTRIES] = page;
        }
        bytes -= blocks.length * blocks.count;
        sluice_cursor_advance(&cursor, blocks.length, blocks.count);
    }
}

sluice_status_t sluice_gpu_find_memory(const sluice_stream_t *stream, int64_t bytes,
                                       const sluice_gpu_t **component, int64_t *address)
{
    search_t search = {};
    if (checked_load_count == 0 || has_unfinished_components())
        bind_new_drivers();
    for (unsigned bound = bound_components; bound && !search.status && !search.is_found; bound &= bound - 1) {
        search.component = get_component(__builtin_ctz(bound));
        if (stream->layout->extent_count == 1)
            query_address(&search, sluice_stream_get_offset(stream, 0));
        else if (stream->layout->is_monotonic)
            search_monotonic(&search, *stream, bytes);
        else
            search_unordered(&search, stream, bytes);
    }
    *component = search.is_found ? search.component : nullptr;
    *address = search.address;
    return search.status;
}
