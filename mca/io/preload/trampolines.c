/* The symbols that libsluice-preload exports. Every process of the user loads it, so it depends on libc
 * alone. A trampoline passes its argument registers on unchanged, which is right for the ABI of any MPI
 * library. */
#include "mca/io/pmpi/entries.h"
#include "mca/io/preload/resolve.h"

/* No intercepted call has more than six parameters, or one that is not an integer or a pointer. */
#define PARAMETERS intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f
typedef intptr_t function_t(PARAMETERS);

/* A PMPI tool that was loaded after this library comes first all the same, and its PMPI_ call returns here.
 */
[[gnu::cold]] static function_t *find_target(const char *symbol, const char *name, bool yields_to_tool)
{
    void *entry = sluice_find_entry(name), *next = sluice_find_next_definition(symbol);
    if (entry && !(yields_to_tool && sluice_is_tool_definition(symbol, next)))
        return entry;
    return sluice_find_next_function(symbol);
}

#define DEFINE_TRAMPOLINE(symbol, name, yields_to_tool)                      \
    SLUICE_API intptr_t forward_##symbol(PARAMETERS) __asm__(#symbol);       \
    intptr_t forward_##symbol(PARAMETERS)                                    \
    {                                                                        \
        static function_t *_Atomic target;                                   \
        function_t *function = target;                                       \
        if (!function)                                                       \
            target = function = find_target(#symbol, #name, yields_to_tool); \
        return function(a, b, c, d, e, f);                                   \
    }

#define SLUICE_INTERCEPT(name) DEFINE_TRAMPOLINE(name, name, true) DEFINE_TRAMPOLINE(P##name, name, true)
SLUICE_INTERCEPTED_CALLS

#ifdef OPEN_MPI
DEFINE_TRAMPOLINE(mpi_file_create_errhandler_, fortran_create_errhandler, false)
DEFINE_TRAMPOLINE(pmpi_file_create_errhandler_, fortran_create_errhandler, false)
DEFINE_TRAMPOLINE(ompi_file_create_errhandler_f, fortran_create_errhandler, false)
#endif
