#include "run/loaded.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>

#include "run/preload.h"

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

/* One object for each walk: dlopen within dl_iterate_phdr can deadlock with another thread. Object
 * 0 is the program, whose handle would search the preloaded libraries. */
static bool find_object(size_t number, struct cursor *cursor)
{
    cursor->to_skip = number;
    return dl_iterate_phdr(copy_path, cursor);
}

/* In the loaded object `path`, or in what that links. */
static void *look_up(const char *path, const char *name, Dl_info *place)
{
    void *object = dlopen(path, RTLD_LAZY | RTLD_NOLOAD);
    void *symbol = object ? dlsym(object, name) : NULL;

    if (object)
        dlclose(object);
    return symbol && dladdr(symbol, place) ? symbol : NULL;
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
    Dl_info origin;
    int (*probe)(int *) = (int (*)(int *))look_up(path, LOADED_MPI_PROBE, &origin);
    void *handle = probe ? dlopen(origin.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;

    if (!handle)
        return false;
    *mpi = (struct loaded_mpi){ handle, origin.dli_fname, abi_of_file(origin.dli_fname) };
    /* Open MPI's development builds have MVAPICH's name. */
    if (mpi->abi == ABI_MPICH && dlsym(handle, "ompi_mpi_comm_world"))
        mpi->abi = ABI_UNKNOWN;
    probe(initialized);
    return true;
}

bool loaded_mpi_find(struct loaded_mpi *mpi)
{
    int initialized = 0;
    const void *global = dlsym(RTLD_DEFAULT, LOADED_MPI_PROBE);
    struct cursor cursor;
    struct loaded_mpi next;
    bool found = false;

    for (size_t i = 1; !initialized && find_object(i, &cursor); i++)
        if (find_through(cursor.path, &next, &initialized) &&
            (initialized || !found || dlsym(mpi->handle, LOADED_MPI_PROBE) != global)) {
            *mpi = next;
            found = true;
        }
    return found;
}

bool loaded_mpi_make_global(const struct loaded_mpi *mpi)
{
    void *first = dlsym(RTLD_DEFAULT, LOADED_MPI_PROBE);

    return first ? first == dlsym(mpi->handle, LOADED_MPI_PROBE)
                 : dlopen(mpi->path, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL) != NULL;
}

bool loaded_defines_too(void *function, const char *name)
{
    Dl_info own, other;

    return dladdr(function, &own) && look_up(own.dli_fname, name, &other) &&
           other.dli_fbase == own.dli_fbase;
}

bool loaded_is_mpi(void *function)
{
    return loaded_defines_too(function, LOADED_MPI_PROBE);
}

void *loaded_symbol_for(const void *caller, const char *name)
{
    Dl_info own, place;
    void *symbol = dladdr(caller, &own) ? look_up(own.dli_fname, name, &place) : NULL;

    return symbol && preload_role_of(place.dli_fname) != PRELOAD_WEIR ? symbol : NULL;
}

void *loaded_symbol(const char *name)
{
    struct cursor cursor;
    Dl_info place;

    for (size_t i = 1; find_object(i, &cursor); i++) {
        void *symbol = look_up(cursor.path, name, &place);

        if (symbol && preload_role_of(place.dli_fname) != PRELOAD_WEIR)
            return symbol;
    }
    return NULL;
}
