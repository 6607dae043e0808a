/* Data representations (MPI 4.0, 14.5). */
#include "mpiio/entry/entry.h"

static int extent_in_file(const struct mpi_file *file, MPI_Datatype type, int64_t *extent,
                          struct weir_error *err)
{
    struct shape shape = { 0 };
    int rc = view_shape_of(&file->view, type, &shape, err);

    weir_layout_destroy(shape.layout);
    *extent = shape.extent;
    return entry_result(file, rc, err);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types */
#define DEFINE_DATAREP_CALLS(suffix, extent_type, has_large_counts)                                \
    int PMPI_File_get_type_extent##suffix(MPI_File fh, MPI_Datatype datatype, extent_type *extent) \
    {                                                                                              \
        FILE_OR_NATIVE(fh, File_get_type_extent##suffix, fh, datatype, extent);                    \
        NEED(extent);                                                                              \
        int64_t found;                                                                             \
        int rc = extent_in_file(file, datatype, &found, &err);                                     \
        *extent = found;                                                                           \
        return rc;                                                                                 \
    }                                                                                              \
                                                                                                   \
    int PMPI_Register_datarep##suffix(                                                             \
        const char *datarep, MPI_Datarep_conversion_function##suffix *read_conversion_fn,          \
        MPI_Datarep_conversion_function##suffix *write_conversion_fn,                              \
        MPI_Datarep_extent_function *dtype_file_extent_fn, void *extra_state)                      \
    {                                                                                              \
        struct datarep entry = {                                                                   \
            .convert = { (void (*)(void))read_conversion_fn,                                       \
                         (void (*)(void))write_conversion_fn },                                    \
            .large_counts = has_large_counts,                                                      \
            .by_reference = datarep_comes_from_fortran(),                                          \
            .extent = dtype_file_extent_fn,                                                        \
            .state = extra_state,                                                                  \
        };                                                                                         \
        struct weir_error err;                                                                     \
        return error_raise(NULL, NULL, datarep_register(datarep, &entry, &err), &err);             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

DEFINE_DATAREP_CALLS(, MPI_Aint, false)
DEFINE_DATAREP_CALLS(_c, MPI_Count, true)
