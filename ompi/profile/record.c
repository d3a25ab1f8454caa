/* Sums up and prints a record. tools/sluice_tools/profile/records.py reads what is printed here. */
#include "ompi/profile/record.h"

#include <inttypes.h>

/* In the order of SLUICE_OP_*. A split collective's _begin counts as the nonblocking call. */
static const char *const op_names[] = {"read",           "write",         "read_all",
                                       "write_all",      "read_shared",   "write_shared",
                                       "read_ordered",   "write_ordered", "iread",
                                       "iwrite",         "iread_all",     "iwrite_all",
                                       "iread_shared",   "iwrite_shared", "iread_ordered",
                                       "iwrite_ordered", "split_end",     "open",
                                       "close",          "sync",          "set_view",
                                       "resize",         "direct_io",     "exchange",
                                       "aggregator_io",  "worker_io",     "worker_direct_io",
                                       "flush"};
static_assert(SLUICE_COUNT_OF(op_names) == SLUICE_OP_COUNT, "each operation needs a name");

static int64_t sum_time(const sluice_record_t *record, int op)
{
    int64_t sum = 0;
    for (int size = 0; size < SLUICE_SIZE_CLASSES; size++)
        sum += record->bins[op][size].nanoseconds;
    return sum;
}

sluice_collective_time_t sluice_record_get_collective_time(const sluice_record_t *record)
{
    int64_t in_calls = sum_time(record, SLUICE_OP_SPLIT_END);
    for (int op = 0; op < SLUICE_OP_SPLIT_END; op++)
        in_calls += op & SLUICE_OP_COLLECTIVE ? sum_time(record, op) : 0;
    int64_t direct =
        sum_time(record, SLUICE_OP_INDEPENDENT_IO) + sum_time(record, SLUICE_OP_WORKER_COLLECTIVE_IO);
    /* The work of a nonblocking call continues after the call. */
    int64_t total = sluice_max(in_calls, direct + sum_time(record, SLUICE_OP_EXCHANGE));
    int64_t io = record->rank_count == 1 ? total : direct + sum_time(record, SLUICE_OP_AGGREGATOR_IO);
    return (sluice_collective_time_t){total, sluice_min(total, io)};
}

void sluice_print_json_string(const char *text, FILE *stream)
{
    fputc('"', stream);
    for (const unsigned char *byte = (const unsigned char *)text; *byte; byte++)
        if (*byte < ' ' || *byte > '~' || *byte == '"' || *byte == '\\')
            fprintf(stream, "\\u%04x", *byte);
        else
            fputc(*byte, stream);
    fputc('"', stream);
}

static void print_bins(const sluice_record_t *record, FILE *stream)
{
    const char *separator = "";
    for (int op = 0; op < SLUICE_OP_COUNT; op++)
        for (int size = 0; size < SLUICE_SIZE_CLASSES; size++) {
            const sluice_bin_t *bin = &record->bins[op][size];
            if (bin->calls == 0)
                continue;
            fprintf(stream, "%s[\"%s\",%" PRId64 ",%" PRId64 ",%" PRId64 ",%" PRId64 "]", separator,
                    op_names[op], size ? INT64_C(1) << (2 * size - 2) : 0, (int64_t)bin->calls,
                    (int64_t)bin->bytes, (int64_t)bin->nanoseconds);
            separator = ",";
        }
}

static void print_request_counts(const sluice_request_counts_t *counts, const char *key, FILE *stream)
{
    fprintf(stream,
            ",\"%s\":{\"count\":%" PRId64 ",\"bytes\":%" PRId64 ",\"unaligned\":%" PRId64
            ",\"mapped\":%" PRId64 "}",
            key, (int64_t)counts->count, (int64_t)counts->bytes, (int64_t)counts->unaligned_count,
            (int64_t)counts->mapped_count);
}

void sluice_record_print(const sluice_record_t *record, FILE *stream)
{
    sluice_collective_time_t time = sluice_record_get_collective_time(record);
    fputs("{\"path\":", stream);
    sluice_print_json_string(record->path ? record->path : "", stream);
    fprintf(stream, ",\"components\":{\"fs\":\"%s\",\"fbtl\":\"%s\",\"fcoll\":\"%s\",\"sharedfp\":\"%s\"}",
            record->fs, record->fbtl, record->fcoll, record->sharedfp);
    fprintf(stream, ",\"ranks\":%d,\"hosts\":%d,\"local\":%d,\"locking\":%d,\"stripe_count\":%" PRId64,
            record->rank_count, record->node_count, record->traits.is_local, record->locks_each_access,
            record->traits.stripe_count);
    fprintf(stream, ",\"stripe_size\":%" PRId64 ",\"cb_buffer_size\":%" PRId64, record->traits.stripe_size,
            record->cb_buffer_size);
    fprintf(stream, ",\"write_behind\":%d", record->has_write_behind);
    if (record->signature)
        fprintf(stream, ",\"signature\":\"%s\"", record->signature);
    print_request_counts(&record->request_counts[false], "read_requests", stream);
    print_request_counts(&record->request_counts[true], "write_requests", stream);
    fprintf(stream, ",\"collective_ns\":%" PRId64 ",\"collective_io_ns\":%" PRId64 ",\"cells\":[", time.total,
            time.io);
    print_bins(record, stream);
    fputs("]}", stream);
}
