#include "common/abi.h"

#include <fnmatch.h>
#include <stddef.h>
#include <string.h>

#define VERSION(major) ".so." #major "?(.*)"
#define CRAY_COMPILER "@(amd|aocc|cray|gnu|intel|nvidia|pgi)*"

const char *const abi_names[] = {
    [ABI_MPICH] = "mpich", [ABI_OPENMPI] = "openmpi", [ABI_STANDARD] = "standard", NULL
};

/* The first match counts. */
static const struct {
    const char *pattern;
    enum abi abi;
} libraries[] = {
    { "libmpich@(fort|cxx|f90)*", ABI_NONE },
    { "lib@(mpi|mpich*|mpi_" CRAY_COMPILER ")" VERSION(12), ABI_MPICH },
    { "libmpi" VERSION(0), ABI_MPICH }, /* MVAPICH 4 */
    { "libmpi" VERSION(40), ABI_OPENMPI },
    { "libmpi_abi" VERSION([01]), ABI_STANDARD },
    { "lib@(mpi|mpich*|mpi_" CRAY_COMPILER ").so*", ABI_UNKNOWN },
    { "lib@(mpi_abi|mpi_ibm|mpi_mt|mpitrampoline).so*", ABI_UNKNOWN },
};

enum abi abi_of_library(const char *path)
{
    for (size_t i = 0; i < sizeof(libraries) / sizeof(*libraries); i++)
        if (fnmatch(libraries[i].pattern, basename(path), FNM_EXTMATCH) == 0)
            return libraries[i].abi;
    return ABI_NONE;
}
