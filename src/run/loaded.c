#include "run/loaded.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

/* Every MPI defines this, with one signature; profilers and Weir do not. */
#define PROBE "PMPI_Initialized"

struct cursor {
    size_t to_skip;
    char path[PATH_MAX];
};

static int copy_path(struct dl_phdr_info *object, size_t size, void *data)
{
    struct cursor *cursor = data;

    (void)size;
    if (cursor->to_skip-- > 0)
        return 0;
    snprintf(cursor->path, sizeof(cursor->path), "%s", object->dlpi_name);
    return 1;
}

/* The name that an MPI was opened by may lack the version, which its real name then has. */
static enum abi abi_of_file(const char *path)
{
    char real_path[PATH_MAX];
    enum abi abi = abi_of_library(path);

    if (abi >= ABI_UNKNOWN && realpath(path, real_path))
        abi = abi_of_library(real_path);
    return abi == ABI_NONE ? ABI_UNKNOWN : abi;
}

/* The MPI that the loaded object `path` is or links, if any. */
static bool find_through(const char *path, struct loaded_mpi *mpi, int *initialized)
{
    void *object = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    int (*probe)(int *) = object ? (int (*)(int *))dlsym(object, PROBE) : NULL;
    void *handle = NULL;
    Dl_info origin;

    if (probe && dladdr((void *)probe, &origin))
        handle = dlopen(origin.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
    if (handle) {
        *mpi = (struct loaded_mpi){ handle, origin.dli_fname, abi_of_file(origin.dli_fname) };
        probe(initialized);
    }
    if (object)
        dlclose(object);
    return handle != NULL;
}

bool loaded_mpi_find(struct loaded_mpi *mpi)
{
    int initialized = 0;
    bool found = false;

    /* One object for each walk: dlopen within dl_iterate_phdr can deadlock with another thread.
     * The first object is the program, whose handle would search the preloaded libraries. */
    for (size_t i = 1; !initialized; i++) {
        struct cursor cursor = { .to_skip = i };

        if (!dl_iterate_phdr(copy_path, &cursor))
            break;
        found |= find_through(cursor.path, mpi, &initialized);
    }
    return found;
}

bool loaded_mpi_serves(const struct loaded_mpi *mpi, void *handle)
{
    return dlsym(handle, PROBE) == dlsym(mpi->handle, PROBE);
}
