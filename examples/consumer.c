/* The second program of a workflow: it averages what producer.c wrote, on any number of ranks.
 *
 *     mpiexec -n 3 weir run consumer mem:matrix.bin
 */
#include <stdio.h>

#include <mpi.h>

enum {
    CHUNK_VALUES = 1 << 17
};

int main(int argc, char **argv)
{
    static double chunk[CHUNK_VALUES];
    double sum = 0;
    int rank, ranks;
    MPI_Offset bytes;
    MPI_File file;

    if (argc != 2) {
        fputs("usage: consumer FILE\n", stderr);
        return 2;
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);

    double start = MPI_Wtime();

    MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
    MPI_File_get_size(file, &bytes);
    MPI_File_set_view(file, 0, MPI_DOUBLE, MPI_DOUBLE, "native", MPI_INFO_NULL);
    MPI_Offset total = bytes / (MPI_Offset)sizeof(double), end = total * (rank + 1) / ranks;

    for (MPI_Offset at = total * rank / ranks; at < end; at += CHUNK_VALUES) {
        int count = end - at < CHUNK_VALUES ? (int)(end - at) : CHUNK_VALUES;

        MPI_File_read_at(file, at, chunk, count, MPI_DOUBLE, MPI_STATUS_IGNORE);
        for (int i = 0; i < count; i++)
            sum += chunk[i];
    }
    MPI_File_close(&file);
    MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("read %lld values with a mean of %g in %.3f s\n", (long long)total,
               total ? sum / (double)total : 0, MPI_Wtime() - start);
    return MPI_Finalize();
}
