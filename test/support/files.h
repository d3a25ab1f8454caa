/* Wrappers for common file operations. They are collective over all ranks unless they take a communicator. */
#ifndef TEST_FILES_H
#define TEST_FILES_H

#include "test/support/harness.h"

enum { CREATE = MPI_MODE_CREATE | MPI_MODE_RDWR };

/* Calls MPI_File_open, and checks that Sluice serves the file with the components that the launch selects. */
int try_open(MPI_Comm comm, const char *name, int mode, MPI_Info info, MPI_File *file);
MPI_File open_on_comm(MPI_Comm comm, const char *name, int mode, MPI_Info info);
MPI_File open_file(const char *name, int mode);
/* `hints` has the form "key=value key=value". */
MPI_File open_on_comm_with_hints(MPI_Comm comm, const char *name, int mode, const char *hints);
/* Creates the file on MPI_COMM_WORLD. */
MPI_File open_with_hints(const char *name, const char *hints);
/* Returns a filename that the test has not used yet and that is the same on all ranks. */
const char *make_filename();
/* Closes the file and waits for all ranks. */
void close_file(MPI_File *file);
void set_view(MPI_File file, MPI_Offset displacement, MPI_Datatype etype, MPI_Datatype filetype);
/* Makes all previous writes visible to all ranks. On a single node or with write-behind, Sluice needs only a
 * barrier. */
void synchronize_writes(MPI_File file, MPI_Comm comm);

/* These functions are local. The caller frees the result of make_info. */
MPI_Info make_info(const char *hints);
const char *get_hint(MPI_File file, const char *key); /* "" if absent */
MPI_Offset get_file_size(MPI_File file);
MPI_Offset get_position(MPI_File file);
MPI_Offset get_shared_position(MPI_File file);
MPI_Count get_status_bytes(const MPI_Status *status);

/* These functions access the file through POSIX calls, bypassing MPI-IO. */
void write_posix_file(const char *name, const void *bytes, size_t size);
/* Collective. Returns false, and skips the test, if the file system has no symbolic links. */
bool create_symlink(const char *target, const char *name);
void evict_page_cache(const char *name);                  /* collective */
uint8_t *read_posix_file(const char *name, size_t *size); /* local */
#define CHECK_FILE(name, bytes, size) check_file(__FILE__, __LINE__, name, bytes, size)
void check_file(const char *file, int line, const char *name, const void *expected, size_t size);
/* These functions are local. */
long long get_allocated_bytes(const char *name); /* from st_blocks */
int count_bytes(const char *name, int value);
int count_directory_entries(const char *directory);

#endif
