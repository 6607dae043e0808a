/* What this library does around the calls that the loader watches. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "access/buffer/buffer.h"
#include "common/unwatched.h"
#include "mpiio/collective/meeting.h"
#include "mpiio/entry/completion.h"
#include "mpiio/native.h"
#include "mpiio/order.h"

/* With a count of 0, or between two groups, a rank need not wait for all of its own. */
static MPI_Comm all_waited_for(const struct call_class *class, const intptr_t *arguments)
{
    MPI_Comm comm = (MPI_Comm)arguments[class->comm - 1];
    int is_between_groups = true;

    if (order_watch->busy && comm != MPI_COMM_NULL &&
        (!class->count || (int)arguments[class->count - 1] > 0))
        PMPI_Comm_test_inter(comm, &is_between_groups);
    return is_between_groups ? MPI_COMM_NULL : comm;
}

static intptr_t meet_and_call(const struct watched_call *call, const intptr_t *arguments)
{
    MEETING(all_waited_for(&call->class, arguments));

    order_release();
    return call_make(call, arguments);
}

static void before_posix_call(const struct call_class *class, intptr_t *arguments)
{
    int saved = errno;

    if (class->kind == CALL_NAMES)
        buffers_flush_named(class->folder ? (int)arguments[class->folder - 1] : AT_FDCWD,
                            (const char *)arguments[class->name - 1]);
    else if (class->kind == CALL_EXECS && !buffers_end(false))
        _exit(EXIT_FAILURE);
    else if (class->kind != CALL_EXITS) /* also for the exec of a child of vfork */
        buffers_flush_elsewhere();
    else if (!buffers_end(true) && (int)arguments[0] == EXIT_SUCCESS)
        arguments[0] = EXIT_FAILURE;
    errno = saved;
}

static intptr_t around(const struct watched_call *call, intptr_t *arguments)
{
    enum call_kind kind = call->class.kind;

    /* A signal handler may end or replace the process from within a call of Weir's. */
    if (unwatched_depth > 0 && kind != CALL_EXITS && kind != CALL_EXECS)
        return call_make(call, arguments);
    switch (kind) {
    case CALL_UNKNOWN:
    case CALL_RELEASES:
    case CALL_ORDERS:
        order_release();
        return call_make(call, arguments);
    case CALL_MEETS:
        return meet_and_call(call, arguments);
    case CALL_NAMES:
    case CALL_STARTS:
    case CALL_EXECS:
    case CALL_EXITS:
        before_posix_call(&call->class, arguments);
        return call_make(call, arguments);
    default:
        return completion_call(call, arguments);
    }
}

static void after(const struct watched_call *call)
{
    if (unwatched_depth == 0)
        epoch_end(call->ends);
}

void weir_attach(native_finder *find, bool memory_was_asked_for, struct call_watch *watch)
{
    watch->around = around;
    watch->after = after;
    order_watch = watch;
    buffers_start(watch);
    native_attach(find, memory_was_asked_for);
}
