/* fbtl posix: vectored system calls, with data sieving for reads. It works on any file. */
#include "mca/fbtl/fbtl.h"

static sluice_status_t transfer_batch(void *, const sluice_storage_t *storage, const sluice_batch_t *batch,
                                      int64_t *bytes_transferred)
{
    return sluice_fbtl_posix_transfer(storage, batch, bytes_transferred);
}

static const sluice_parameter_t parameters[] = {
    {"read_datasieving", SLUICE_TRISTATE, "automatic", &sluice_fbtl_read_sieving_mode,
     "Whether a read also reads the holes, to make fewer calls. The hint romio_ds_read overrides it"},
    {"write_datasieving", SLUICE_TRISTATE, "automatic", &sluice_fbtl_write_sieving_mode,
     "Whether a write rewrites the holes, under locks, to make fewer calls; automatic needs "
     "MPI_MODE_UNIQUE_OPEN. The hint romio_ds_write overrides it"},
    {}};

static const sluice_fbtl_t posix = {
    .base = {.abi = SLUICE_ABI, .name = "posix", .priority = 10, .parameters = parameters},
    .transfer = transfer_batch,
};

SLUICE_COMPONENT(fbtl, posix, posix);
