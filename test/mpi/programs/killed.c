/*
 * killed write|check at|shared FILE, for test/mpi/kill.sh.
 * "write" writes numbered records until rank 0 kills itself, and stores the number of completed writes in
 * FILE.countRANK. "check" verifies that FILE contains all of those records.
 */
#include <fcntl.h>
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { LAST_RECORD = 3000, MAX_RANKS = 8 };

struct record {
    int writer, number, payload[30];
};

static struct record make_record(int writer, int number)
{
    struct record record = {writer, number, {}};
    memset(record.payload, 1 + (writer + number) % 250, sizeof record.payload);
    return record;
}

static int open_counter_file(const char *name, int writer, int flags)
{
    char path[256];
    snprintf(path, sizeof path, "%s.count%d", name, writer);
    return open(path, flags, 0600);
}

[[noreturn]] static void write_until_killed(const char *name, bool use_shared_pointer)
{
    int rank, rank_count;
    MPI_File file;
    MPI_Init(nullptr, nullptr);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    int counter_fd = open_counter_file(name, rank, O_WRONLY | O_CREAT);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, name, MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    for (int completed_count = 0; rank > 0 || completed_count < LAST_RECORD;) {
        struct record record = make_record(rank, completed_count);
        MPI_Offset offset = ((MPI_Offset)completed_count++ * rank_count + rank) * (MPI_Offset)sizeof record;
        if (use_shared_pointer)
            MPI_File_write_shared(file, &record, sizeof record, MPI_BYTE, MPI_STATUS_IGNORE);
        else
            MPI_File_write_at(file, offset, &record, sizeof record, MPI_BYTE, MPI_STATUS_IGNORE);
        if (pwrite(counter_fd, &completed_count, sizeof completed_count, 0) < 0)
            abort();
        /* This keeps the file small until mpirun terminates the remaining ranks. */
        if (completed_count > 2 * LAST_RECORD)
            usleep(1000);
    }
    raise(SIGKILL);
    abort();
}

/* Records that were in flight may be torn or missing. Every other record must occur once, in order. */
static int verify_records(const char *name)
{
    int found_counts[MAX_RANKS] = {}, completed_count, lost_count = 0;
    FILE *file = fopen(name, "r");
    for (struct record record; file && fread(&record, sizeof record, 1, file) == 1;) {
        struct record expected = make_record(record.writer, record.number);
        if (record.writer < 0 || record.writer >= MAX_RANKS || memcmp(&record, &expected, sizeof record) != 0)
            continue;
        lost_count += record.number != found_counts[record.writer]++;
    }
    for (int writer = 0, counter_fd;
         writer < MAX_RANKS && (counter_fd = open_counter_file(name, writer, O_RDONLY)) >= 0; writer++) {
        if (read(counter_fd, &completed_count, sizeof completed_count) != sizeof completed_count)
            completed_count = 0;
        printf("rank %d completed %d records, and the file has %d\n", writer, completed_count,
               found_counts[writer]);
        lost_count += found_counts[writer] < completed_count;
        close(counter_fd);
    }
    if (file)
        fclose(file);
    return lost_count > 0 || found_counts[0] != LAST_RECORD;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return 2;
    if (strcmp(argv[1], "write") == 0)
        write_until_killed(argv[3], strcmp(argv[2], "shared") == 0);
    return verify_records(argv[3]);
}
