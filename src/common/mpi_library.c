#include "common/mpi_library.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <stdbool.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/launcher.h"
#include "common/memory.h"

/* The shortest name is the soname. Frees `folder`. */
static char *find_in(char *folder, enum abi abi)
{
    DIR *entries = opendir(folder);
    char *found = NULL;

    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        if (strncmp(entry->d_name, "libmpi", strlen("libmpi")) != 0 ||
            abi_of_library(entry->d_name) != abi ||
            (found && strlen(found) <= strlen(folder) + 1 + strlen(entry->d_name)))
            continue;
        free(found);
        found = weir_print("%s/%s", folder, entry->d_name);
    }
    if (entries)
        closedir(entries);
    free(folder);
    return found;
}

static char *find_under(const char *prefix, enum abi abi)
{
    static const char *const folders[] = { "lib", "lib64", "lib/release" };
    struct utsname system;
    char *found = NULL;

    for (int i = 0; i < WEIR_COUNT_OF(folders) && !found; i++)
        found = find_in(weir_print("%s/%s", prefix, folders[i]), abi);
    if (!found && uname(&system) == 0)
        found = find_in(weir_print("%s/lib/%s-linux-gnu", prefix, system.machine), abi);
    return found;
}

char *mpi_library_beside(const char *program, enum abi abi)
{
    char *real = realpath(program, NULL);
    char *found = real ? find_under(dirname(dirname(real)), abi) : NULL;

    free(real);
    return found;
}

static char *find_for_each_folder(const char *variable, bool holds_programs, enum abi abi)
{
    const char *list = getenv(variable);
    char *folders = weir_copy(list ? list : ""), *found = NULL;

    for (char *rest = folders; rest && !found;) {
        const char *folder = strsep(&rest, ":");
        char *launcher = weir_print("%s/mpiexec", folder);

        if (folder[0] == '/')
            found = holds_programs ? mpi_library_beside(launcher, abi)
                                   : find_in(weir_copy(folder), abi);
        free(launcher);
    }
    free(folders);
    return found;
}

char *mpi_library_in_search_path(enum abi abi)
{
    return find_for_each_folder("LD_LIBRARY_PATH", false, abi);
}

char *mpi_library_of_system(enum abi abi)
{
    return find_under("/usr", abi);
}

static char *beside_own_launcher(enum abi abi)
{
    /* srun lies beside the system's MPI, which need not be the user's. */
    if (weir_launcher_abi() != abi)
        return NULL;
    char *launcher = weir_print("/proc/%d/exe", weir_launcher_process());
    char *found = mpi_library_beside(launcher, abi);

    free(launcher);
    return found;
}

static char *beside_an_mpiexec(enum abi abi)
{
    return find_for_each_folder("PATH", true, abi);
}

/* Open MPI's own plugins need its symbols to be global, as do ours. */
static int load(const char *library, const char *plugin_path, const char *symbol, void **function,
                struct weir_error *err)
{
    void *plugin = dlopen(library, RTLD_NOW | RTLD_GLOBAL) ? dlopen(plugin_path, RTLD_NOW) : NULL;

    if (!plugin || !(*function = dlsym(plugin, symbol)))
        return weir_fail(err, -ENOENT, "Weir cannot use the MPI that launched it: %s", dlerror());
    return 0;
}

int mpi_library_load_plugin(const char *folder, const char *stem, const char *symbol,
                            void **function, struct weir_error *err)
{
    static char *(*const searches[])(enum abi) = { beside_own_launcher, mpi_library_in_search_path,
                                                   beside_an_mpiexec, mpi_library_of_system };
    enum abi known = weir_launcher_abi();

    *function = NULL;
    if (known == ABI_NONE && weir_launcher_counts_several("PMI_SIZE"))
        known = ABI_MPICH;
    if (known == ABI_NONE && !weir_launcher_counts_several("SLURM_STEP_NUM_TASKS"))
        return 0;
    for (int i = 0; i < WEIR_COUNT_OF(searches); i++)
        for (enum abi abi = ABI_MPICH; abi <= ABI_OPENMPI; abi++) {
            char *library = known == ABI_NONE || abi == known ? searches[i](abi) : NULL;

            if (!library)
                continue;
            char *plugin = weir_print("%s/libweir-%s-%s.so", folder, stem, abi_names[abi]);
            int rc = load(library, plugin, symbol, function, err);

            free(plugin);
            free(library);
            return rc;
        }
    return weir_fail(err, -ENOENT,
                     "the library of the MPI that launched Weir is not found; add its folder to "
                     "LD_LIBRARY_PATH");
}

int mpi_library_fail_alone(struct weir_error *err)
{
    return weir_fail(err, -EINVAL,
                     "the launcher's processes cannot reach each other; put the folder of its "
                     "MPI's library first in LD_LIBRARY_PATH");
}
