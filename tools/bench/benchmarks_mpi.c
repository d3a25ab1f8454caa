/* The benchmarks that call MPI-IO directly. */
#include "bench.h"

#include <stddef.h>

/* clang-format off */
const struct benchmark benchmarks[] = {
    {"contiguous", "collective", "one block for each rank",
     setup_contiguous, transfer_collective, .base_amount = 96 * MIB},
    {"subarray", "collective", "a 3-D array partitioned along its fastest axis, in rows of 1 KiB",
     setup_subarray, transfer_collective, .base_amount = 64 * MIB, .segment_bytes = KIB},
    {"ghost", "collective", "the same with ghost cells in memory, in rows of 256 B",
     setup_ghost_cells, transfer_collective, .base_amount = 48 * MIB, .segment_bytes = 256},
    {"interleaved-24", "collective", "ranks interleaved every 24 B",
     setup_interleaved, transfer_collective, .base_amount = 12 * MIB, .segment_bytes = 24},
    {"interleaved-64", "collective", "ranks interleaved every 64 B",
     setup_interleaved, transfer_collective, .base_amount = 24 * MIB, .segment_bytes = 64},
    {"mesh", "collective", "an hindexed view of 300,000 extents of 8 to 128 B",
     setup_mesh, transfer_collective, .base_amount = 300000, .segment_bytes = 128},
    {"darray", "collective", "a block-cyclic matrix, in tiles of 16 x 16",
     setup_block_cyclic, transfer_collective, .base_amount = 32 * MIB, .segment_bytes = 16 * WORD_BYTES},
    {"structs", "collective", "an array of padded structs, packed in the file",
     setup_particles, transfer_collective, .base_amount = 24 * MIB},
    {"nonblocking", "collective", "a subarray in rows of 512 B, with iwrite_all and iread_all",
     setup_subarray, transfer_nonblocking_collective, .base_amount = 32 * MIB, .segment_bytes = 512},
    {"split", "collective", "the same with the _begin and _end calls",
     setup_subarray, transfer_split_collective, .base_amount = 32 * MIB, .segment_bytes = 512},
    {"external32", "collective", "a subarray of doubles in the portable representation",
     setup_external32_subarray, transfer_collective, .base_amount = 32 * MIB, .segment_bytes = KIB},
    {"medium-collectives", "collective", "1,000 interleaved calls of 47,008 B, as in IO500's ior-hard",
     setup_fixed_segments, transfer_segments_collective, .base_amount = 1000, .segment_bytes = 47008},
    {"column", "collective", "a read of one column of a matrix: 8 B in each 16 KiB",
     setup_column, read_collective, .base_amount = 4096, .segment_bytes = 16 * KIB},

    {"strided", "independent", "one call through a view of 128 B blocks",
     setup_interleaved, transfer_independent, .base_amount = 16 * MIB, .segment_bytes = 128},
    {"medium-calls", "independent", "1,000 interleaved calls of 47,008 B",
     setup_fixed_segments, transfer_segments_independent, .base_amount = 1000, .segment_bytes = 47008},
    {"small-calls", "independent", "30,000 calls of 100 to 500 B",
     setup_variable_segments, transfer_segments_independent, .base_amount = 30000, .segment_bytes = 500},
    {"small-nonblocking", "independent", "the same nonblocking, 32 at a time",
     setup_variable_segments, transfer_segments_nonblocking, .base_amount = 30000, .segment_bytes = 500},

    {"small-collectives", "small", "5,000 collective calls of 200 to 1,000 B",
     setup_variable_segments, transfer_segments_collective, .base_amount = 5000, .segment_bytes = 1000},
    {"segmented-collectives", "small", "3,000 collective calls that append 256 B to each rank's own region",
     setup_appended_segments, transfer_segments_collective, .base_amount = 3000, .segment_bytes = 256},
    {"views", "small", "1,500 collective calls of 8 x 64 B, each with a new view",
     setup_interleaved, transfer_with_new_views, .base_amount = 1500 * 8 * 64, .segment_bytes = 64},
    {"opens", "small", "200 opens and closes",
     setup_empty, open_and_close_repeatedly, .base_amount = 200},

    {"shared", "pointer", "10,000 records of 200 B through the shared pointer",
     setup_records, transfer_segments_shared, .base_amount = 10000, .segment_bytes = 200,
     .verify_file = verify_records_in_file, .verify_readback = verify_records_read_once},
    {"ordered", "pointer", "5,000 ordered calls of 200 B",
     setup_fixed_segments, transfer_segments_ordered, .base_amount = 5000, .segment_bytes = 200},

    {"strided-calls", "write-behind", "500 independent calls of 16 KiB through a view of 256 B blocks",
     setup_interleaved, transfer_independent_series, .base_amount = 500 * 16 * KIB, .segment_bytes = 256},
    {"appends", "write-behind", "30,000 independent calls that append 200 B to each rank's own region",
     setup_appended_segments, transfer_segments_independent, .base_amount = 30000, .segment_bytes = 200},
    {"message-calls", "write-behind", "10,000 interleaved calls of 200 B, each followed by a message",
     setup_fixed_segments, transfer_segments_with_messages, .base_amount = 10000, .segment_bytes = 200},
    {"barrier-calls", "write-behind", "the same with barriers",
     setup_fixed_segments, transfer_segments_with_barriers, .base_amount = 10000, .segment_bytes = 200},
    {"messages", "write-behind", "50,000 small messages and no I/O, while a file is open",
     setup_empty, communicate_while_open, .base_amount = 50000},

    {"overlap", "overlap", "the time that a large nonblocking write adds to one rank's computation",
     measure_baseline, write_while_computing, .base_amount = 96 * MIB},
    {nullptr},
};
/* clang-format on */
