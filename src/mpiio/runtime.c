#include "mpiio/runtime.h"

#include <stdio.h>
#include <unistd.h>

#include "common/fail.h"
#include "common/hash.h"
#include "common/launcher.h"
#include "mem/client/drain.h"
#include "mem/mpi/world.h"
#include "mem/site.h"
#include "mpiio/hints.h"
#include "mpiio/interlock.h"
#include "mpiio/native.h"
#include "mpiio/quirks.h"
#include "mpiio/team.h"

static struct cluster cluster;
static bool started;
static pid_t lone_process; /* if it has started on its own */

bool runtime_is_disabled(void)
{
    return strcmp(hints_of_process()->disable, "*") == 0;
}

bool runtime_is_wanted(void)
{
    return native_memory_was_asked_for() && hints_of_process()->mem_transport != TRANSPORT_NONE;
}

/* Open MPI's pt2pt makes no windows under MPI_THREAD_MULTIPLE, and the program may need some. */
static bool threads_would_harm(void)
{
    const char *components = getenv("OMPI_MCA_osc");

    return components && components[0] != '^' && strstr(components, "pt2pt") &&
           hints_of_process()->mem_transport != TRANSPORT_MESSAGES;
}

bool runtime_will_serve(void)
{
    return !runtime_is_disabled() && !threads_would_harm() &&
           world_may_span_nodes(hints_of_process());
}

/* Also where Weir is disabled, since all ranks must choose alike. */
void runtime_prepare(void)
{
    if (world_may_span_nodes(hints_of_process()))
        quirks_prefer_thread_safe_io();
}

static void conclude(bool sound)
{
    site_detach(&cluster);
    if (!sound)
        interlock_fail_at_exit();
}

static void stop(void)
{
    conclude(world_stop(&cluster));
}

/* The first hook is the last to run, after those with which libraries close their files. */
void runtime_start(int provided)
{
    team_await_all(MPI_COMM_WORLD, "MPI_Init", "ask for memory files under Weir");
    world_start(hints_of_process(), provided == MPI_THREAD_MULTIPLE, interlock_sees_posix_calls(),
                &cluster);
    interlock_start(&cluster);
    started = true;
    native_at_finalize(stop);
}

bool runtime_spans_nodes(void)
{
    return cluster.fabric;
}

void runtime_end(void)
{
    if (lone_process != getpid())
        return;
    lone_process = 0;
    conclude(mem_finish(&cluster));
}

/* For MPI sessions. It comes after the program's own exit handlers, which may close files. */
__attribute__((destructor)) static void end_at_exit(void)
{
    if (lone_process && !native_has_world())
        runtime_end();
}

static bool is_on_one_node(void)
{
    struct settings own = *hints_of_process();
    int size = INT_MAX;

    if (native_has_world())
        MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (own.ranks_per_node >= size)
        own.ranks_per_node = 0;
    return size == 1 || !world_may_span_nodes(&own);
}

static const char *why_apart(void)
{
    if (hints_of_process()->mem_transport == TRANSPORT_NONE)
        return "WEIR_MEM_TRANSPORT is none";
    if (native_memory_was_asked_for())
        return "Weir did not see an MPI_Init; use 'weir run'";
    return "the job did not ask for them at its start; give 'weir run' the flag --mem GLOB";
}

/* The ranks of one node need no message to know that they are one job. */
static void start_alone(void)
{
    uint64_t job = weir_launcher_key();

    site_alone(hints_of_process(), job ? job | 1 : weir_random(), &cluster);
    lone_process = getpid();
    if (!is_on_one_node())
        weir_error_format(&cluster.refusal, "several nodes cannot share memory files, as %s",
                          why_apart());
    else if (drain_start(&cluster))
        interlock_start(&cluster);
}

struct cluster *runtime_cluster(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    if (!started)
        pthread_once(&once, start_alone);
    return &cluster;
}
