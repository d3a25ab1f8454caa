/* A k-way merge of a set's logs into the file, used both by a running job and by recovery. */
#include "mca/sharedfp/base/log/log.h"
#include "mca/sharedfp/tuning.h"

#include <stdlib.h>

typedef struct {
    const sluice_merge_target_t *target;
    int64_t position; /* of the buffer, in the view */
    char *buffer;
    int64_t buffered_bytes, capacity;
    log_reader_t **heap; /* a min-heap, by timestamp, of the logs that have records left */
    int heap_size;
} merge_t;

static sluice_status_t flush_buffer(merge_t *merge)
{
    const sluice_merge_target_t *target = merge->target;
    if (merge->buffered_bytes > 0 && merge->buffered_bytes > target->view_layout->size - merge->position)
        return sluice_fail(SLUICE_ERR_ARG, "the logged writes exceed the offset limit of 2^62 bytes");
    for (int64_t done = 0; done < merge->buffered_bytes;) {
        sluice_batch_t batch = {.is_write = true,
                                .file = {target->view_layout, target->displacement, merge->position + done},
                                .memory = sluice_stream_from_buffer(merge->buffer + done),
                                .bytes = merge->buffered_bytes - done};
        if (!target->view_layout->is_monotonic)
            batch.file =
                sluice_stream_from_filetype(target->filetype_layout, target->displacement,
                                            target->filetype_extent, batch.file.position, &batch.bytes);
        SLUICE_TRY(target->write(target->file, &batch));
        done += batch.bytes;
    }
    merge->position += merge->buffered_bytes;
    merge->buffered_bytes = 0;
    return SLUICE_OK;
}

static sluice_status_t copy_record(merge_t *merge, log_reader_t *log)
{
    for (int64_t done = 0; done < log->record.data_bytes;) {
        if (merge->buffered_bytes == merge->capacity)
            SLUICE_TRY(flush_buffer(merge));
        int64_t chunk_bytes =
            sluice_min(log->record.data_bytes - done, merge->capacity - merge->buffered_bytes);
        SLUICE_TRY(log_read_data(log, done, merge->buffer + merge->buffered_bytes, chunk_bytes));
        merge->buffered_bytes += chunk_bytes;
        done += chunk_bytes;
    }
    return log_read_next_record(log);
}

static bool is_earlier(const log_reader_t *a, const log_reader_t *b)
{
    int64_t a_time = a->record.time_ns, b_time = b->record.time_ns;
    return a_time != b_time ? a_time < b_time : a->rank < b->rank;
}

static void sift_down(merge_t *merge, int index)
{
    log_reader_t **heap = merge->heap, *log = heap[index];
    for (int child; (child = 2 * index + 1) < merge->heap_size; index = child) {
        child += child + 1 < merge->heap_size && is_earlier(heap[child + 1], heap[child]);
        if (!is_earlier(heap[child], log))
            break;
        heap[index] = heap[child];
    }
    heap[index] = log;
}

static sluice_status_t merge_records(merge_t *merge, log_set_t *set)
{
    for (int i = 0; i < set->log_count; i++) {
        log_reader_t *log = &set->logs[i];
        if (log->has_record)
            SLUICE_TRY(log_read_next_record(log)); /* skips the header record */
        if (log->has_record)
            merge->heap[merge->heap_size++] = log;
    }
    for (int i = merge->heap_size / 2 - 1; i >= 0; i--)
        sift_down(merge, i);
    while (merge->heap_size > 0) {
        SLUICE_TRY(copy_record(merge, merge->heap[0]));
        if (!merge->heap[0]->has_record)
            merge->heap[0] = merge->heap[--merge->heap_size];
        sift_down(merge, 0);
    }
    return flush_buffer(merge);
}

sluice_status_t log_set_merge(log_set_t *set, const sluice_merge_target_t *target, int64_t *merged_bytes)
{
    merge_t merge = {.target = target, .position = target->position, .capacity = 1};
    for (int i = 0; i < set->log_count; i++)
        merge.capacity += sluice_min(set->logs[i].file_size, LOG_MERGE_BUFFER_BYTES - merge.capacity);
    merge.buffer = malloc(merge.capacity);
    merge.heap = calloc(set->log_count + 1, sizeof(log_reader_t *));
    sluice_status_t status = merge.buffer && merge.heap ? merge_records(&merge, set) : sluice_fail_memory();
    free(merge.buffer);
    free(merge.heap);
    *merged_bytes = merge.position - target->position;
    return status;
}
