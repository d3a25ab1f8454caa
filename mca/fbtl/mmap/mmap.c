/* fbtl mmap: copies large accesses directly between user memory and the page cache, one chunk at a time.
 *
 * A mapped write must have the side effects of pwrite, and no others. A store dirties and allocates its whole
 * folio, which may be as large as a chunk. So a write is mapped only in a chunk whose every page the call
 * writes, or in pages that are not cached yet and are therefore faulted in one at a time. */
#include "mca/fbtl/mmap/mapping.h"
#include "mca/fs/fs.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <unistd.h>

/* These fields only guide heuristics, so threads may race on them. */
typedef struct {
    _Atomic int64_t reserved_start, reserved_end;
    atomic_int failed_probe_count; /* consecutive chunks that were not huge pages */
} state_t;

/* Elsewhere a mapping or fallocate differs from pwrite: ZFS cannot report ENOSPC at a fault, btrfs does not
 * compress preallocated extents, and an overlayfs mapping stays on the lower file after a copy-up. */
static bool is_mappable(uint32_t magic)
{
    return (magic == EXT4_SUPER_MAGIC || magic == XFS_SUPER_MAGIC || magic == TMPFS_MAGIC) &&
           sysconf(_SC_PAGESIZE) == PAGE;
}

/* If the user selects it on another local file system, it uses only system calls. */
static const char *query_file(const sluice_query_t *query, sluice_selection_t *selection)
{
    if (!query->storage.traits.is_local)
        return "the file is not a regular file on a local file system";
    if (!selection->is_user_requested && !is_mappable(query->magic))
        return "the file system is not ext4, XFS or tmpfs, or the page size is not 4096 bytes";
    return nullptr;
}

static bool has_short_extents(const segment_t *segment)
{
    int64_t max_length = segment->batch.is_write ? SHORT_WRITE_BYTES : SHORT_READ_BYTES;
    return segment->batch.bytes <= segment->extent_count * max_length;
}

/* Long extents gain only from a huge page. */
static bool probe_huge_page(state_t *state, const segment_t *segment)
{
    bool is_huge = sluice_mapping_has_large_folio(segment, CHUNK);
    state->failed_probe_count = is_huge ? 0 : state->failed_probe_count + 1;
    return is_huge;
}

/* Uncached data that is dense enough to sieve is left to system calls, which read ahead no further than they
 * do for any other program. Sparse segments fault in only the pages that they read. */
static bool read_mapped(state_t *state, segment_t *segment)
{
    int64_t span = segment->end - segment->start;
    bool is_sparse_file;
    bool is_dense = span <= segment->batch.bytes + segment->extent_count * LOCAL_CALL_COST_BYTES;
    if (is_dense ? span < DENSE_READ_MIN_SPAN_BYTES : segment->extent_count < SPARSE_READ_MIN_EXTENTS)
        return false;
    /* On tmpfs, a read fault in a hole allocates a page. */
    if (segment->end > sluice_mapping_get_file_size(segment->storage, &is_sparse_file) ||
        (is_sparse_file && segment->storage->traits.is_in_memory) || !sluice_mapping_create(segment))
        return false;
    sluice_mapping_populate_destination(segment);
    bool is_usable = is_dense ? sluice_mapping_is_resident(segment, segment->end - 1)
                              : madvise(segment->mapping, CHUNK, MADV_RANDOM) == 0;
    state->failed_probe_count += !is_usable && !has_short_extents(segment);
    bool is_done = is_usable && (has_short_extents(segment) || probe_huge_page(state, segment)) &&
                   sluice_mapping_copy(segment);
    sluice_mapping_destroy(segment);
    return is_done;
}

static bool write_first_byte(const segment_t *segment)
{
    int64_t bytes_written;
    sluice_batch_t byte = segment->batch;
    byte.bytes = 1;
    if (sluice_fbtl_posix_transfer(segment->storage, &byte, &bytes_written) == SLUICE_OK)
        return true;
    sluice_error_clear();
    return false;
}

/* tmpfs is rarely mounted with huge pages, which are several times faster to allocate than small ones. */
static bool allocate_huge_page(segment_t *segment)
{
    int64_t start = segment->chunk_start;
    if (start < segment->storage->size_at_open ||
        !sluice_segment_covers_pages(segment, start, start + CHUNK) ||
        (sluice_mapping_get_file_size(segment->storage, nullptr) <= start && !write_first_byte(segment)) ||
        !sluice_mapping_create(segment))
        return false;
    bool is_huge = sluice_mapping_collapse(segment);
    sluice_mapping_destroy(segment);
    return is_huge;
}

/* Allocates blocks from the segment to at least `required_end`, without changing the file's size. That is
 * faster than allocation page by page, for pwrite too. The call must write every page of the range. */
