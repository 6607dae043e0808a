/* There is no lock, since a first call may come from a constructor, with the dynamic loader's lock
 * held. Threads that race work out the same answer. */
#include "run/attach.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "run/job.h"
#include "run/watch.h"
#include "settings/memory_wish.h"
#include "settings/settings.h"

static struct attachment *_Atomic attached;
static bool memory_in_arguments;

/* glibc gives these to a constructor. The program may overwrite them later. */
__attribute__((constructor)) static void note_arguments(int argc, char **argv)
{
    memory_in_arguments = argc > 0 && memory_wish_in_arguments(argv);
}

static bool wishes_memory(void)
{
    return memory_in_arguments || memory_wish_in_environment();
}

bool attach_is_due(void)
{
    struct settings settings = { 0 };

    if (attached || wishes_memory())
        return true;
    settings_apply_environment(&settings, NULL);
    return settings.required || settings.stats != STATS_OFF;
}

static void *open_beside_self(enum abi abi, struct weir_error *err)
{
    char folder[PATH_MAX] = "", path[PATH_MAX + NAME_MAX];
    Dl_info unused;
    void *self;

    /* The dynamic loader's note of our folder stays right after the program changes directory. */
    if (dladdr1((void *)open_beside_self, &unused, &self, RTLD_DL_LINKMAP))
        dlinfo(self, RTLD_DI_ORIGIN, folder);
    snprintf(path, sizeof(path), "%s/libweir-io-%s.so", folder, abi_names[abi]);

    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        weir_error_format(err, "Weir's library for %s does not load: %s", abi_names[abi],
                          dlerror());
    return library;
}

static void *open_weir(const struct loaded_mpi *mpi, struct weir_error *err)
{
    enum abi abi = mpi->abi == ABI_UNKNOWN ? assumed_abi : mpi->abi;

    if (abi == ABI_UNKNOWN)
        weir_error_format(err, "its MPI, %.240s, is unknown; name its ABI with --mpi", mpi->path);
    else if (!loaded_mpi_make_global(mpi))
        weir_error_format(err, "it has loaded another MPI before %.240s", mpi->path);
    else
        return open_beside_self(abi, err);
    return NULL;
}

static void report(const struct attachment *attachment, const struct weir_error *err)
{
    if (!attachment->library && job_requires_weir()) {
        weir_warn("Weir is required, but cannot serve this program: %s", err->text);
        exit(EXIT_FAILURE);
    }
    if (!attachment->library)
        job_warn("continuing without Weir: %s", err->text);
    else if (dlsym(RTLD_NEXT, "darshan_core_initialize"))
        job_warn(
            "Darshan is loaded after Weir, and will miss the MPI-IO calls; add it to LD_PRELOAD");
}

const struct attachment *attach(native_finder *find_native)
{
    struct attachment *earlier = attached, *own;
    struct loaded_mpi mpi;
    struct weir_error err;

    if (earlier || !loaded_mpi_find(&mpi) || !(own = malloc(sizeof(*own))))
        return earlier;
    *own = (struct attachment){ mpi, open_weir(&mpi, &err) };
    __typeof__(weir_attach) *start = own->library ? dlsym(own->library, "weir_attach") : NULL;

    if (start)
        start(find_native, wishes_memory(), &watch);
    if (atomic_compare_exchange_strong(&attached, &earlier, own))
        report(own, &err);
    else
        free(own);
    return attached;
}
