/* What this library does around the calls that the loader watches. */
#include <stdlib.h>

#include "access/buffer/buffer.h"
#include "common/own_calls.h"
#include "mpiio/collective/meeting.h"
#include "mpiio/entry/completion.h"
#include "mpiio/native.h"
#include "mpiio/order.h"

static intptr_t meet_and_call(const struct watched_call *call, const intptr_t *arguments)
{
    MEETING((MPI_Comm)arguments[call->comm_argument]);

    order_release();
    return call_make(call, arguments);
}

static intptr_t around(const struct watched_call *call, intptr_t *arguments)
{
    if (own_calls_depth > 0)
        return call_make(call, arguments);
    if (call->kind >= CALL_ACQUIRES)
        return completion_call(call, arguments);
    if (call->kind == CALL_MEETS)
        return meet_and_call(call, arguments);
    if (call->kind == CALL_EXITS) {
        if (!buffers_end() && (int)arguments[0] == EXIT_SUCCESS)
            arguments[0] = EXIT_FAILURE;
    } else if (call->kind == CALL_POSIX) {
        buffers_flush_elsewhere();
    } else {
        order_release();
    }
    return call_make(call, arguments);
}

static void after(const struct watched_call *call)
{
    if (own_calls_depth > 0)
        return;
    epoch_end(call->ends);
    /* Another thread may have begun to hold writes for the file that this call has opened. */
    if (call->kind == CALL_POSIX && order_watch->busy)
        buffers_flush_elsewhere();
}

void weir_attach(native_finder *find, bool memory_was_asked_for, struct call_watch *watch)
{
    watch->around = around;
    watch->after = after;
    order_watch = watch;
    buffers_start(watch);
    native_attach(find, memory_was_asked_for);
}
