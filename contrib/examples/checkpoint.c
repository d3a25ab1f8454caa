/*
 * checkpoint FILE [EDGE]
 * Writes a cube of EDGE^3 doubles, distributed over the ranks, to one file. Then reads it back, partitioned
 * along another axis, and verifies every value. It uses only standard MPI, and does not require Sluice.
 */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static int rank, rank_count;

/* A rank's slab of the cube. */
struct slab {
    int edge, sizes[3], starts[3], count;
    double *values;
};

static struct slab make_slab(int edge, int axis)
{
    struct slab slab = {.edge = edge, .sizes = {edge, edge, edge}};
    slab.starts[axis] = edge * rank / rank_count;
    slab.sizes[axis] = edge * (rank + 1) / rank_count - slab.starts[axis];
    slab.count = slab.sizes[0] * slab.sizes[1] * slab.sizes[2];
    slab.values = calloc(slab.count, sizeof *slab.values);
    if (!slab.values) {
        perror("checkpoint");
        exit(1);
    }
    return slab;
}

/* Each element holds its own index in the cube. */
static double get_expected_value(const struct slab *slab, int index)
{
    int x = slab->starts[2] + index % slab->sizes[2];
    int y = slab->starts[1] + index / slab->sizes[2] % slab->sizes[1];
    int z = slab->starts[0] + index / slab->sizes[2] / slab->sizes[1];
    return ((double)z * slab->edge + y) * slab->edge + x;
}

static MPI_File open_slab(const char *name, int mode, const struct slab *slab)
{
    const int cube[3] = {slab->edge, slab->edge, slab->edge};
    MPI_Datatype filetype;
    MPI_File file;
    MPI_Type_create_subarray(3, cube, slab->sizes, slab->starts, MPI_ORDER_C, MPI_DOUBLE, &filetype);
    MPI_Type_commit(&filetype);
    MPI_File_open(MPI_COMM_WORLD, name, mode, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_DOUBLE, filetype, "native", MPI_INFO_NULL);
    MPI_Type_free(&filetype);
    return file;
}

static void print_components(MPI_File file)
{
    static const char *const frameworks[] = {"fs", "fbtl", "fcoll", "sharedfp"};
    char key[32], value[64];
    MPI_Info info;
    int found;
    MPI_File_get_info(file, &info);
    MPI_Info_get(info, "sluice_version", sizeof value - 1, value, &found);
    if (found)
        printf("Sluice %s\n", value);
    else
        puts("not through Sluice");
    for (int i = 0; found && i < 4; i++) {
        snprintf(key, sizeof key, "sluice_%s", frameworks[i]);
        MPI_Info_get(info, key, sizeof value - 1, value, &found);
        printf("  %-9s%s\n", frameworks[i], value);
    }
    MPI_Info_free(&info);
}

static void write_checkpoint(const char *name, int edge)
{
    struct slab slab = make_slab(edge, 2);
    for (int i = 0; i < slab.count; i++)
        slab.values[i] = get_expected_value(&slab, i);
    MPI_File file = open_slab(name, MPI_MODE_CREATE | MPI_MODE_WRONLY, &slab);
    MPI_File_write_all(file, slab.values, slab.count, MPI_DOUBLE, MPI_STATUS_IGNORE);
    if (rank == 0)
        print_components(file);
    MPI_File_close(&file);
    free(slab.values);
}

/* Returns the number of mismatched values, summed over all ranks. */
static int verify_checkpoint(const char *name, int edge)
{
    struct slab slab = make_slab(edge, 1);
    int mismatch_count = 0;
    MPI_File file = open_slab(name, MPI_MODE_RDONLY, &slab);
    MPI_File_read_all(file, slab.values, slab.count, MPI_DOUBLE, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    for (int i = 0; i < slab.count; i++)
        mismatch_count += slab.values[i] != get_expected_value(&slab, i);
    free(slab.values);
    MPI_Allreduce(MPI_IN_PLACE, &mismatch_count, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    return mismatch_count;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    long edge = argc > 2 ? strtol(argv[2], NULL, 10) : 200;
    if (argc < 2 || edge < rank_count || edge > 1000) {
        if (rank == 0)
            fputs("usage: checkpoint FILE [EDGE]    with EDGE from the number of ranks to 1000\n", stderr);
        MPI_Finalize();
        return 2;
    }
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    write_checkpoint(argv[1], (int)edge);
    MPI_Barrier(MPI_COMM_WORLD);
    int mismatch_count = verify_checkpoint(argv[1], (int)edge);
    if (rank == 0)
        printf("%d ranks wrote and read %ld doubles: %d wrong\n", rank_count, edge * edge * edge,
               mismatch_count);
    MPI_Finalize();
    return mismatch_count != 0;
}
