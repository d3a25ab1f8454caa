/* For test/mpi/affinity.sh: prints the number of CPUs that each thread may use after a nonblocking write. */
#include <dirent.h>
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

static int is_thread(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

int main()
{
    static char buffer[4 << 20];
    struct dirent **threads;
    MPI_File file;
    MPI_Request request;
    MPI_Init(nullptr, nullptr);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_iwrite(file, buffer, sizeof buffer, MPI_BYTE, &request);
    MPI_Wait(&request,
             MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker): no MPI-IO support
    int thread_count = scandir("/proc/self/task", &threads, is_thread, nullptr);
    for (int i = 0; i < thread_count; i++) {
        cpu_set_t cpus = {};
        sched_getaffinity((pid_t)strtol(threads[i]->d_name, nullptr, 10), sizeof cpus, &cpus);
        printf("%d\n", CPU_COUNT(&cpus));
    }
    MPI_File_close(&file);
    MPI_Finalize();
    return 0;
}
