/* Starting MPI (MPI 4.0, 11.2). If memory files were asked for, the nodes get ready here to serve
 * each other. Otherwise the program's call is passed on as it is. */
#include "mpiio/entry/entry.h"
#include "mpiio/runtime.h"

/* Programs compare the level that they get with the one they asked for, so ours stays hidden. */
static int highest_shown = MPI_THREAD_MULTIPLE;

int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    if (!runtime_is_wanted())
        return NATIVE(Init_thread)(argc, argv, required, provided);
    int wanted = runtime_will_serve() ? MPI_THREAD_MULTIPLE : required;

    runtime_prepare();
    int rc = NATIVE(Init_thread)(argc, argv, wanted, provided);

    if (rc != MPI_SUCCESS)
        return rc;
    runtime_start(*provided);
    if (wanted != required)
        highest_shown = required;
    *provided = *provided < highest_shown ? *provided : highest_shown;
    return rc;
}

/* The MPI's own MPI_Init takes a level from its environment variables. */
int PMPI_Init(int *argc, char ***argv)
{
    int level = MPI_THREAD_SINGLE;

    if (!runtime_is_wanted())
        return NATIVE(Init)(argc, argv);
    if (runtime_will_serve())
        return PMPI_Init_thread(argc, argv, level, &level);
    runtime_prepare();
    int rc = NATIVE(Init)(argc, argv);

    if (rc == MPI_SUCCESS && (rc = NATIVE(Query_thread)(&level)) == MPI_SUCCESS)
        runtime_start(level);
    return rc;
}

int PMPI_Query_thread(int *provided)
{
    int rc = NATIVE(Query_thread)(provided);

    if (rc == MPI_SUCCESS && *provided > highest_shown)
        *provided = highest_shown;
    return rc;
}
