/* A library that stands in for an MPI (IS_MPI) or for Weir, and tells callers its NAME. */
#include <stdint.h>

#ifndef NAME
#define NAME "stub"
#endif

#ifdef IS_MPI
static int initialized;

int PMPI_Init(void)
{
    initialized = 1;
    return 0;
}

int PMPI_Initialized(int *flag)
{
    *flag = initialized;
    return 0;
}
#endif

/* Succeeds only if all six arguments arrive whole and in order. */
int PMPI_File_read_at(const char **name, int64_t b, int64_t c, int64_t d, int64_t e, int64_t f)
{
    *name = NAME;
    return !(b == INT64_MAX && c == -3 && d == 4 && e == 5 && f == INT64_MIN);
}

int MPI_File_read_at(const char **, int64_t, int64_t, int64_t, int64_t, int64_t)
    __attribute__((alias("PMPI_File_read_at")));
