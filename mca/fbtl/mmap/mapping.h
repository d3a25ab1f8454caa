/* Copies through a temporary mapping of a segment's chunk. Nothing here can raise a signal, lose a byte or
 * shorten the file. After a failure the caller uses system calls, which report end of file or the error. */
#pragma once

#include "mca/fbtl/mmap/segment.h"

/* Returns 0 if the size is unknown. Sets `*is_sparse`, unless it is nullptr. */
int64_t sluice_mapping_get_file_size(const sluice_storage_t *storage, bool *is_sparse);

bool sluice_mapping_create(segment_t *segment);
void sluice_mapping_destroy(const segment_t *segment);

/* Whether the file `offset` is in the page cache. Always true if the user may not write the file. */
bool sluice_mapping_is_resident(const segment_t *segment, int64_t offset);

/* Truncates the segment to its leading pages that are all resident, or all absent. Returns true if absent. */
bool sluice_mapping_truncate_at_residency_change(segment_t *segment);

/* Faults in the pages of the segment's first `length` bytes with one system call. */
bool sluice_mapping_populate(const segment_t *segment, int64_t length);

/* Faults in a read's contiguous destination with one system call, if it is untouched, as after malloc. */
void sluice_mapping_populate_destination(const segment_t *segment);

/* Whether a fault at the start of the segment maps a whole aligned block of `size` bytes. */
bool sluice_mapping_has_large_folio(const segment_t *segment, int64_t size);

/* After a net 100 faults that miss the page cache, Linux allocates only small pages for a descriptor. It
 * counts no hit under MADV_RANDOM, so this causes one, on a page that has just been written. */
void sluice_mapping_record_cache_hit(const segment_t *segment);

/* On tmpfs, makes one huge page of a chunk that has at least its first page. */
bool sluice_mapping_collapse(const segment_t *segment);

/* Copies a segment that lies below the file's size. */
bool sluice_mapping_copy(segment_t *segment);
