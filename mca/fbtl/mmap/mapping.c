#include "mca/fbtl/mmap/mapping.h"

#include "opal/copy.h"
#include "opal/linux_abi.h"
#include "opal/sigbus.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 /* Linux 6.1; the C library may be older than the kernel */
#endif

int64_t sluice_mapping_get_file_size(const sluice_storage_t *storage, bool *is_sparse)
{
    /* Requesting the timestamps would make them fine-grained, which slows each write. */
    struct statx info;
    if (statx(storage->fd, "", AT_EMPTY_PATH, STATX_SIZE | STATX_BLOCKS, &info) != 0)
        info = (struct statx){};
    if (is_sparse)
        *is_sparse = info.stx_blocks * 512 < info.stx_size;
    return (int64_t)info.stx_size;
}

/* Maps at `address`, unless it is nullptr. Without PROT_NONE, mlockall would fault in the whole chunk. */
static char *map_chunk(const segment_t *segment, char *address)
{
    int flags = MAP_SHARED | (address ? MAP_FIXED : 0);
    char *mapping = mmap(address, CHUNK, PROT_NONE, flags, segment->storage->fd, segment->chunk_start);
    return mapping == MAP_FAILED ? nullptr : mapping;
}

/* A huge page is mapped whole only at an address that is aligned to CHUNK. tmpfs does not ensure that. */
static char *map_aligned_chunk(const segment_t *segment)
{
    char *area = mmap(nullptr, 2 * CHUNK, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (area == MAP_FAILED)
        return nullptr;
    int64_t padding = CHUNK - sluice_to_address(area) % CHUNK;
    char *mapping = map_chunk(segment, area + padding);
    munmap(area, mapping ? padding : 2 * CHUNK);
    if (mapping && padding < CHUNK)
        munmap(mapping + CHUNK, CHUNK - padding);
    return mapping;
}

bool sluice_mapping_create(segment_t *segment)
{
    const sluice_storage_t *storage = segment->storage;
    if (!storage->is_readable)
        return false;
    segment->mapping =
        storage->traits.is_in_memory ? map_aligned_chunk(segment) : map_chunk(segment, nullptr);
    if (!segment->mapping)
        return false;
    munlock(segment->mapping, CHUNK);
    if (mprotect(segment->mapping, CHUNK, PROT_READ | (segment->batch.is_write ? PROT_WRITE : 0)) == 0)
        return true;
    sluice_mapping_destroy(segment);
    return false;
}

void sluice_mapping_destroy(const segment_t *segment)
{
    munmap(segment->mapping, CHUNK);
}

static char *get_page_address(const segment_t *segment, int64_t offset)
{
    return segment->mapping + (offset % CHUNK & -PAGE);
}

bool sluice_mapping_is_resident(const segment_t *segment, int64_t offset)
{
    unsigned char flags;
    return mincore(get_page_address(segment, offset), 1, &flags) == 0 && flags & 1;
}

bool sluice_mapping_truncate_at_residency_change(segment_t *segment)
{
    unsigned char flags[CHUNK / PAGE];
    int64_t start = segment->start & -PAGE, page_count = 1;
    if (mincore(get_page_address(segment, start), segment->end - start, flags) != 0)
        return false;
    while (start + page_count * PAGE < segment->end && (flags[page_count] & 1) == (flags[0] & 1))
        page_count++;
    sluice_segment_truncate(segment, start + page_count * PAGE);
    return !(flags[0] & 1);
}

bool sluice_mapping_populate(const segment_t *segment, int64_t length)
{
    /* tmpfs does not track dirty pages, so there a read fault maps them writable, 16 at a time. */
    bool for_writing = segment->batch.is_write && !segment->storage->traits.is_in_memory;
    return madvise(get_page_address(segment, segment->start), segment->start % PAGE + length,
                   for_writing ? MADV_POPULATE_WRITE : MADV_POPULATE_READ) == 0;
}

void sluice_mapping_populate_destination(const segment_t *segment)
{
    const sluice_batch_t *batch = &segment->batch;
    if (batch->bytes < LARGE_BYTES || !sluice_layout_is_contiguous(batch->memory.layout))
        return;
    int64_t start = sluice_stream_get_offset(&batch->memory, 0), first_page = start & -PAGE;
    unsigned char flags;
    if (mincore(sluice_to_pointer((start + batch->bytes / 2) & -PAGE), 1, &flags) == 0 && !(flags & 1))
        madvise(sluice_to_pointer(first_page), start + batch->bytes - first_page, MADV_POPULATE_WRITE);
}

static int64_t count_faults()
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_minflt + usage.ru_majflt;
}

bool sluice_mapping_has_large_folio(const segment_t *segment, int64_t size)
{
    /* A kernel without MADV_POPULATE_READ has no large folios for files either. */
    int64_t other_half = segment->start ^ size / 2;
    if (!sluice_mapping_populate(segment, 1) || !sluice_mapping_is_resident(segment, other_half))
        return false;
    int64_t fault_count = count_faults();
    return madvise(get_page_address(segment, other_half), 1, MADV_POPULATE_READ) == 0 &&
           count_faults() == fault_count;
}

void sluice_mapping_record_cache_hit(const segment_t *segment)
{
    int fd = segment->storage->fd;
    void *page = mmap(nullptr, PAGE, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, segment->start & -PAGE);
    if (page != MAP_FAILED)
        munmap(page, PAGE);
}

/* A failure leaves the chunk as it was, so the write itself reports a full file system. */
bool sluice_mapping_collapse(const segment_t *segment)
{
    /* The fault also waits for another rank that is collapsing the chunk. */
    for (int i = 0; i < MAX_COLLAPSE_ATTEMPTS && madvise(segment->mapping, 1, MADV_POPULATE_READ) == 0; i++) {
        if (madvise(segment->mapping, CHUNK, MADV_COLLAPSE) == 0)
            return true;
        if (errno != EAGAIN)
            break;
    }
    return false;
}

static void copy_segment(void *argument)
{
    const segment_t *segment = argument;
    const sluice_batch_t *batch = &segment->batch;
    sluice_stream_t mapped = batch->file;
    mapped.origin += sluice_to_address(segment->mapping) - segment->chunk_start;
    bool exceeds_cache = batch->bytes_before + batch->bytes + batch->bytes_after >= STREAMING_MIN_BYTES &&
                         (batch->is_write || segment->batch_bytes >= STREAMING_MIN_BYTES);
    (exceeds_cache ? sluice_copy_streaming : sluice_copy)(
        batch->is_write ? &mapped : &batch->memory, batch->is_write ? &batch->memory : &mapped, batch->bytes);
}

/* After a truncation, the rest of the file's last page reads as zeros and loses stores, without a fault. So
 * the size is checked after the copy too. */
bool sluice_mapping_copy(segment_t *segment)
{
    const sluice_batch_t *batch = &segment->batch;
    sluice_fbtl_count_request(segment->storage, batch->is_write, segment->start, batch->bytes, true);
    return sluice_run_with_sigbus_guard(segment->mapping, CHUNK, copy_segment, segment) &&
           segment->end <= sluice_mapping_get_file_size(segment->storage, nullptr);
}
