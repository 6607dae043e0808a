/* Usage: hdf5 FILE. Writes a grid by columns and reads it back by rows, in each way HDF5 has. */
#include <hdf5.h>

#include "grid.h"

static const struct way {
    const char *dataset;
    H5FD_mpio_xfer_t transfer;
    int chunk_side; /* 0 for a contiguous dataset */
} ways[] = {
    { "collective", H5FD_MPIO_COLLECTIVE, 0 },
    { "independent", H5FD_MPIO_INDEPENDENT, 0 },
    { "chunked-collective", H5FD_MPIO_COLLECTIVE, 50 },
    { "chunked-independent", H5FD_MPIO_INDEPENDENT, 50 },
};

static hid_t must(hid_t result)
{
    if (result < 0)
        MPI_Abort(MPI_COMM_WORLD, 1);
    return result;
}

static void transfer(hid_t dataset, const struct way *way, struct slab *slab, bool writes)
{
    const hsize_t start[] = { slab->start[0], slab->start[1] };
    const hsize_t count[] = { slab->count[0], slab->count[1] };
    hid_t in_file = must(H5Dget_space(dataset));
    hid_t in_memory = must(H5Screate_simple(2, count, NULL));
    hid_t options = must(H5Pcreate(H5P_DATASET_XFER));

    must(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start, NULL, count, NULL));
    must(H5Pset_dxpl_mpio(options, way->transfer));
    must(writes ? H5Dwrite(dataset, H5T_NATIVE_INT, in_memory, in_file, options, slab->values)
                : H5Dread(dataset, H5T_NATIVE_INT, in_memory, in_file, options, slab->values));
    must(H5Pclose(options));
    must(H5Sclose(in_memory));
    must(H5Sclose(in_file));
    must(H5Dclose(dataset));
}

static hid_t create_dataset(hid_t file, const struct way *way)
{
    hid_t space = must(H5Screate_simple(2, (hsize_t[]){ GRID_SIDE, GRID_SIDE }, NULL));
    hid_t options = must(H5Pcreate(H5P_DATASET_CREATE));

    if (way->chunk_side)
        must(H5Pset_chunk(options, 2, (hsize_t[]){ way->chunk_side, way->chunk_side }));
    hid_t dataset = must(
        H5Dcreate2(file, way->dataset, H5T_NATIVE_INT, space, H5P_DEFAULT, options, H5P_DEFAULT));
    must(H5Pclose(options));
    must(H5Sclose(space));
    return dataset;
}

int main(int argc, char **argv)
{
    enum {
        WAYS = sizeof(ways) / sizeof(ways[0])
    };
    static struct slab slab;
    bool right = true;

    MPI_Init(&argc, &argv);
    hid_t access = must(H5Pcreate(H5P_FILE_ACCESS));
    must(H5Pset_fapl_mpio(access, MPI_COMM_WORLD, MPI_INFO_NULL));
    hid_t file = must(H5Fcreate(argv[1], H5F_ACC_TRUNC, H5P_DEFAULT, access));
    for (int i = 0; i < WAYS; i++) {
        slab_fill_columns(&slab, i);
        transfer(create_dataset(file, &ways[i]), &ways[i], &slab, true);
    }
    must(H5Fclose(file));

    file = must(H5Fopen(argv[1], H5F_ACC_RDONLY, access));
    for (int i = 0; i < WAYS; i++) {
        slab_clear_rows(&slab);
        transfer(must(H5Dopen2(file, ways[i].dataset, H5P_DEFAULT)), &ways[i], &slab, false);
        right &= slab_check(&slab, i, ways[i].dataset);
    }
    must(H5Fclose(file));
    must(H5Pclose(access));
    MPI_Finalize();
    return !right;
}
