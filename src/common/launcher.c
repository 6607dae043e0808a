#include "common/launcher.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/memory.h"

static bool is_above_one(const char *variable)
{
    const char *size = getenv(variable);

    return size && strtol(size, NULL, 10) > 1;
}

/* Slurm sets PMI_SIZE too, but not Hydra's count for the node. */
const char *weir_launcher_abi(void)
{
    if (is_above_one("OMPI_COMM_WORLD_SIZE"))
        return "openmpi";
    return is_above_one("PMI_SIZE") && getenv("MPI_LOCALNRANKS") ? "mpich" : NULL;
}

/* Open MPI's own plugins need its symbols to be global. */
static void *open_global(const char *path)
{
    return dlopen(path, RTLD_NOW | RTLD_GLOBAL);
}

/* A package has no run path to its MPI, and an MPI such as conda's sets no LD_LIBRARY_PATH. So this
 * looks beside each mpiexec on PATH for the library that the loader has just missed. */
static void load_missed_library(const char *complaint)
{
    const char *search = getenv("PATH");
    char *folders = weir_copy(search ? search : ""), *rest = folders;
    bool loaded = false;

    while (rest && !loaded && strncmp(complaint, "libmpi", strlen("libmpi")) == 0) {
        const char *folder = strsep(&rest, ":");
        char *launcher = weir_print("%s/mpiexec", folder);
        char *library =
            weir_print("%s/../lib/%.*s", folder, (int)strcspn(complaint, ":"), complaint);

        loaded = folder[0] == '/' && access(launcher, X_OK) == 0 && open_global(library);
        free(library);
        free(launcher);
    }
    free(folders);
}

static void *open_plugin(const char *folder, const char *stem, const char *abi)
{
    char *path = weir_print("%s/libweir-%s-%s.so", folder, stem, abi);
    void *plugin = open_global(path);

    if (!plugin) {
        char *complaint = weir_copy(dlerror());

        load_missed_library(complaint);
        free(complaint);
        plugin = open_global(path);
    }
    free(path);
    return plugin;
}

int weir_launcher_load(const char *folder, const char *stem, const char *symbol, void **function,
                       struct weir_error *err)
{
    bool open_mpi = is_above_one("OMPI_COMM_WORLD_SIZE"), hydra = is_above_one("PMI_SIZE");
    bool slurm = is_above_one("SLURM_STEP_NUM_TASKS");
    void *plugin = NULL;

    *function = NULL;
    if (!open_mpi && !hydra && !slurm)
        return 0;
    if (!open_mpi)
        plugin = open_plugin(folder, stem, "mpich");
    if (open_mpi || (!plugin && !hydra))
        plugin = open_plugin(folder, stem, "openmpi");
    if (!plugin || !(*function = dlsym(plugin, symbol)))
        return weir_fail(err, -ENOENT,
                         "Weir was not built for the MPI that launched it, or LD_LIBRARY_PATH does "
                         "not lead to that MPI: %s",
                         dlerror());
    return 0;
}

int weir_launcher_fail_alone(struct weir_error *err)
{
    return weir_fail(err, -EINVAL,
                     "the launcher's processes cannot reach each other; use the mpiexec of the MPI "
                     "that Weir was built with");
}
