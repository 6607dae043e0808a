#include "logs/ranks.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>

#include "common/fail.h"
#include "common/memory.h"

static void add_up_alone(int64_t *values, int count)
{
    (void)values, (void)count;
}

static void finish_alone(void)
{
}

static bool is_above_one(const char *variable)
{
    const char *size = getenv(variable);

    return size && strtol(size, NULL, 10) > 1;
}

static void *open_plugin(const char *folder, const char *abi)
{
    char *path = weir_print("%s/libweir-ranks-%s.so", folder, abi);
    /* Open MPI's own plugins need its symbols to be global. */
    void *plugin = dlopen(path, RTLD_NOW | RTLD_GLOBAL);

    free(path);
    return plugin;
}

int ranks_join(const char *folder, struct ranks *ranks, struct weir_error *err)
{
    bool open_mpi = is_above_one("OMPI_COMM_WORLD_SIZE"), hydra = is_above_one("PMI_SIZE");
    bool slurm = is_above_one("SLURM_STEP_NUM_TASKS");
    void *plugin = NULL;

    *ranks = (struct ranks){ 0, 1, 1, add_up_alone, finish_alone };
    if (!open_mpi && !hydra && !slurm)
        return 0;
    if (!open_mpi)
        plugin = open_plugin(folder, "mpich");
    if (open_mpi || (!plugin && !hydra))
        plugin = open_plugin(folder, "openmpi");
    __typeof__(weir_ranks_start) *start = plugin ? dlsym(plugin, "weir_ranks_start") : NULL;

    if (!start)
        return weir_fail(err, -ENOENT, "Weir was not built for the MPI that launched it: %s",
                         dlerror());
    start(ranks);
    if (ranks->size == 1)
        return weir_fail(err, -EINVAL,
                         "the launcher's processes cannot reach each other; use the "
                         "mpiexec of the MPI that Weir was built with");
    return 0;
}
