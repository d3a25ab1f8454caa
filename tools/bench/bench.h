/*
 * The benchmark program of `sluice bench`. It uses only standard MPI, so that --peer can build it with any
 * MPI library.
 *
 * A benchmark combines an access pattern with a sequence of MPI-IO calls. Each byte of a file is a function
 * of its offset, so a pattern specifies only offsets, and the harness verifies the file without MPI-IO.
 */
#ifndef SLUICE_BENCH_H
#define SLUICE_BENCH_H

#include <mpi.h>
#include <stdint.h>

enum { KIB = 1024, MIB = 1024 * KIB, WORD_BYTES = 8 };

struct bench_context;

struct benchmark {
    const char *name, *group, *description;
    /* Untimed: builds the datatypes and fills the source buffer. */
    void (*setup)(struct bench_context *);
    /* Timed: opens the file, writes or reads the buffer, and closes the file. */
    void (*transfer)(struct bench_context *);
    /* Parameters of setup(). base_amount is the bytes, segments or calls per rank at scale 1. */
    int base_amount, segment_bytes;
    /* Optional, for data without fixed offsets. Collective; true if this rank's part is valid. */
    bool (*verify_file)(struct bench_context *);
    bool (*verify_readback)(struct bench_context *);
};

/* The state of one benchmark on one rank. */
struct bench_context {
    /* Set by the harness. */
    const struct benchmark *benchmark;
    const char *path;
    int rank, rank_count;
    double scale;
    bool writing, sync;

    /* Set by setup(): the buffers and their sizes. */
    char *source, *readback;
    int64_t memory_bytes, file_bytes;
    bool big_endian;
    /* The access as a single call through a file view. */
    const char *datarep;
    MPI_Offset disp;
    MPI_Datatype etype, filetype, memtype;
    int count;
    /* The access as a block of a 3-D array that is partitioned along its last axis. */
    int shape[3];
    /* The access as a list of file segments, which are contiguous in memory. */
    int segment_count, *lengths;
    MPI_Aint *offsets;

    /* Set by the benchmark's own I/O. */
    int64_t header_bytes;    /* Size of the client library's file header. */
    double compute_seconds;  /* Subtracted from the measured time. */
    double baseline_seconds; /* Time of the same I/O without overlapping computation. */
};

/* Each program defines its own table. An entry whose name is null terminates it. */
extern const struct benchmark benchmarks[];

static inline char *get_buffer(const struct bench_context *context)
{
    return context->writing ? context->source : context->readback;
}

/* harness.c: runs the benchmarks of `table` that the command line names. */
int bench_main(int argc, char **argv, const struct benchmark *table);

/* events.c: events are lines of tab-separated fields. The other functions abort the job on an error. */
void emit_event(const char *format, ...) __attribute__((format(printf, 1, 2)));
[[noreturn]] void abort_with_error(const char *operation, const char *message);
void check_mpi(int mpi_code, const char *operation);
void check_posix(bool succeeded, const char *operation);
void *allocate_zeroed(int64_t bytes);

/* data.c */
uint64_t hash64(uint64_t value);
void generate_bytes(char *destination, int64_t offset, int64_t length);
void allocate_buffers(struct bench_context *context, int64_t memory_bytes, int64_t file_bytes);
void fill_source(struct bench_context *context, int64_t memory_offset, int64_t file_offset, int64_t length);
void clear_readback(struct bench_context *context);
bool verify_readback(struct bench_context *context);
void free_context(struct bench_context *context);

/* posix.c: file access through POSIX calls. */
struct slice {
    int64_t offset, length;
};
struct slice get_slice(const struct bench_context *context);
int64_t get_file_size(const struct bench_context *context);
bool read_slice(const struct bench_context *context, char *destination);
bool verify_file(struct bench_context *context);
void remove_file(const struct bench_context *context);
void write_zeroed_file(const struct bench_context *context);
void write_expected_file(const struct bench_context *context);
void evict_file(const struct bench_context *context);
void transfer_posix(struct bench_context *context);
void transfer_posix_preallocated(struct bench_context *context);

/* measure.c: all functions but enable_memory_sampling() are collective. */
struct measurement {
    double seconds;
    int64_t requests, sent, received; /* Summed over ranks (requests) or nodes (bytes). */
    int64_t memory;                   /* Maximum over ranks; 0 unless memory sampling is enabled. */
};
int count_nodes();
void prefault_memory(const struct bench_context *context);
void enable_memory_sampling(const char *directory);
struct measurement measure_transfer(void (*transfer)(struct bench_context *), struct bench_context *context);

/* patterns.c */
int get_scaled_count(const struct bench_context *context, int unit);
void setup_contiguous(struct bench_context *context);
void setup_subarray(struct bench_context *context);
void setup_ghost_cells(struct bench_context *context);
void setup_external32_subarray(struct bench_context *context);
void setup_interleaved(struct bench_context *context);
void setup_block_cyclic(struct bench_context *context);
void setup_particles(struct bench_context *context);
void setup_mesh(struct bench_context *context);
void setup_fixed_segments(struct bench_context *context);
void setup_appended_segments(struct bench_context *context);
void setup_variable_segments(struct bench_context *context);
void setup_column(struct bench_context *context);
void setup_empty(struct bench_context *context);

/* records.c: data for the shared file pointer, whose order in the file is nondeterministic. */
void setup_records(struct bench_context *context);
bool verify_records_in_file(struct bench_context *context);
bool verify_records_read_once(struct bench_context *context);

/* calls.c */
MPI_File open_file(const struct bench_context *context);
void close_file(const struct bench_context *context, MPI_File file);
void transfer_collective(struct bench_context *context);
void read_collective(struct bench_context *context);
void transfer_nonblocking_collective(struct bench_context *context);
void transfer_split_collective(struct bench_context *context);
void transfer_independent(struct bench_context *context);
void transfer_independent_series(struct bench_context *context);
void transfer_segments_independent(struct bench_context *context);
void transfer_segments_with_messages(struct bench_context *context);
void transfer_segments_with_barriers(struct bench_context *context);
void communicate_while_open(struct bench_context *context);
void transfer_segments_nonblocking(struct bench_context *context);
void transfer_segments_collective(struct bench_context *context);
void transfer_with_new_views(struct bench_context *context);
void transfer_segments_shared(struct bench_context *context);
void transfer_segments_ordered(struct bench_context *context);
void open_and_close_repeatedly(struct bench_context *context);

/* overlap.c */
void measure_baseline(struct bench_context *context);
void write_while_computing(struct bench_context *context);

#endif
