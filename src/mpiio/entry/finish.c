/* Ending MPI (MPI 4.0, 11.2.2 and 11.2.4).
 *
 * Libraries close their files from the attributes of MPI_COMM_SELF, which MPI_Finalize deletes.
 * MPICH stops guarding against threads before it does so, and a file on several nodes needs the
 * service thread to the last. So in such a job we delete those attributes first, in the same order.
 */
#include "access/buffer/buffer.h"
#include "mpiio/entry/entry.h"
#include "mpiio/hints.h"
#include "mpiio/interlock.h"
#include "mpiio/runtime.h"

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST(int) keys;

int PMPI_Comm_set_attr(MPI_Comm comm, int key, void *value)
{
    int rc = NATIVE(Comm_set_attr)(comm, key, value);

    if (rc == MPI_SUCCESS && comm == MPI_COMM_SELF && runtime_spans_nodes()) {
        pthread_mutex_lock(&mutex);
        if (keys.count == 0 || keys.at[keys.count - 1] != key)
            list_add(&keys, key);
        pthread_mutex_unlock(&mutex);
    }
    return rc;
}

/* The program may have deleted the attribute and freed its key. */
static bool is_still_set(int key)
{
    MPI_Errhandler handler;
    void *value;
    int found = false;

    MPI_Comm_get_errhandler(MPI_COMM_SELF, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_get_attr(MPI_COMM_SELF, key, &value, &found);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    MPI_Errhandler_free(&handler);
    return found;
}

int PMPI_Abort(MPI_Comm comm, int code)
{
    buffers_end(true);
    interlock_before_ending();
    return NATIVE(Abort)(comm, code);
}

int PMPI_Finalize(void)
{
    int rank = -1;

    order_release();
    if (native_has_world())
        PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
    while (keys.count > 0) {
        int key = keys.at[--keys.count];

        if (is_still_set(key))
            MPI_Comm_delete_attr(MPI_COMM_SELF, key);
    }
    free(keys.at);
    memset(&keys, 0, sizeof(keys));
    int rc = NATIVE(Finalize)();

    runtime_end();
    if (rank == 0)
        stats_print_misses(hints_of_process());
    return rc;
}
