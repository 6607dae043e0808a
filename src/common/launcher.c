#include "common/launcher.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>

#include "common/fail.h"
#include "common/memory.h"

static bool is_above_one(const char *variable)
{
    const char *size = getenv(variable);

    return size && strtol(size, NULL, 10) > 1;
}

static void *open_plugin(const char *folder, const char *stem, const char *abi)
{
    char *path = weir_print("%s/libweir-%s-%s.so", folder, stem, abi);
    /* Open MPI's own plugins need its symbols to be global. */
    void *plugin = dlopen(path, RTLD_NOW | RTLD_GLOBAL);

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
        return weir_fail(err, -ENOENT, "Weir was not built for the MPI that launched it: %s",
                         dlerror());
    return 0;
}

int weir_launcher_fail_alone(struct weir_error *err)
{
    return weir_fail(err, -EINVAL,
                     "the launcher's processes cannot reach each other; use the mpiexec of the MPI "
                     "that Weir was built with");
}
