/* The dynamic loader is asked twice. Without LD_PRELOAD, its listing shows the program's own MPI.
 * With Weir in place it is a rehearsal, which shows what else must be preloaded.
 */
#include "run/launch.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/launcher.h"
#include "run/job.h"
#include "run/listing.h"
#include "run/preload.h"
#include "settings/memory_wish.h"

/* Weir cannot serve this program, which can run all the same. */
#define UNSERVED (-ENOTSUP)

static int find_file(const char *folder, const char *stem, const char *name, char path[PATH_MAX])
{
    if (snprintf(path, PATH_MAX, "%s/libweir-%s%s.so", folder, stem, name) >= PATH_MAX)
        return -ENAMETOOLONG;
    return access(path, R_OK) < 0 ? -errno : 0;
}

int launch_find_library(const char *folder, enum abi abi, char path[PATH_MAX],
                        struct weir_error *err)
{
    const char *name = abi == ABI_NONE ? "late" : abi_names[abi];
    int rc = abi == ABI_NONE ? 0 : find_file(folder, "io-", name, path);

    if (rc == -ENOENT)
        return weir_fail(err, UNSERVED,
                         "Weir was not built for %s; build it with MPICC set to that MPI's mpicc",
                         name);
    if (rc == 0)
        rc = find_file(folder, "", name, path);
    return rc < 0 ? weir_fail_errno(err, rc, path, "read") : 0;
}

/* The first MPI in the listing whose ABI is not `other_than`, or NULL. */
static const struct library *find_mpi(const struct listing *listing, enum abi other_than)
{
    for (size_t i = 0; i < listing->count; i++) {
        enum abi abi = abi_of_library(listing->libraries[i].name);

        if (abi != ABI_NONE && abi != other_than)
            return &listing->libraries[i];
    }
    return NULL;
}

static int check_preloadable(const struct program *program, struct weir_error *err)
{
    if (program->image.kind == IMAGE_STATIC)
        return weir_fail(err, UNSERVED, "it is statically linked; link it dynamically to use Weir");
    if (program->image.kind == IMAGE_FOREIGN)
        return weir_fail(err, UNSERVED, "it is not a program for this kind of machine");
    if (program->image.kind == IMAGE_DYNAMIC && program->changes_user)
        return weir_fail(err, UNSERVED, "it is set-user-ID or set-group-ID, so takes no preload");
    return 0;
}

static int list_own_libraries(const struct program *program, struct listing *listing,
                              struct weir_error *err)
{
    const char *preload = getenv("LD_PRELOAD");
    char *saved = preload ? strdup(preload) : NULL;

    if (preload && !saved)
        return weir_fail(err, -ENOMEM, "LD_PRELOAD: out of memory");
    unsetenv("LD_PRELOAD");
    /* If this fails, so will the program, in the loader's own words. */
    listing_read(program->image.loader, program->path, listing, NULL);
    int rc = saved ? setenv("LD_PRELOAD", saved, 1) : 0;
    free(saved);
    return rc < 0 ? weir_fail(err, -ENOMEM, "LD_PRELOAD: out of memory") : 0;
}

static void check_launcher(const struct program *program, enum abi linked)
{
    enum abi launcher = weir_launcher_abi();

    if (launcher != ABI_NONE && (linked == ABI_MPICH || linked == ABI_OPENMPI) &&
        launcher != linked)
        job_warn("%s is built for %s, but this mpiexec is %s's; each process may run as a job of "
                 "its own",
                 program->name, abi_names[linked], abi_names[launcher]);
}

static int choose_abi(const struct program *program, const struct listing *own, enum abi wanted,
                      enum abi *chosen, struct weir_error *err)
{
    const struct library *mpi = find_mpi(own, ABI_NONE);
    enum abi linked = mpi ? abi_of_library(mpi->name) : ABI_NONE;
    const struct library *second = find_mpi(own, linked);

