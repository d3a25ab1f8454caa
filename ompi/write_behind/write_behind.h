/* Write-behind: small independent writes wait in a buffer until their rank communicates. The file calls use
 * these functions. Unless stated otherwise, the file's `write_behind` must be set. */
#pragma once

#include "ompi/transfer/access.h"
#include "ompi/write_behind/cache.h"

/* A rank's input to an open. The caller reduces it, and passes the result as `flags`. */
int sluice_write_behind_get_flags(const sluice_hints_t *hints);

/* Collective, as the last step of an open. If any rank cannot have write-behind, none has it. For any
 * file. */
void sluice_write_behind_open(sluice_file_t *file, MPI_Comm user_comm, int64_t flags, bool is_threaded);
/* Collective, unless MPI is finalized. Flushes the file. Returns the first failure of any of its flushes. */
sluice_status_t sluice_write_behind_close(sluice_file_t *file);
/* For any file. */
bool sluice_write_behind_is_enabled(const sluice_file_t *file);

/* Collective. Flushes all files at the start of a blocking collective call on this one. */
void sluice_write_behind_flush_collectively(sluice_file_t *file);
/* Returns the failure of a flush, once. */
sluice_status_t sluice_write_behind_pop_error(sluice_file_t *file);

/* Precedes the move of a file pointer. */
sluice_status_t sluice_write_behind_begin_access(const sluice_access_t *access, bool uses_shared_pointer);
/* Follows it. Consumes a write that the buffer takes, or flushes what the access depends on. */
sluice_status_t sluice_write_behind_serve_access(sluice_access_t *access, bool uses_shared_pointer);

/* The least size that the file has with this process's writes. Call it before asking the file system. */
int64_t sluice_write_behind_get_end(sluice_file_t *file);
