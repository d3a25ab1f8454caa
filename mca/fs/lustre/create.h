/* Creates a file with the layout that its hints, its directory and its nodes call for. */
#pragma once

#include "mca/fs/fs.h"
#include "mca/fs/lustre/striping.h"

/* The values of fs_lustre_stripe_size and fs_lustre_stripe_width. */
extern int64_t lustre_default_stripe_size, lustre_default_stripe_count;

/* The `open` operation. */
int lustre_open(const sluice_query_t *query, int flags, sluice_storage_t *storage);
