/* The staging log of one file on one rank: what has exceeded the buffer since the last flush. A symbolic link
 * in the file's directory leads `sluice recover` to it. */
#pragma once

#include "mca/sharedfp/base/log/replay.h"
#include "ompi/handle/handle.h"

typedef struct sluice_staging sluice_staging_t;

/* Appends a non-empty batch, and first creates the log in `directory` if `*staging` is nullptr. After a
 * failure, the log has only the earlier batches. */
sluice_status_t sluice_staging_append(sluice_staging_t **staging, const sluice_file_t *file,
                                      const char *directory, const sluice_batch_t *batch);

/* Returns the next batch of the log, of at most `limit` bytes. It is empty at the end. */
sluice_status_t sluice_staging_read(sluice_staging_t *staging, int64_t limit, sluice_batch_t *batch);

/* Removes the log, and sets `*staging` to nullptr. */
sluice_status_t sluice_staging_remove(sluice_staging_t **staging);
