/* A stress test of the shared file pointer. */
#include "test/support/records.h"
#include "test/support/test.h"

TEST(hundred_thousand_records, NO_REQUIREMENTS)
{
    int records_per_rank = (100000 + rank_count - 1) / rank_count;
    MPI_File file = open_file("data", CREATE);
    append_records(file, rank, records_per_rank);
    close_file(&file);
    check_records("data", rank_count, records_per_rank);
    CHECK_EQ(count_directory_entries("."), 1);
}
