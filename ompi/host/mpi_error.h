/* Converts between Sluice's status and MPI's error codes. */
#pragma once

#include "opal/status.h"

#include <mpi.h>

/* Reports the pending message of a failure, and returns the MPI error class of `status`. */
int sluice_report_mpi_error(sluice_status_t status, const char *path, const char *call_name);

/* Converts the result of a PMPI call. */
sluice_status_t sluice_check_mpi(int result);
/* The same, for code that continues after a failure: `*status` keeps the first. Returns true on success. */
bool sluice_record_mpi_result(sluice_status_t *status, int result);
/* Returns whether the request is complete. A request that fails is. */
bool sluice_test_request(MPI_Request *request, sluice_status_t *status);
