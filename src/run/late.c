/* libweir-late.so: stands in for the MPI-IO library when the MPI is not known at launch.
 *
 * Preloading a library for one ABI would drag that MPI into the process. This one links only
 * libc. At the first call it sees which MPI the program has loaded, opens the matching library
 * beside itself, and from then on jumps there. It needs no mpi.h, because on 64-bit machines
 * every argument of these functions travels in one integer register under either ABI.
 *
 * There is no lock, since a first call may come from a constructor, with the loader's lock held.
 * Threads that race work out the same answer and store the same pointers.
 */
#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>

#include "common/fail.h"
#include "run/job.h"
#include "run/loaded.h"

_Static_assert(sizeof(intptr_t) == sizeof(int64_t), "an MPI_Offset must fit in a register");

#define PARAMETERS intptr_t a, intptr_t b, intptr_t c, intptr_t d, intptr_t e, intptr_t f

typedef int entry_point(PARAMETERS);

/* Weir's library for the loaded MPI or, failing that, the MPI itself. */
static void *_Atomic target;

static void *open_beside_self(enum abi abi, struct weir_error *err)
{
    char folder[PATH_MAX] = "", path[PATH_MAX + NAME_MAX];
    Dl_info unused;
    void *self;

    /* The loader's note of our folder stays right after the program changes directory. */
    if (dladdr1((void *)open_beside_self, &unused, &self, RTLD_DL_LINKMAP))
        dlinfo(self, RTLD_DI_ORIGIN, folder);
    snprintf(path, sizeof(path), "%s/libweir-%s.so", folder, abi_names[abi]);

    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        weir_error_format(err, "Weir's library for %s does not load: %s", abi_names[abi],
                          dlerror());
    return library;
}

static void *open_weir(const struct loaded_mpi *mpi, struct weir_error *err)
{
    if (mpi->abi == ABI_UNKNOWN) {
        weir_error_format(err, "its MPI, %.240s, is unknown", mpi->path);
        return NULL;
    }

    void *library = open_beside_self(mpi->abi, err);
    if (!library || loaded_mpi_serves(mpi, library))
        return library;
    dlclose(library);
    weir_error_format(err, "Weir was built with another MPI than %.240s; set MPICC and rebuild it",
                      mpi->path);
    return NULL;
}

/* NULL until the program has loaded an MPI. */
static void *find_target(void)
{
    void *earlier = target;
    struct loaded_mpi mpi;
    struct weir_error err;

    if (earlier || !loaded_mpi_find(&mpi))
        return earlier;

    void *weir = open_weir(&mpi, &err);
    if (atomic_compare_exchange_strong(&target, &earlier, weir ? weir : mpi.handle) && !weir)
        job_warn("continuing without Weir: %s", err.text);
    if (!earlier && weir && dlsym(RTLD_NEXT, "darshan_core_initialize"))
        job_warn(
            "Darshan is loaded after Weir, and will miss the MPI-IO calls; add it to LD_PRELOAD");
    return target;
}

static int fail_call(PARAMETERS)
{
    enum {
        ERROR_CLASS = 16 /* MPI_ERR_INTERN in MPICH, MPI_ERR_OTHER in Open MPI */
    };

    (void)a, (void)b, (void)c, (void)d, (void)e, (void)f;
    return ERROR_CLASS;
}

static entry_point *bind_call(const char *name, entry_point *_Atomic *slot)
{
    void *library = find_target();
    entry_point *function = library ? (entry_point *)dlsym(library, name) : NULL;

    /* A serial program may bring stand-ins for MPI_Init and its like. */
    if (!function && !(function = (entry_point *)dlsym(RTLD_NEXT, name + 1))) {
        weir_warn("%s was called, but no loaded MPI has it", name + 1);
        return fail_call;
    }
    *slot = function;
    return function;
}

#define EXPORT __attribute__((visibility("default")))
#define SYMBOL_MPI4 SYMBOL
#define SYMBOL(name)                                                                               \
    EXPORT int PMPI_##name(PARAMETERS)                                                             \
    {                                                                                              \
        static entry_point *_Atomic slot;                                                          \
        entry_point *function = slot;                                                              \
                                                                                                   \
        return (function ? function : bind_call("PMPI_" #name, &slot))(a, b, c, d, e, f);          \
    }                                                                                              \
    EXPORT int MPI_##name(PARAMETERS) __attribute__((alias("PMPI_" #name)));

#include "mpiio/symbols.def"
