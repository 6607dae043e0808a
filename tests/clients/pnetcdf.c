/* Usage: pnetcdf FILE. Writes a grid by columns and reads it back by rows, in each way PnetCDF has.
 * The grids are records of one variable, and a longer header then makes the library move them. */
#include <stdio.h>

#include <pnetcdf.h>

#include "grid.h"

enum way {
    COLLECTIVE,
    INDEPENDENT,
    NONBLOCKING,
    WAYS
};

static void must(int status)
{
    if (status != NC_NOERR) {
        puts(ncmpi_strerror(status));
        MPI_Abort(MPI_COMM_WORLD, 1);
    }
}

static void transfer(int file, int variable, enum way way, struct slab *slab, bool writes)
{
    const MPI_Offset start[] = { way, slab->start[0], slab->start[1] };
    const MPI_Offset count[] = { 1, slab->count[0], slab->count[1] };
    int *values = slab->values;
    int request;
    int status;

    if (way == COLLECTIVE) {
        must(writes ? ncmpi_put_vara_int_all(file, variable, start, count, values)
                    : ncmpi_get_vara_int_all(file, variable, start, count, values));
    } else if (way == INDEPENDENT) {
        must(ncmpi_begin_indep_data(file));
        must(writes ? ncmpi_put_vara_int(file, variable, start, count, values)
                    : ncmpi_get_vara_int(file, variable, start, count, values));
        must(ncmpi_end_indep_data(file));
    } else {
        must(writes ? ncmpi_iput_vara_int(file, variable, start, count, values, &request)
                    : ncmpi_iget_vara_int(file, variable, start, count, values, &request));
        must(ncmpi_wait_all(file, 1, &request, &status));
        must(status);
    }
}

int main(int argc, char **argv)
{
    static const char *const names[WAYS] = { "collective", "independent", "nonblocking" };
    static const char long_attribute[3000];
    static struct slab slab;
    bool right = true;
    int dimensions[3];
    int variable;
    int file;

    MPI_Init(&argc, &argv);
    must(ncmpi_create(MPI_COMM_WORLD, argv[1], NC_64BIT_DATA, MPI_INFO_NULL, &file));
    must(ncmpi_def_dim(file, "way", NC_UNLIMITED, &dimensions[0]));
    must(ncmpi_def_dim(file, "row", GRID_SIDE, &dimensions[1]));
    must(ncmpi_def_dim(file, "column", GRID_SIDE, &dimensions[2]));
    must(ncmpi_def_var(file, "grid", NC_INT, 3, dimensions, &variable));
    must(ncmpi_enddef(file));
    for (int way = 0; way < WAYS; way++) {
        slab_fill_columns(&slab, way);
        transfer(file, variable, way, &slab, true);
    }
    must(ncmpi_redef(file));
    must(ncmpi_put_att_text(file, NC_GLOBAL, "note", sizeof(long_attribute), long_attribute));
    must(ncmpi_close(file));

    must(ncmpi_open(MPI_COMM_WORLD, argv[1], NC_NOWRITE, MPI_INFO_NULL, &file));
    for (int way = 0; way < WAYS; way++) {
        slab_clear_rows(&slab);
        transfer(file, variable, way, &slab, false);
        right &= slab_check(&slab, way, names[way]);
    }
    must(ncmpi_close(file));
    MPI_Finalize();
    return !right;
}
