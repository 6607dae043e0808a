#include "mpiio/runtime.h"

#include <stdio.h>

#include "common/fail.h"
#include "mem/mpi/world.h"
#include "mem/site.h"
#include "mpiio/native.h"

static struct settings settings;
static struct cluster cluster;
static bool started;

static void load_settings(void)
{
    settings_load(&settings, NULL);
}

static const struct settings *process_settings(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, load_settings);
    return &settings;
}

/* Open MPI's pt2pt makes no windows under MPI_THREAD_MULTIPLE, and the program may need some. */
static bool threads_would_harm(void)
{
    const char *components = getenv("OMPI_MCA_osc");

    return components && components[0] != '^' && strstr(components, "pt2pt") &&
           process_settings()->mem_transport != TRANSPORT_MESSAGES;
}

int runtime_thread_level(int required)
{
    const struct settings *own = process_settings();
    bool unwanted = own->mem_transport == TRANSPORT_NONE || strcmp(own->disable, "*") == 0;

    return unwanted || threads_would_harm() || !world_may_span_nodes(own) ? required
                                                                          : MPI_THREAD_MULTIPLE;
}

/* glibc lets a handler call exit again: the other handlers still run, and the last status counts.
 */
static void fail_at_exit(int status, void *unused)
{
    (void)unused;
    if (status == EXIT_SUCCESS)
        exit(EXIT_FAILURE);
}

static void stop(void)
{
    bool sound = started ? world_stop(&cluster) : mem_finish(&cluster);

    site_detach(&cluster);
    if (!sound)
        on_exit(fail_at_exit, NULL);
}

/* The first hook is the last to run, after those with which libraries close their files. */
void runtime_start(int provided)
{
    if (process_settings()->mem_transport == TRANSPORT_NONE)
        return;
    world_start(&settings, provided == MPI_THREAD_MULTIPLE, &cluster);
    started = true;
    native_at_finalize(stop);
}

bool runtime_spans_nodes(void)
{
    return cluster.fabric;
}

static void start_alone(void)
{
    int size;

    MPI_Comm_size(MPI_COMM_WORLD, &size);
    site_alone(process_settings(), cluster_random(), &cluster);
    native_at_finalize(stop);
    if (size > 1)
        weir_error_format(&cluster.refusal, "the ranks cannot share memory files, as %s",
                          settings.mem_transport == TRANSPORT_NONE
                              ? "WEIR_MEM_TRANSPORT is none"
                              : "Weir did not see the program's MPI_Init; use 'weir run'");
}

struct cluster *runtime_cluster(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (!started)
        pthread_once(&once, start_alone);
    return &cluster;
}
