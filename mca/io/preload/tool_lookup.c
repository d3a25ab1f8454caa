/* Darshan and similar tools find the function that they wrap with dlsym(RTLD_NEXT). In a tool that was loaded
 * after this library, that would be the MPI library's, so this dlsym returns Sluice's entry point instead. */
#include "mca/io/preload/resolve.h"
#include "opal/common.h"

#include <dlfcn.h>

typedef void *dlsym_function_t(void *, const char *);

static dlsym_function_t *get_libc_dlsym()
{
    /* Since glibc 2.34; before that on x86-64; and on AArch64 and POWER. */
    static const char *const versions[] = {"GLIBC_2.34", "GLIBC_2.2.5", "GLIBC_2.17"};
    static dlsym_function_t *_Atomic function;
    for (int i = 0; !function && i < SLUICE_COUNT_OF(versions); i++)
        function = dlvsym(RTLD_NEXT, "dlsym", versions[i]);
    return function;
}

/* Returns nullptr unless `caller` is in the tool to which this library forwards the call `name`. */
[[gnu::noinline]] static void *find_entry_for_tool(const char *name, const void *caller)
{
    Dl_info caller_info, own_info, next_info;
    if (!dladdr(caller, &caller_info) || !dladdr((void *)find_entry_for_tool, &own_info) ||
        caller_info.dli_fbase == own_info.dli_fbase)
        return nullptr;
    const void *next = sluice_find_next_definition(name);
    return next && dladdr(next, &next_info) && next_info.dli_fbase == caller_info.dli_fbase
               ? sluice_find_entry(name)
               : nullptr;
}

/* RTLD_NEXT and RTLD_DEFAULT depend on the return address, so the call must be a tail call. Sanitizers call
 * this before they can intercept strncmp. */
SLUICE_API void *dlsym(void *restrict handle, const char *restrict name)
{
    const char *call_name = name + (name[0] == 'P');
    bool is_mpi_call = call_name[0] == 'M' && call_name[1] == 'P' && call_name[2] == 'I';
    void *entry = handle == RTLD_NEXT && is_mpi_call
                      ? find_entry_for_tool(call_name, __builtin_return_address(0))
                      : nullptr;
    if (entry)
        return entry;
    __attribute__((musttail)) return get_libc_dlsym()(handle, name);
}