static bool reserve_blocks(state_t *state, const segment_t *segment, int64_t required_end)
{
    if (segment->start >= state->reserved_start && required_end <= state->reserved_end)
        return true;
    int64_t end = sluice_min(segment->call_end, segment->chunk_start + STEP_BYTES);
    bool is_contiguous = segment->call_end - segment->call_start ==
                         segment->batch.bytes_before + segment->batch.bytes + segment->batch.bytes_after;
    if (segment->storage->traits.is_in_memory || !(is_contiguous || segment->batch.peer_count > 0))
        end = required_end;
    if (fallocate(segment->storage->fd, FALLOC_FL_KEEP_SIZE, segment->start, end - segment->start) != 0)
        return false;
    state->reserved_start = segment->start;
    state->reserved_end = end;
    return true;
}

/* Whether the call writes every page of the chunk, as far as a file of `file_size` bytes then reaches. */
static bool covers_chunk(const segment_t *segment, int64_t file_size)
{
    int64_t end = sluice_min(segment->chunk_start + CHUNK, sluice_max(file_size, segment->call_end));
    return sluice_segment_covers_pages(segment, segment->chunk_start, end);
}

/* MADV_RANDOM disables readahead. With MADV_HUGEPAGE, a fault then reads its chunk; without, its page. */
static bool prepare_write(state_t *state, segment_t *segment, int64_t file_size, bool is_whole_chunk)
{
    if (madvise(segment->mapping, CHUNK, MADV_RANDOM) != 0)
        return false;
    /* tmpfs has no device to write to, so there a store to a cached folio has no side effect. */
    bool has_device = !segment->storage->traits.is_in_memory;
    if (has_device && is_whole_chunk)
        madvise(segment->mapping, CHUNK, MADV_HUGEPAGE);
    else if (has_device && !sluice_mapping_truncate_at_residency_change(segment))
        return false;
    if (segment->end <= file_size)
        return true;
    /* A store requires the file to reach its page. Unlike ftruncate, fallocate cannot discard another
     * writer's data. The file grows by at most one chunk, and never to the call's last byte. */
    int64_t chunk_end = segment->chunk_start + CHUNK;
    int64_t end = is_whole_chunk ? sluice_min(chunk_end, segment->call_end - 1) : segment->end;
    return reserve_blocks(state, segment, end) && fallocate(segment->storage->fd, 0, end - 1, 1) == 0;
}

/* Whether a fault would read the segment from disk. pwrite does not read a page that it fully overwrites. */
static bool is_on_disk(const segment_t *segment)
{
    /* lseek waits for another rank's fault in a hole, and then reports data that is cached by now. */
    return !sluice_mapping_is_resident(segment, segment->start) &&
           lseek(segment->storage->fd, segment->start, SEEK_HOLE) > segment->start &&
           !sluice_mapping_is_resident(segment, segment->start);
}

static bool has_enough_extents(const segment_t *segment)
{
    int64_t fault_cost = segment->storage->traits.is_in_memory ? 0 : DISK_FAULT_COST_CALLS;
    return segment->extent_count >= MAPPING_COST_CALLS + fault_cost * (segment->end - segment->start) / PAGE;
}

/* Returns false if the segment, which it may have truncated, is left for system calls. */
static bool write_mapped(state_t *state, segment_t *segment)
{
    const sluice_storage_t *storage = segment->storage;
    bool is_large = segment->end - segment->start >= LARGE_BYTES;
    bool is_huge = is_large && storage->traits.is_in_memory && allocate_huge_page(segment);
    int64_t file_size = sluice_mapping_get_file_size(storage, nullptr);
    bool is_whole_chunk = covers_chunk(segment, file_size);
    if (!is_whole_chunk && !sluice_segment_covers_pages(segment, segment->start, segment->end))
        return false;
    if (is_large && segment->end > storage->size_at_open && !storage->traits.is_in_memory)
        reserve_blocks(state, segment, segment->end);
    /* A contiguous append must never show unwritten bytes below the file's size. */
    if (segment->extent_count == 1 && segment->end > file_size && segment->batch.peer_count == 0)
        return false;
    if (!(is_whole_chunk && is_large) && !has_enough_extents(segment))
        return false;

    /* pwrite writes the call's last byte, which sets the final size and mtime, and triggers inotify. */
    if (segment->batch.bytes_after == 0)
        sluice_segment_truncate(segment, segment->end - 1);
    if (!sluice_mapping_create(segment))
        return false;
    bool is_usable = (has_short_extents(segment) || !is_on_disk(segment)) &&
                     prepare_write(state, segment, file_size, is_whole_chunk) &&
                     (has_short_extents(segment) || is_huge || probe_huge_page(state, segment));
    int64_t span = segment->end - segment->start;
    bool needs_every_page = span < segment->extent_count * PAGE + segment->batch.bytes;
    if (is_usable && needs_every_page && !is_huge)
        sluice_mapping_populate(segment, span);
    bool is_done = is_usable && sluice_mapping_copy(segment);
    sluice_mapping_destroy(segment);
    if (is_done && is_whole_chunk && !storage->traits.is_in_memory)
        sluice_mapping_record_cache_hit(segment);
    return is_done;
}

