/* Open MPI's io framework, for this directory and the MCA front end. */
#pragma once

#include "ompi_config.h"

#include "ompi/errhandler/errhandler.h"
#include "ompi/file/file.h"
#include "ompi/mca/io/io.h"

#include "ompi/host/host.h"

static inline void sluice_host_set_count(MPI_Status *status, int64_t bytes)
{
    if (status != MPI_STATUS_IGNORE) {
        status->_ucount = (size_t)bytes;
        status->_cancelled = 0;
    }
}

/* False if this is not the Open MPI that Sluice was built for, which is logged once. Its structs then differ
 * from our headers, so nothing else of the host may be accessed. */
SLUICE_API bool sluice_host_is_compatible();
