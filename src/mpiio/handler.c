#include "mpiio/handler.h"

#include <stdatomic.h>
#include <stddef.h>

#include "mpiio/handle.h"

enum {
    RELAYS = 4
};

static MPI_File_errhandler_function *_Atomic relayed[RELAYS];

static __thread struct call {
    MPI_File stand_in; /* for MPI_FILE_NULL */
    int code;
} * under_way;

static void relay(int index, MPI_File *handle, int *code)
{
    struct call *call = under_way;
    MPI_File none = MPI_FILE_NULL;

    under_way = NULL;
    relayed[index](call && call->stand_in != MPI_FILE_NULL ? &none : handle, code, NULL);
    if (call)
        call->code = *code;
}

/* A handler has no context argument, so each function needs a relay of its own. */
#define RELAY(index)                                                                               \
    static void relay_##index(MPI_File *handle, int *code, ...)                                    \
    {                                                                                              \
        relay(index, handle, code);                                                                \
    }
RELAY(0)
RELAY(1)
RELAY(2)
RELAY(3)

MPI_File_errhandler_function *handler_relay_for(MPI_File_errhandler_function *function)
{
    MPI_File_errhandler_function *const relays[RELAYS] = { relay_0, relay_1, relay_2, relay_3 };

    for (int i = 0; function && i < RELAYS; i++) {
        MPI_File_errhandler_function *owner = NULL;

        if (atomic_compare_exchange_strong(&relayed[i], &owner, function) || owner == function)
            return relays[i];
    }
    return function;
}

int handler_call(MPI_File handle, int code)
{
    struct call call = { MPI_FILE_NULL, code };

#ifdef OPEN_MPI
    /* Open MPI will not call the handler of MPI_FILE_NULL, but a spare handle inherits it. */
    if (handle == MPI_FILE_NULL && (handle = call.stand_in = handle_take(NULL)) == MPI_FILE_NULL)
        return code;
#endif
    under_way = &call;
    MPI_File_call_errhandler(handle, code);
    under_way = NULL;
    handle_return(call.stand_in);
    return call.code;
}
