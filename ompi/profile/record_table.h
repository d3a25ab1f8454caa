/* The records of this process, and the one file in which it leaves them for `sluice profile`. No message is
 * sent, so that a job that is killed, or never closes a file, still has a profile. */
#pragma once

#include "ompi/profile/record.h"

/* Saves the records in `directory` periodically, at MPI_Finalize and at exit. Call it once. */
void sluice_record_table_enable_saving(const char *directory);

/* Finds or creates the record of `path`, and calls `describe` on it. Returns nullptr if out of memory. */
sluice_record_t *sluice_record_table_update(const char *path,
                                            void (*describe)(sluice_record_t *, const void *),
                                            const void *argument);

void sluice_record_table_save_if_due(int64_t now);
