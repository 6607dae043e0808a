#include "doctor/mpi.h"

#include <stdio.h>

#include "common/mpi_library.h"
#include "common/same.h"
#include "doctor/install.h"
#include "run/image.h"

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

/* The standard ABI has no launcher of its own, but comes with one of the others. */
static void find_launchers(struct launcher launchers[ABI_UNKNOWN])
{
    static const char *const names[] = { "mpiexec", "mpiexec.mpich", "mpiexec.openmpi" };

    for (int i = 0; i < WEIR_COUNT_OF(names); i++) {
        char path[PATH_MAX];
        char *banner = install_ask_version(names[i], path);
        enum abi own = banner ? abi_of_banner(banner) : ABI_UNKNOWN;
        char *standard = own == ABI_UNKNOWN ? NULL : mpi_library_beside(path, ABI_STANDARD);

        for (enum abi abi = 0; abi < ABI_UNKNOWN; abi++)
            if ((abi == own || (abi == ABI_STANDARD && standard)) && !launchers[abi].path[0]) {
                strcpy(launchers[abi].path, path);
                launchers[abi].version = install_version_in(banner);
            }
        free(standard);
        free(banner);
    }
}

/* The dynamic loader binds every symbol, as `ldd -r` has it do, and runs nothing. */
static void check_binds(const char *prefix, const char *relative, const char *library,
                        struct finding *finding)
{
    char *path = weir_print("%s/%s", prefix, relative);
    char *preload = weir_print("LD_PRELOAD=%s", library);
    struct capture capture;
    struct image self;

    image_read("/proc/self/exe", &self);
    capture_run((char *[]){ "/usr/bin/env", "LD_TRACE_LOADED_OBJECTS=1", "LD_BIND_NOW=1",
                            "LD_WARN=1", preload, self.loader, path, NULL },
                INSTALL_PATIENCE_MS, &capture);
    const char *missing = capture.text ? strstr(capture.text, "undefined symbol: ") : NULL;

    if (missing) {
        finding_say(finding, STATE_ABSENT, "Weir's library does not load on it: %.*s",
                    (int)strcspn(missing, "\t\n"), missing);
        finding_advise(finding, "build Weir with MPICC set to its mpicc");
    }
    free(capture.text);
    free(preload);
    free(path);
}

/* The one that a program would get. The caller frees it. */
static char *find_library(enum abi abi, const char *launcher, struct finding *finding)
{
    char *searched = mpi_library_in_search_path(abi);
    char *own = launcher[0] ? mpi_library_beside(launcher, abi) : NULL;
    char *library = searched ? searched : own;

    if (!library && !launcher[0])
        library = mpi_library_of_system(abi);
    if (!library) {
        finding_say(finding, STATE_ABSENT, "no library of such an MPI is found");
        finding_advise(finding, "to use this MPI, load its module or install it");
        return NULL;
    }
    finding_say(finding, STATE_OK, "%s", library);
    if (searched && launcher[0] && (!own || !weir_same_file(searched, own))) {
        finding_say(finding, STATE_LIMITED, "LD_LIBRARY_PATH leads there, but mpiexec came with %s",
                    own ? own : "no such library");
        finding_advise(finding, "take PATH and LD_LIBRARY_PATH from one MPI's module");
    }
    if (own != library)
        free(own);
    return library;
}

static void examine_library(const char *prefix, enum abi abi, const char *launcher,
                            struct finding *finding)
{
    char relative[64], *library = NULL;

    snprintf(relative, sizeof(relative), "lib/weir/libweir-io-%s.so", abi_names[abi]);
    bool built = install_has(prefix, relative);
    if (!built) {
        finding_say(finding, STATE_ABSENT, "this install was not built for it");
        finding_advise(finding, "to use this MPI, build Weir with MPICC set to its mpicc");
    } else if (install_check_loads(prefix, relative, finding) &&
               (library = find_library(abi, launcher, finding))) {
        check_binds(prefix, relative, library, finding);
    }
    finding_note_flag(finding, "built", built);
    finding_note_text(finding, "library", library);
    free(library);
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
