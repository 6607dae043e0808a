#include "mpiio/handler.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>

#include "mem/base/list.h"
#include "mpiio/handle.h"
#include "mpiio/native.h"
#include "mpiio/quirks.h"

enum {
    RELAYS = 64 /* mpi4py has 32 functions */
};

static MPI_File_errhandler_function *_Atomic relayed[RELAYS];
static atomic_bool in_fortran[RELAYS];

/* The MPI gives the handle of a freed handler to the next, so this stays short. */
static pthread_mutex_t made_mutex = PTHREAD_MUTEX_INITIALIZER;
static LIST(struct made {
    MPI_Errhandler handler;
    MPI_File_errhandler_function *function;
}) made;

/* Not on the stack, since a handler may leave by longjmp or an exception. */
static __thread struct call {
    bool pending;
    MPI_File handle;
    int code;
} under_way;

static void relay(int index, MPI_File *handle, int *code)
{
    struct call call = under_way;
    int number;

    under_way.pending = false;
    if (!call.pending) {
        relayed[index](handle, code, NULL);
        return;
    }
    if (in_fortran[index] && !handle_to_number(call.handle, &number))
        number = ((int (*)(MPI_File))native_function(SYMBOL_File_toint))(call.handle);
    relayed[index](in_fortran[index] ? (MPI_File *)&number : &call.handle, &call.code, NULL);
    under_way.code = call.code;
}

/* A handler has no context argument, so each function needs a relay of its own. */
/* clang-format off */
#define EIGHT(DO, high) DO(high, 0) DO(high, 1) DO(high, 2) DO(high, 3) \
                        DO(high, 4) DO(high, 5) DO(high, 6) DO(high, 7)
#define EACH_RELAY(DO) EIGHT(DO, 0) EIGHT(DO, 1) EIGHT(DO, 2) EIGHT(DO, 3) \
                       EIGHT(DO, 4) EIGHT(DO, 5) EIGHT(DO, 6) EIGHT(DO, 7)
/* clang-format on */
#define DEFINE_RELAY(high, low)                                                                    \
    static void relay_##high##low(MPI_File *handle, int *code, ...)                                \
    {                                                                                              \
        relay(8 * (high) + (low), handle, code);                                                   \
    }
#define NAME_RELAY(high, low) relay_##high##low,

EACH_RELAY(DEFINE_RELAY)

static MPI_File_errhandler_function *const relays[RELAYS] = { EACH_RELAY(NAME_RELAY) };

static struct made *find_made(MPI_Errhandler handler)
{
    WEIR_EACH (each, &made)
        if (each->handler == handler)
            return each;
    return NULL;
}

void handler_note_made(MPI_File_errhandler_function *function, MPI_Errhandler handler)
{
    pthread_mutex_lock(&made_mutex);
    struct made *known = find_made(handler);

    if (known)
        known->function = function;
    else
        list_add(&made, { handler, function });
    pthread_mutex_unlock(&made_mutex);
}

MPI_File_errhandler_function *handler_relay_for(MPI_File_errhandler_function *function,
                                                bool fortran)
{
    for (int i = 0; function && i < RELAYS; i++) {
        MPI_File_errhandler_function *owner = NULL;

        /* MPICH's Fortran binding comes here again, by way of its C function. */
        if (function == relays[i])
            break;
        if (atomic_compare_exchange_strong(&relayed[i], &owner, function) || owner == function) {
            in_fortran[i] = fortran;
            return relays[i];
        }
    }
    return function;
}

/* A copy borrows MPI_FILE_NULL for a moment. Recursive, since its handler may run meanwhile. */
static pthread_mutex_t borrowing = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

int handler_get_default(MPI_Errhandler *handler)
{
    pthread_mutex_lock(&borrowing);
    int rc = NATIVE(File_get_errhandler)(MPI_FILE_NULL, handler);

    pthread_mutex_unlock(&borrowing);
    return rc;
}

int handler_set_default(MPI_Errhandler handler)
{
    pthread_mutex_lock(&borrowing);
    int rc = NATIVE(File_set_errhandler)(MPI_FILE_NULL, handler);

    pthread_mutex_unlock(&borrowing);
    return rc;
}

int handler_copy(MPI_Errhandler handler, MPI_Errhandler *copy)
{
    MPI_Errhandler before;
    int rc = MPI_SUCCESS;

    pthread_mutex_lock(&borrowing);
    handler_get_default(&before);
    if (before == handler) {
        *copy = before;
    } else {
        if ((rc = handler_set_default(handler)) == MPI_SUCCESS) {
            handler_get_default(copy);
            handler_set_default(before);
        }
        MPI_Errhandler_free(&before);
    }
    pthread_mutex_unlock(&borrowing);
    return rc;
}

/* Under no handler of the program's: a failure would call it, and MPICH's files inherit one without
 * counting the reference. */
static bool open_stand_in(MPI_Comm self, MPI_File *stand_in)
{
    MPI_Errhandler before;

    pthread_mutex_lock(&borrowing);
    handler_get_default(&before);
    handler_set_default(MPI_ERRORS_RETURN);
    int rc = NATIVE(File_open)(self, "/dev/null", MPI_MODE_RDONLY, MPI_INFO_NULL, stand_in);

    handler_set_default(before);
    pthread_mutex_unlock(&borrowing);
    MPI_Errhandler_free(&before);
    return rc == MPI_SUCCESS;
}

/* A handler that the program has not made is MPI_ERRORS_ARE_FATAL or MPI_ERRORS_ABORT. */
static void call_without_the_mpi(const struct handler_target *target, int code)
{
    pthread_mutex_lock(&made_mutex);
    const struct made *known = find_made(target->handler);
    MPI_File_errhandler_function *function = known ? known->function : NULL;

    pthread_mutex_unlock(&made_mutex);
    if (function)
        function(&(MPI_File){ target->handle }, &code);
    else if (target->self != MPI_COMM_NULL)
        MPI_Abort(target->self, code);
    else
        exit(EXIT_FAILURE);
}

static void call_on_stand_in(const struct handler_target *target, int code)
{
    MPI_File stand_in;

    if (!open_stand_in(target->self, &stand_in)) {
        call_without_the_mpi(target, code);
        return;
    }
    NATIVE(File_set_errhandler)(stand_in, target->handler);
    handle_set_alias(stand_in, target->handle);
    NATIVE(File_call_errhandler)(stand_in, code);
    handle_set_alias(MPI_FILE_NULL, MPI_FILE_NULL);
    NATIVE(File_set_errhandler)(stand_in, MPI_ERRORS_RETURN);
    NATIVE(File_close)(&stand_in);
}

int handler_call(const struct handler_target *target, int code)
{
    if (target->handler == MPI_ERRORS_RETURN)
        return code;
    under_way = (struct call){ true, target->handle, code };
    if (target->handle == MPI_FILE_NULL && QUIRK_CALLS_HANDLER_OF_NULL)
        NATIVE(File_call_errhandler)(MPI_FILE_NULL, code);
    else if (target->self != MPI_COMM_NULL)
        call_on_stand_in(target, code);
    else
        call_without_the_mpi(target, code);
    under_way.pending = false;
    return under_way.code;
}
