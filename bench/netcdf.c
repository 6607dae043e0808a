#include "netcdf.h"

#include <stdlib.h>

#include "program.h"

#ifdef WITH_PNETCDF
#include <pnetcdf.h>

struct netcdf_request {
    int count;
    MPI_Offset *numbers; /* the starts, then the lengths */
    MPI_Offset **lists;  /* the address of each */
};

struct netcdf_request *netcdf_describe(const struct shape *shape)
{
    struct netcdf_request *request = program_allocate(sizeof(*request));
    int int_count, count, type_count, combiner;
    MPI_Datatype element;

    MPI_Type_get_envelope(shape->in_file.type, &int_count, &count, &type_count, &combiner);
    if (combiner != MPI_COMBINER_HINDEXED)
        program_stop(PROGRAM_MISUSED, "only the e3sm shapes can go through PnetCDF");
    int *ints = program_allocate(int_count * (int64_t)sizeof(*ints));
    MPI_Aint *starts = program_allocate(count * (int64_t)sizeof(*starts));

    MPI_Type_get_contents(shape->in_file.type, int_count, count, 1, ints, starts, &element);
    request->count = count;
    request->numbers = program_allocate(2L * count * (int64_t)sizeof(MPI_Offset));
    request->lists = program_allocate(2L * count * (int64_t)sizeof(MPI_Offset *));
    for (int i = 0; i < 2 * count; i++) {
        request->numbers[i] = i < count ? starts[i] : ints[1 + i - count];
        request->lists[i] = &request->numbers[i];
    }
    free(ints);
    free(starts);
    return request;
}

void netcdf_destroy(struct netcdf_request *request)
{
    if (!request)
        return;
    free(request->numbers);
    free(request->lists);
    free(request);
}

static void require(int status)
{
    if (status != NC_NOERR)
        program_stop(PROGRAM_FAILED, "PnetCDF: %s", ncmpi_strerror(status));
}

void netcdf_write(const struct netcdf_request *request, const struct transfer *transfer)
{
    int file, dimension, variable;

    require(ncmpi_create(MPI_COMM_WORLD, transfer->path, NC_64BIT_DATA, transfer->hints, &file));
    require(ncmpi_def_dim(file, "cell", transfer->shape->file_bytes, &dimension));
    require(ncmpi_def_var(file, "history", NC_CHAR, 1, &dimension, &variable));
    require(ncmpi__enddef(file, 0, NETCDF_HEADER_BYTES, 0, 4));
    require(ncmpi_put_varn_text_all(file, variable, request->count, request->lists,
                                    request->lists + request->count, transfer->buffer));
    require(ncmpi_close(file));
}
#else
struct netcdf_request *netcdf_describe(const struct shape *shape)
{
    (void)shape;
    program_stop(PROGRAM_SKIPPED, "this program was built without PnetCDF");
}

void netcdf_destroy(struct netcdf_request *request)
{
    (void)request;
}

void netcdf_write(const struct netcdf_request *request, const struct transfer *transfer)
{
    (void)request, (void)transfer;
}
#endif
