/* A table of the standard's 28 data access routines, so that a test can iterate over them. */
#ifndef TEST_ACCESS_H
#define TEST_ACCESS_H

#include "test/support/harness.h"

enum direction { READ, WRITE };
enum positioning { EXPLICIT, INDIVIDUAL, SHARED };
enum synchronism { BLOCKING, NONBLOCKING, SPLIT };

struct access_routine {
    const char *name; /* the write routine's name, without MPI_File_ */
    enum positioning positioning;
    enum synchronism synchronism;
    bool collective;
};

extern const struct access_routine access_routines[10]; /* explicit offsets and individual pointers */
extern const struct access_routine shared_routines[4];  /* the shared file pointer */
extern const struct access_routine basic_routines[4];   /* for slow tests: explicit offsets, not split */

/* Returns the entry of access_routines with this name, or aborts. */
const struct access_routine *find_routine(const char *name);

enum { AT_POINTER = -99 };

struct access {
    const struct access_routine *routine;
    enum direction direction;
    MPI_File file;
    MPI_Offset offset; /* an individual file pointer first seeks here, unless this is AT_POINTER */
    void *buffer;
    int count;
    MPI_Datatype type;
    MPI_Request request;
    MPI_Status status;
};

int start_access(struct access *access);
int finish_access(struct access *access);
/* Starts and finishes it. */
int run_access(struct access *access);

/* Performs a whole access and returns its error code. Unless `bytes` is null, sets it from the status. With
 * --gpu, the access uses a copy of `buffer` in GPU memory. */
int try_transfer(const struct access_routine *routine, enum direction direction, MPI_File file,
                 MPI_Offset offset, void *buffer, int count, MPI_Datatype type, MPI_Count *bytes);
/* Like try_transfer, but aborts on an error. Returns the byte count of the status. */
MPI_Count transfer_data(const struct access_routine *routine, enum direction direction, MPI_File file,
                        MPI_Offset offset, void *buffer, int count, MPI_Datatype type);

#endif
