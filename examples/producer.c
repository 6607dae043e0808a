/* The first program of a workflow: it writes a matrix in ordinary MPI-IO. See consumer.c.
 *
 *     mpiexec -n 4 weir run producer mem:matrix.bin [SIDE]
 */
#include <stdio.h>
#include <stdlib.h>

#include <mpi.h>

int main(int argc, char **argv)
{
    long side = argc > 2 ? strtol(argv[2], NULL, 10) : 4096;
    int rank, ranks;
    MPI_File file;

    if (argc < 2 || side < 1 || side > 1 << 20) {
        fputs("usage: producer FILE [SIDE]\n", stderr);
        return 2;
    }
    double *row = malloc(side * sizeof(*row));

    if (!row)
        return EXIT_FAILURE;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);

    double start = MPI_Wtime();

    MPI_File_open(MPI_COMM_WORLD, argv[1], MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
    MPI_File_set_size(file, 0);
    for (long y = side * rank / ranks; y < side * (rank + 1) / ranks; y++) {
        for (long x = 0; x < side; x++)
            row[x] = (double)(x + y);
        MPI_File_write_at(file, y * side * (MPI_Offset)sizeof(*row), row, (int)side, MPI_DOUBLE,
                          MPI_STATUS_IGNORE);
    }
    MPI_File_close(&file);
    if (rank == 0)
        printf("wrote %ld x %ld values in %.3f s\n", side, side, MPI_Wtime() - start);
    free(row);
    return MPI_Finalize();
}
