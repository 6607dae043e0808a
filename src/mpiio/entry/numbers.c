/* Handles as integers: for Fortran (MPI 4.0, 19.3.4), and in MPI 5's form. */
#include "mpiio/entry/entry.h"

#define DEFINE_CONVERSIONS(to, from)                                                               \
    int PMPI_File_##to(MPI_File file)                                                              \
    {                                                                                              \
        int number;                                                                                \
        return handle_to_number(file, &number) ? number : NATIVE(File_##to)(file);                 \
    }                                                                                              \
                                                                                                   \
    MPI_File PMPI_File_##from(int file)                                                            \
    {                                                                                              \
        MPI_File handle;                                                                           \
        return handle_from_number(file, &handle) ? handle : NATIVE(File_##from)(file);             \
    }

DEFINE_CONVERSIONS(c2f, f2c)
DEFINE_CONVERSIONS(toint, fromint)
