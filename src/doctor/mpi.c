#include "doctor/mpi.h"

#include <stdio.h>

#include "common/abi.h"
#include "doctor/install.h"

struct launcher {
    char path[PATH_MAX]; /* empty: none was found */
    char *version;
};

static enum abi abi_of_banner(const char *banner)
{
    if (strstr(banner, "Open MPI") || strstr(banner, "OpenRTE"))
        return ABI_OPENMPI;
    return strstr(banner, "HYDRA") || strstr(banner, "Intel(R) MPI") ? ABI_MPICH : ABI_UNKNOWN;
}

static void find_launchers(struct launcher launchers[ABI_UNKNOWN])
{
    static const char *const names[] = { "mpiexec", "mpiexec.mpich", "mpiexec.openmpi" };

    for (int i = 0; i < WEIR_COUNT_OF(names); i++) {
        char path[PATH_MAX];
        char *banner = install_ask_version(names[i], path);
        enum abi abi = banner ? abi_of_banner(banner) : ABI_UNKNOWN;

        if (abi != ABI_UNKNOWN && !launchers[abi].path[0]) {
            strcpy(launchers[abi].path, path);
            launchers[abi].version = install_version_in(banner);
        }
        free(banner);
    }
}

/* Where the loader misses the MPI, a program's run path or weir_launcher_load looks beside its
 * mpiexec. */
static bool check_loads(const char *prefix, const char *relative, const char *launcher,
                        struct finding *finding, struct listing *listing)
{
    const char *search = getenv("LD_LIBRARY_PATH");

    if (!launcher[0])
        return install_check_loads(prefix, relative, finding, listing);
    if (install_check_loads(prefix, relative, NULL, listing))
        return true;
    char *saved = weir_copy(search ? search : "");
    char *widened = weir_print("%.*s../lib%s%s", (int)(basename(launcher) - launcher), launcher,
                               saved[0] ? ":" : "", saved);

    setenv("LD_LIBRARY_PATH", widened, 1);
    bool loads = install_check_loads(prefix, relative, finding, listing);
    setenv("LD_LIBRARY_PATH", saved, 1);
    free(widened);
    free(saved);
    return loads;
}

static void examine_library(const char *prefix, enum abi abi, const char *launcher,
                            struct finding *finding)
{
    struct listing listing = { 0 };
    const char *found = NULL;
    char relative[64];

    snprintf(relative, sizeof(relative), "lib/weir/libweir-%s.so", abi_names[abi]);
    bool built = install_has(prefix, relative);
    if (!built) {
        finding_say(finding, STATE_ABSENT, "this install was not built for it");
        finding_advise(finding, "to use this MPI, build Weir with MPICC set to its mpicc");
    } else if (check_loads(prefix, relative, launcher, finding, &listing)) {
        for (size_t i = 0; i < listing.count && !found; i++)
            if (abi_of_library(listing.libraries[i].name) != ABI_NONE)
                found = listing.libraries[i].path;
        finding_say(finding, STATE_OK, "%s", found ? found : "a library of an unknown name");
    }
    finding_note_flag(finding, "built", built);
    finding_note_text(finding, "library", found);
    listing_clear(&listing);
}

void mpi_examine(const char *prefix, finding_list *findings)
{
    struct launcher launchers[ABI_UNKNOWN] = { 0 };

    find_launchers(launchers);
    for (enum abi abi = 0; abi < ABI_UNKNOWN; abi++) {
        struct finding *finding = findings_add(findings, TOPIC_MPI, abi_names[abi]);
        struct launcher *launcher = &launchers[abi];

        examine_library(prefix, abi, launcher->path, finding);
        if (launcher->path[0])
            finding_say(finding, STATE_OK, "%s is version %s", launcher->path,
                        launcher->version ? launcher->version : "unknown");
        else
            finding_say(finding, STATE_OK, "no mpiexec of it on PATH");
        finding_note_text(finding, "launcher", launcher->path[0] ? launcher->path : NULL);
        finding_note_text(finding, "version", launcher->version);
        free(launcher->version);
    }
}
