/* Self-describing records of random sizes, for writers that race on the shared pointer. */
#ifndef TEST_RECORDS_H
#define TEST_RECORDS_H

#include "test/support/harness.h"

/* Writes records 0 to count - 1 of `writer`, by write_shared and iwrite_shared. */
void append_records(MPI_File file, int writer, int count);
/* Collective. Checks that the file contains exactly each writer's records: intact, once each and in order. */
void check_records(const char *name, int writer_count, int count);

#endif
