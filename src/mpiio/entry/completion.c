/* Only the program's own threads may tell the MPI that a request is complete. So each test first
 * does that, and a wait becomes a loop of tests for as long as any file call is under way.
 *
 * The MPI would raise the failure of a generalized request on a communicator, and so abort. It is
 * told of none, and the test returns the failure through the file's own handler instead. */
#include "mpiio/entry/completion.h"

#include <sched.h>

#include "mpiio/entry/entry.h"

/* The arguments of the four kinds, as MPI_Testsome has them. */
struct test {
    enum call_kind kind; /* from CALL_TEST to CALL_TESTSOME */
    int count;
    MPI_Request *requests;
    int *done, *indices;
    MPI_Status *statuses;
};

/* A wait has no flag, and so gets the one that is given. */
static struct test arguments_of(enum call_kind kind, const intptr_t *a, int *flag)
{
    int count = (int)a[0];
    void *second = (void *)a[1], *third = (void *)a[2], *fourth = (void *)a[3];

    switch (kind) {
    case CALL_TEST:
        return (struct test){ CALL_TEST, 1, (void *)a[0], second, NULL, third };
    case CALL_WAIT:
        return (struct test){ CALL_TEST, 1, (void *)a[0], flag, NULL, second };
    case CALL_TESTALL:
        return (struct test){ CALL_TESTALL, count, second, third, NULL, fourth };
    case CALL_WAITALL:
        return (struct test){ CALL_TESTALL, count, second, flag, NULL, third };
    case CALL_TESTANY:
        return (struct test){ CALL_TESTANY, count, second, fourth, third, (void *)a[4] };
    case CALL_WAITANY:
        return (struct test){ CALL_TESTANY, count, second, flag, third, fourth };
    default:
        return (struct test){ CALL_TESTSOME, count, second, third, fourth, (void *)a[4] };
    }
}

/* These calls are watched too. */
static int test_once(const struct test *t)
{
    if (t->kind == CALL_TEST)
        return PMPI_Test(t->requests, t->done, t->statuses);
    if (t->kind == CALL_TESTALL)
        return PMPI_Testall(t->count, t->requests, t->done, t->statuses);
    if (t->kind == CALL_TESTANY)
        return PMPI_Testany(t->count, t->requests, t->indices, t->done, t->statuses);
    return PMPI_Testsome(t->count, t->requests, t->done, t->indices, t->statuses);
}

static int raise_failure(const struct test *t, const struct task_failure *failure)
{
    struct mpi_file *file;
    bool several = t->kind == CALL_TESTALL || t->kind == CALL_TESTSOME;
    int filled = t->kind == CALL_TESTSOME ? *t->done : t->count;

    for (int i = 0; several && t->statuses != MPI_STATUSES_IGNORE && i < filled; i++)
        t->statuses[i].MPI_ERROR = status_take_failure(&t->statuses[i]);
    int class = handle_find(failure->handle, &file) && file
                    ? entry_result(file, failure->class, &failure->err)
                    : error_raise(NULL, NULL, failure->class, &failure->err);

    return several && class != MPI_SUCCESS ? MPI_ERR_IN_STATUS : class;
}

static intptr_t make_call(const struct watched_call *call, const intptr_t *arguments,
                          const struct test *t)
{
    struct task_failure failure;

    background_take_failure(&failure);
    int rc = (int)call_make(call, arguments);

    /* MPICH's MPI_Testall asks for a status even if it completes nothing. */
    bool failed = background_take_failure(&failure) && rc == MPI_SUCCESS && *t->done;

    return failed ? raise_failure(t, &failure) : rc;
}

intptr_t completion_call(const struct watched_call *call, const intptr_t *arguments)
{
    enum call_kind kind = call->class.kind;
    bool waits =
        kind == CALL_WAIT || kind == CALL_WAITALL || kind == CALL_WAITANY || kind == CALL_WAITSOME;
    bool unfinished = background_tell_mpi();
    int flag;

    if (kind == CALL_ACQUIRES)
        return call_make(call, arguments);
    struct test t = arguments_of(kind, arguments, &flag);

    for (; waits && unfinished; unfinished = background_tell_mpi()) {
        int rc = test_once(&t);

        if (rc != MPI_SUCCESS || *t.done != 0)
            return rc;
        /* A rank that is bound to one core shares it with the thread. */
        if ((kind != CALL_WAIT && kind != CALL_WAITALL) || !background_nap_for(t.requests, t.count))
            sched_yield();
    }
    flag = true;
    return make_call(call, arguments, &t);
}