/* After MAX_FAILED_PROBES chunks without a huge page, system calls transfer STEP_BYTES at once. */
static void widen_segment(state_t *state, segment_t *segment, int64_t remaining_bytes)
{
    if (state->failed_probe_count < MAX_FAILED_PROBES || has_short_extents(segment))
        return;
    segment->batch.bytes_after -= remaining_bytes - segment->batch.bytes;
    segment->batch.bytes = remaining_bytes;
    sluice_batch_truncate(&segment->batch, segment->chunk_start + STEP_BYTES);
    state->failed_probe_count = MAX_FAILED_PROBES - 1;
}

static bool is_small(const sluice_batch_t *batch)
{
    return batch->bytes < LARGE_BYTES &&
           (batch->bytes < MAPPING_COST_CALLS || sluice_batch_count_extents(batch) < MAPPING_COST_CALLS);
}

static sluice_status_t transfer_batch(void *argument, const sluice_storage_t *storage,
                                      const sluice_batch_t *batch, int64_t *bytes_transferred)
{
    state_t *state = argument;
    if (is_small(batch) || !is_mappable(sluice_fs_get_magic(storage)) ||
        sluice_fbtl_is_uncached_sparse_read(storage, batch, batch->bytes / 2))
        return sluice_fbtl_posix_transfer(storage, batch, bytes_transferred);
    for (*bytes_transferred = 0; *bytes_transferred < batch->bytes;) {
        segment_t segment = sluice_segment_create(storage, batch, *bytes_transferred);
        if (!is_small(&segment.batch) && (batch->is_write ? write_mapped : read_mapped)(state, &segment)) {
            *bytes_transferred += segment.batch.bytes;
            continue;
        }
        int64_t segment_bytes;
        widen_segment(state, &segment, batch->bytes - *bytes_transferred);
        sluice_status_t status = sluice_fbtl_posix_transfer(storage, &segment.batch, &segment_bytes);
        *bytes_transferred += segment_bytes;
        if (status || segment_bytes < segment.batch.bytes)
            return status;
    }
    return SLUICE_OK;
}

/* Whether each rank would fault in each page of the segment, or wait for the disk to read it. */
static bool has_slow_faults(state_t *state, segment_t *segment, int64_t file_size)
{
    if (!sluice_mapping_create(segment))
        return true;
    bool is_slow = is_on_disk(segment) || !prepare_write(state, segment, file_size, true) ||
                   !sluice_mapping_has_large_folio(segment, MIN_FOLIO_BYTES);
    sluice_mapping_destroy(segment);
    return is_slow;
}

/* The extents in the partly written chunks at both ends may take a system call each. The ranks probe
 * different chunks, so that none waits for another's fault. */
static bool prefers_aggregation(void *argument, const sluice_storage_t *storage, const sluice_batch_t *batch)
{
    sluice_batch_t call = sluice_batch_skip(batch, -batch->bytes_before);
    segment_t head = sluice_segment_create(storage, &call, 0);
    segment_t segment = sluice_segment_create(storage, batch, 0);
    if (!has_short_extents(&segment))
        return false;
    if (!is_mappable(sluice_fs_get_magic(storage)))
        return true;
    if (storage->traits.is_in_memory || batch->peer_count == 0)
        return !sluice_segment_covers_pages(&segment, segment.start, segment.end);
    int64_t file_size = sluice_mapping_get_file_size(storage, nullptr);
    int64_t tail_index = sluice_stream_count_below(&call.file, call.bytes, (head.call_end - 1) & -CHUNK);
    segment_t tail = sluice_segment_create(storage, &call, tail_index);
    int64_t call_count = (covers_chunk(&head, file_size) ? 0 : head.extent_count) +
                         (covers_chunk(&tail, file_size) ? 0 : tail.extent_count);
    if (segment.chunk_start == head.chunk_start && head.chunk_start != tail.chunk_start &&
        !covers_chunk(&head, file_size))
        segment = sluice_segment_create(storage, batch, segment.batch.bytes);
    return call_count * EXCHANGE_BYTES_PER_CALL > call.bytes || !covers_chunk(&segment, file_size) ||
           has_slow_faults(argument, &segment, file_size);
}

static void release_reservation(void *argument, const sluice_storage_t *)
{
    state_t *state = argument;
    state->reserved_end = 0;
}

static const sluice_fbtl_t mapped = {
    .base = {.abi = SLUICE_ABI, .name = "mmap", .priority = 30, .query = query_file},
    .has_fast_noncontiguous = true,
    .state_size = sizeof(state_t),
    .transfer = transfer_batch,
    .prefers_aggregation = prefers_aggregation,
    .release = release_reservation,
};

SLUICE_COMPONENT(fbtl, mmap, mapped);
