#include "mpiio/quirks.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static struct quirks found;

static void find(void)
{
    found.type_get_envelope_c = dlsym(RTLD_DEFAULT, "PMPI_Type_get_envelope_c");
    found.type_get_contents_c = dlsym(RTLD_DEFAULT, "PMPI_Type_get_contents_c");
}

const struct quirks *quirks(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, find);
    return &found;
}

static bool ask_about_gpus(void)
{
    static const char *const queries[] = { "MPIX_Query_cuda_support", "MPIX_Query_hip_support",
                                           "MPIX_Query_rocm_support", "MPIX_Query_ze_support" };
    const char *cray = getenv("MPICH_GPU_SUPPORT_ENABLED"), *intel = getenv("I_MPI_OFFLOAD");

    for (size_t i = 0; i < sizeof(queries) / sizeof(queries[0]); i++) {
        int (*query)(void) = dlsym(RTLD_DEFAULT, queries[i]);

        if (query && query())
            return true;
    }
    return (cray && strcmp(cray, "0") != 0) || (intel && strcmp(intel, "0") != 0);
}

bool quirks_gpu_aware(void)
{
    static _Atomic int answer = -1;

    if (answer < 0)
        answer = ask_about_gpus();
    return answer;
}

static bool uses_open_mpis_romio;

/* From release 5 on, OMPIO's progress function walks requests that another thread is building. */
void quirks_prefer_thread_safe_io(void)
{
    char version[MPI_MAX_LIBRARY_VERSION_STRING];
    int length;

    MPI_Get_library_version(version, &length);
    uses_open_mpis_romio = fnmatch("Open MPI v[5-9].*", version, 0) == 0;
    if (uses_open_mpis_romio)
        setenv("OMPI_MCA_io_ompio_priority", "1", false);
}

/* Open MPI's ROMIO crashes in nonblocking collective calls. OMPIO makes them independent too. */
enum symbol quirks_native_symbol(enum symbol symbol)
{
#define ALONE(name, c) [SYMBOL_File_##name##_all##c] = SYMBOL_File_##name##c
    static const enum symbol alone[SYMBOL_COUNT] = {
        ALONE(iread, ),   ALONE(iread_at, ),   ALONE(iwrite, ),   ALONE(iwrite_at, ),
        ALONE(iread, _c), ALONE(iread_at, _c), ALONE(iwrite, _c), ALONE(iwrite_at, _c),
    };

    return uses_open_mpis_romio && alone[symbol] ? alone[symbol] : symbol;
}

/* ROMIO asks DAOS's library about a path by this function, and so links it. */
bool quirks_has_daos(void)
{
    return dlsym(RTLD_DEFAULT, "duns_resolve_path") != NULL;
}
