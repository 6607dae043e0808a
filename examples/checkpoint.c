/* Checkpoint and restart of a 3-D hydrodynamics code, in ordinary parallel HDF5.
 *
 *     mpiexec -n 4 checkpoint FILE [CELLS_PER_SIDE]
 *
 * Each rank owns a block of the grid, wrapped in ghost cells, and keeps a cell's variables
 * together, as a solver likes them. The file has one dataset for each variable, as analysis tools
 * like them. Nothing here knows of Weir, and no hints are set.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <hdf5.h>
#include <mpi.h>

enum {
    AXES = 3,
    GHOSTS = 2,
    VARIABLES = 5,
    DEFAULT_SIDE = 128,
    LARGEST_SIDE = 8192,
};

static const char *const variable_names[VARIABLES] = { "density", "momentum_x", "momentum_y",
                                                       "momentum_z", "energy" };

struct block {
    hsize_t grid[AXES];      /* cells of the whole grid */
    hsize_t start[AXES];     /* of this block in the grid */
    hsize_t cells[AXES];     /* of this block, without ghosts */
    hsize_t shape[AXES + 1]; /* of `values`: with ghosts, then the variables */
    size_t value_count;
    double *values;
};

enum direction {
    CHECKPOINT,
    RESTART
};

static _Noreturn void die(const char *message)
{
    fprintf(stderr, "checkpoint: %s\n", message);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

/* Identifiers and statuses are both negative on failure. HDF5 has printed the cause by then. */
static hid_t checked(hid_t result)
{
    if (result < 0)
        die("an HDF5 call failed");
    return result;
}

static struct block block_create(hsize_t side, int rank, int rank_count)
{
    struct block block = { .shape[AXES] = VARIABLES, .value_count = VARIABLES };
    int ranks_along[AXES] = { 0 };

    MPI_Dims_create(rank_count, AXES, ranks_along);
    for (int axis = AXES - 1; axis >= 0; axis--) {
        hsize_t parts = ranks_along[axis], part = rank % parts;

        if (parts > side)
            die("the grid is too small for this many ranks");
        block.grid[axis] = side;
        block.start[axis] = side * part / parts;
        block.cells[axis] = side * (part + 1) / parts - block.start[axis];
        block.shape[axis] = block.cells[axis] + 2 * GHOSTS;
        block.value_count *= block.shape[axis];
        rank /= ranks_along[axis];
    }
    block.values = calloc(block.value_count, sizeof(double));
    if (!block.values)
        die("out of memory; take a smaller grid or more nodes");
    return block;
}

/* What belongs at values[index]: a number that occurs nowhere else in the grid, or 0 in a ghost. */
static double expected_value(const struct block *block, size_t index)
{
    hsize_t number = index % VARIABLES, weight = VARIABLES;

    index /= VARIABLES;
    for (int axis = AXES - 1; axis >= 0; axis--) {
        hsize_t position = index % block->shape[axis];

        if (position < GHOSTS || position >= GHOSTS + block->cells[axis])
            return 0;
        number += weight * (block->start[axis] + position - GHOSTS);
        weight *= block->grid[axis];
        index /= block->shape[axis];
    }
    return (double)number + 0.5;
}

/* Without time stamps, equal data makes equal files. */
static hid_t create_timeless(hid_t property_class)
{
    hid_t properties = checked(H5Pcreate(property_class));

    checked(H5Pset_obj_track_times(properties, 0));
    return properties;
}

static hid_t open_file(const char *path, enum direction direction)
{
    hid_t creation = create_timeless(H5P_FILE_CREATE);
    hid_t access = checked(H5Pcreate(H5P_FILE_ACCESS));

    checked(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    hid_t file = checked(direction == CHECKPOINT ? H5Fcreate(path, H5F_ACC_TRUNC, creation, access)
                                                 : H5Fopen(path, H5F_ACC_RDONLY, access));
    H5Pclose(access);
    H5Pclose(creation);
    return file;
}

static void transfer_variable(hid_t file, struct block *block, int variable,
                              enum direction direction)
{
    const hsize_t first[] = { GHOSTS, GHOSTS, GHOSTS, variable };
    const hsize_t count[] = { block->cells[0], block->cells[1], block->cells[2], 1 };
    const char *name = variable_names[variable];
    hid_t in_memory = checked(H5Screate_simple(AXES + 1, block->shape, NULL));
    hid_t in_file = checked(H5Screate_simple(AXES, block->grid, NULL));
    hid_t creation = create_timeless(H5P_DATASET_CREATE);
    hid_t transfer = checked(H5Pcreate(H5P_DATASET_XFER));
    hid_t type = H5T_NATIVE_DOUBLE, dataset;

    checked(H5Sselect_hyperslab(in_memory, H5S_SELECT_SET, first, NULL, count, NULL));
    checked(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, block->start, NULL, count, NULL));
    checked(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE));
    if (direction == CHECKPOINT) {
        dataset =
            checked(H5Dcreate2(file, name, type, in_file, H5P_DEFAULT, creation, H5P_DEFAULT));
        checked(H5Dwrite(dataset, type, in_memory, in_file, transfer, block->values));
    } else {
        dataset = checked(H5Dopen2(file, name, H5P_DEFAULT));
        checked(H5Dread(dataset, type, in_memory, in_file, transfer, block->values));
    }
    checked(H5Dclose(dataset));
    H5Pclose(transfer);
    H5Pclose(creation);
    H5Sclose(in_file);
    H5Sclose(in_memory);
}

/* Returns the seconds from open until the last rank has closed. */
static double transfer_block(const char *path, struct block *block, enum direction direction)
{
    MPI_Barrier(MPI_COMM_WORLD);
    double started = MPI_Wtime();
    hid_t file = open_file(path, direction);

    for (int variable = 0; variable < VARIABLES; variable++)
        transfer_variable(file, block, variable, direction);
    checked(H5Fclose(file));
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime() - started;
}

int main(int argc, char **argv)
{
    char *rest = "";
    long side = argc == 3 ? strtol(argv[2], &rest, 10) : DEFAULT_SIDE;
    int rank, rank_count;

    if (argc < 2 || argc > 3 || argv[1][0] == '-' || *rest || side < 1 || side > LARGEST_SIDE) {
        fprintf(stderr, "usage: checkpoint FILE [CELLS_PER_SIDE, from 1 to %d]\n", LARGEST_SIDE);
        return 2;
    }
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &rank_count);
    checked(H5open());

    struct block block = block_create(side, rank, rank_count);
    for (size_t i = 0; i < block.value_count; i++)
        block.values[i] = expected_value(&block, i);
    double write_seconds = transfer_block(argv[1], &block, CHECKPOINT);

    memset(block.values, 0, block.value_count * sizeof(double));
    double read_seconds = transfer_block(argv[1], &block, RESTART);
    for (size_t i = 0; i < block.value_count; i++)
        if (block.values[i] != expected_value(&block, i))
            die("the restart read back a wrong value");

    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        printf("grid       %ld^3 cells, %d variables, %.1f MiB, %d ranks\n"
               "checkpoint %.4f s\n"
               "restart    %.4f s, every value verified\n",
               side, VARIABLES,
               (double)(side * side * side * VARIABLES * sizeof(double)) / (1 << 20), rank_count,
               write_seconds, read_seconds);
    free(block.values);
    MPI_Finalize();
    return EXIT_SUCCESS;
}