    *chosen = wanted == ABI_NONE ? linked : wanted;
    if (mpi && linked != ABI_UNKNOWN && *chosen != linked)
        return weir_fail(err, -EINVAL, "%.200s links %.60s, which is %s; leave out --mpi %s",
                         program->name, mpi->name, abi_names[linked], abi_names[wanted]);
    if (!second)
        check_launcher(program, linked);
    if (wanted != ABI_NONE)
        return 0;
    if (mpi && second)
        return weir_fail(err, UNSERVED, "it links two MPIs, %.60s and %.60s; choose with --mpi",
                         mpi->name, second->name);
    if (mpi && linked == ABI_UNKNOWN)
        return weir_fail(err, UNSERVED, "its MPI, %.60s, is unknown; name its ABI with --mpi",
                         mpi->name);
    if (mpi || own->count == 0 || program_is_wrapper(program))
        return 0;
    if (job_requires_weir() && program_mentions(program, "PMPI_Init"))
        return weir_fail(err, UNSERVED, "its MPI is linked statically; link it dynamically");
    job_warn("%s links no MPI library; Weir will serve it only if it loads one", program->name);
    return 0;
}

/* Has the loader list `program` as it would now start, and preloads what that shows to be needed.
 */
static int rehearse(const struct program *program, struct weir_error *err)
{
    struct listing listing;
    int rc = 0;

    if (listing_read(program->image.loader, program->path, &listing, err) < 0)
        return UNSERVED;
    /* Preloaded libraries come before linked ones, so Weir would get ahead of these. */
    for (size_t i = 0; i < listing.count && rc == 0; i++)
        if (preload_role_of(listing.libraries[i].path) <= PRELOAD_DARSHAN)
            rc = preload_add(listing.libraries[i].path, err);
    listing_clear(&listing);
    return rc;
}

static int preload_posix_wrappers(const char *folder, struct weir_error *err)
{
    char library[PATH_MAX];
    int rc = find_file(folder, "", "posix", library);

    return rc < 0 ? weir_fail_errno(err, rc, library, "read") : preload_add(library, err);
}

static int preload_weir(const struct program *program, const struct listing *own, enum abi wanted,
                        const char *folder, struct weir_error *err)
{
    char library[PATH_MAX];
    struct program stand_in;
    enum abi abi;
    int rc;

    if ((rc = choose_abi(program, own, wanted, &abi, err)) < 0 ||
        (rc = launch_find_library(folder, abi, library, err)) < 0 ||
        /* The program may start others, on an MPI of an unknown name and another ABI. */
        (rc = launch_find_library(folder, wanted, library, err)) < 0 ||
        (rc = preload_add(library, err)) < 0 ||
        (memory_wish_in_environment() && (rc = preload_posix_wrappers(folder, err)) < 0))
        return rc;
    if (own->count > 0)
        return rehearse(program, err);
    /* A script cannot be listed, but any program shows what Weir's library needs. */
    return program_find("/proc/self/exe", &stand_in, NULL) == 0 ? rehearse(&stand_in, err) : 0;
}

int launch_prepare(const struct program *program, enum abi wanted, const char *folder,
                   struct weir_error *err)
{
    struct listing own = { 0 };
    /* An outer `weir run` may have left a library for another MPI, or from another install. */
    int rc = preload_remove_weir(err);

    if (rc == 0)
        rc = check_preloadable(program, err);
    if (rc == 0 && program->image.kind == IMAGE_DYNAMIC)
        rc = list_own_libraries(program, &own, err);
    if (rc == 0)
        rc = preload_weir(program, &own, wanted, folder, err);
    listing_clear(&own);
    if (rc != UNSERVED)
        return rc;
    if (job_requires_weir()) {
        struct weir_error cause = *err;

        return weir_fail(err, rc, "Weir is required, but cannot serve %.120s: %s", program->name,
                         cause.text);
    }
    job_warn("running %s without Weir: %s", program->name, err->text);
    return preload_remove_weir(err);
}
