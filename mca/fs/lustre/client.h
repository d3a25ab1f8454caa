/* Queries to the Lustre client. */
#pragma once

#include "mca/fs/lustre/striping.h"

/* The striping of an open file at `offset`, which may be LUSTRE_LAST_COMPONENT. */
lustre_striping_t lustre_get_file_striping(int fd, int64_t offset);

/* These query the directory that contains `path`. The first returns what a new file there inherits. */
lustre_striping_t lustre_get_directory_striping(const char *path);
/* The file system's number of storage targets; 0 if it is unknown. */
int64_t lustre_count_targets(const char *path);
