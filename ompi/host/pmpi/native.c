#include "ompi/host/pmpi/native.h"

#include <dlfcn.h>

struct sluice_native sluice_native;

const char *sluice_native_load(void *libmpi)
{
    const char *missing_name = nullptr;
#define LOAD(name) missing_name = (sluice_native.name = dlsym(libmpi, "P" #name)) ? missing_name : #name;
    SLUICE_WRAPPED_CALLS(LOAD)
    return missing_name;
}
