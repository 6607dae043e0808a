/* Starting MPI (MPI 4.0, 11.2), where the nodes get ready to serve each other's memory files. */
#include "mpiio/entry/entry.h"
#include "mpiio/runtime.h"

/* Programs compare the level that they get with the one they asked for, so ours stays hidden. */
static int highest_shown = MPI_THREAD_MULTIPLE;

int PMPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    int wanted = runtime_thread_level(required);
    int rc = native()->Init_thread(argc, argv, wanted, provided);

    if (rc != MPI_SUCCESS)
        return rc;
    runtime_start(*provided);
    if (wanted != required)
        highest_shown = required;
    *provided = *provided < highest_shown ? *provided : highest_shown;
    return rc;
}
EXPORT(Init_thread);

/* The MPI's own MPI_Init takes a level from its environment variables. */
int PMPI_Init(int *argc, char ***argv)
{
    int level = MPI_THREAD_SINGLE;
    int rc = runtime_thread_level(level) == level
                 ? native()->Init(argc, argv)
                 : native()->Init_thread(argc, argv, MPI_THREAD_MULTIPLE, &level);

    if (rc == MPI_SUCCESS && (rc = native()->Query_thread(&level)) == MPI_SUCCESS)
        runtime_start(level);
    return rc;
}
EXPORT(Init);

int PMPI_Query_thread(int *provided)
{
    int rc = native()->Query_thread(provided);

    if (rc == MPI_SUCCESS && *provided > highest_shown)
        *provided = highest_shown;
    return rc;
}
EXPORT(Query_thread);
