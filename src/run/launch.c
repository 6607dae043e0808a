/* The loader is asked twice. Without LD_PRELOAD, its listing shows the program's own MPI. With
 * Weir's library in place it is a rehearsal, which shows what else must be preloaded, and turns
 * a library that cannot load into a warning instead of a dead job.
 */
#include "run/launch.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/launcher.h"
#include "common/same.h"
#include "run/job.h"
#include "run/listing.h"
#include "run/preload.h"

/* Weir cannot serve this program, which can run all the same. */
#define UNSERVED (-ENOTSUP)

int launch_find_library(const char *folder, enum abi abi, char path[PATH_MAX],
                        struct weir_error *err)
{
    const char *name = abi == ABI_NONE ? "late" : abi_names[abi];

    if (snprintf(path, PATH_MAX, "%s/libweir-%s.so", folder, name) >= PATH_MAX)
        return weir_fail_errno(err, -ENAMETOOLONG, folder, "read");
    if (access(path, R_OK) == 0)
        return 0;
    if (errno != ENOENT || abi == ABI_NONE)
        return weir_fail_errno(err, -errno, path, "read");
    return weir_fail(err, UNSERVED,
                     "Weir was not built for %s; build it with MPICC set to that MPI's mpicc",
                     name);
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
    const char *launcher = weir_launcher_abi();

    if (launcher && linked != ABI_NONE && linked != ABI_UNKNOWN &&
        strcmp(launcher, abi_names[linked]) != 0)
        job_warn("%s is built for %s, but this mpiexec is %s's; each process may run as a job of "
                 "its own",
                 program->name, abi_names[linked], launcher);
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
        return weir_fail(err, UNSERVED,
                         "its MPI, %.60s, is unknown; if it has the ABI of MPICH or of Open MPI, "
                         "say which with --mpi",
                         mpi->name);
    if (!mpi && own->count > 0 && !program_is_wrapper(program))
        job_warn("%s links no MPI library; Weir will serve it only if it loads one", program->name);
    return 0;
}

/* The loader would blame the program. */
static int explain_rehearsal(const struct library *own_mpi, struct weir_error *err)
{
    char lacking[LISTING_NAME_BYTES];

    if (!own_mpi || !listing_lacks(err, lacking) || abi_of_library(lacking) == ABI_NONE)
        return UNSERVED;
    return weir_fail(err, UNSERVED,
                     "it links %.60s, but Weir was built with %.60s, which is not found; build "
                     "Weir with MPICC set to the program's mpicc",
                     own_mpi->name, lacking);
}

/* Has the loader list `program` as it would now start, and preloads what that shows to be needed.
 * `own_mpi` may be NULL. */
static int rehearse(const struct program *program, const struct library *own_mpi,
                    struct weir_error *err)
{
    struct listing listing;
    int rc = 0;

    if (listing_read(program->image.loader, program->path, &listing, err) < 0)
        return explain_rehearsal(own_mpi, err);
    /* Preloaded libraries come before linked ones, so Weir would get ahead of these. */
    for (size_t i = 0; i < listing.count && rc == 0; i++)
        if (preload_role_of(listing.libraries[i].path) <= PRELOAD_DARSHAN)
            rc = preload_add(listing.libraries[i].path, err);

    /* The MPI that Weir was built with must not displace the program's. */
    const struct library *mpi = find_mpi(&listing, ABI_NONE);
    if (rc == 0 && own_mpi && mpi && !weir_same_file(mpi->path, own_mpi->path))
        rc = preload_add(own_mpi->path, err);
    listing_clear(&listing);
    return rc;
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
        (rc = preload_add(library, err)) < 0)
        return rc;
    if (own->count > 0)
        return rehearse(program, find_mpi(own, ABI_NONE), err);
    /* A script cannot be listed, but any program shows what Weir's library needs. */
    return program_find("/proc/self/exe", &stand_in, NULL) == 0 ? rehearse(&stand_in, NULL, err)
                                                                : 0;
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
    job_warn("running %s without Weir: %s", program->name, err->text);
    return preload_remove_weir(err);
}
