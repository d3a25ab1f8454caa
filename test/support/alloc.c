/* Memory and datatypes that the harness frees, so that tests need no cleanup code. */
#include "test/support/harness.h"

#include <stdarg.h>
#include <stdatomic.h>

struct allocation {
    struct allocation *next;
    MPI_Datatype type;
    max_align_t bytes[];
};

static _Atomic(struct allocation *) allocations;

static struct allocation *add_allocation(size_t size, MPI_Datatype type)
{
    struct allocation *allocation = calloc(1, sizeof *allocation + size);
    if (!allocation) {
        perror("test/suite");
        abort();
    }
    allocation->type = type;
    allocation->next = atomic_exchange(&allocations, allocation);
    return allocation;
}

void *test_alloc(size_t size)
{
    return add_allocation(size, MPI_DATATYPE_NULL)->bytes;
}

MPI_Datatype commit_type(MPI_Datatype type)
{
    REQUIRE_OK(MPI_Type_commit(&type));
    return add_allocation(0, type)->type;
}

char *format_string(const char *format, ...)
{
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    size_t size = strlen(line) + 1;
    return memcpy(test_alloc(size), line, size);
}

void free_test_allocations()
{
    for (struct allocation *allocation = atomic_exchange(&allocations, nullptr), *next; allocation;
         allocation = next) {
        next = allocation->next;
        if (allocation->type != MPI_DATATYPE_NULL)
            MPI_Type_free(&allocation->type);
        free(allocation);
    }
}
