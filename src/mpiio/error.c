#include "mpiio/error.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>

#include "mpiio/handler.h"
#include "mpiio/native.h"

static __thread struct {
    int class;
    struct weir_error sentence;
} last;

int error_class(int code)
{
    switch (-code) {
    case 0:
        return MPI_SUCCESS;
    case ENOENT:
        return MPI_ERR_NO_SUCH_FILE;
    case EEXIST:
        return MPI_ERR_FILE_EXISTS;
    case EACCES:
    case EPERM:
        return MPI_ERR_ACCESS;
    case EROFS:
        return MPI_ERR_READ_ONLY;
    case ENOSPC:
        return MPI_ERR_NO_SPACE;
    case EDQUOT:
        return MPI_ERR_QUOTA;
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case ENOTDIR:
        return MPI_ERR_BAD_FILE;
    case EBUSY:
    case ETXTBSY:
        return MPI_ERR_FILE_IN_USE;
    case EOPNOTSUPP:
        return MPI_ERR_UNSUPPORTED_OPERATION;
    case ENOMEM:
        return MPI_ERR_NO_MEM;
    default:
        return MPI_ERR_IO;
    }
}

int error_number(int class)
{
    for (int number = 0; class != MPI_ERR_IO && number <= EDQUOT; number++)
        if (error_class(-number) == class)
            return -number;
    return -EIO;
}

static bool ends_the_job(MPI_Errhandler handler)
{
#ifdef MPI_ERRORS_ABORT
    if (handler == MPI_ERRORS_ABORT)
        return true;
#endif
    return handler == MPI_ERRORS_ARE_FATAL;
}

static int call(const struct handler_target *target, int class)
{
    /* The native MPI-IO's own last words give only the class. */
    if (ends_the_job(target->handler))
        weir_warn("%s", last.sentence.text);
    return handler_call(target, class);
}

int error_raise(const struct handler_target *target, const char *name, int class,
                const struct weir_error *err)
{
    if (class == MPI_SUCCESS)
        return class;
    last.class = class;
    if (!name || strstr(err->text, ": cannot "))
        last.sentence = *err;
    else
        weir_error_format(&last.sentence, "%.200s: %s", name, err->text);
    if (target)
        return call(target, class);
    struct handler_target none = { .handle = MPI_FILE_NULL,
                                   .self = native_has_world() ? MPI_COMM_SELF : MPI_COMM_NULL };

    handler_get_default(&none.handler);
    class = call(&none, class);
    MPI_Errhandler_free(&none.handler);
    return class;
}

const char *error_last_sentence(int class)
{
    return class != MPI_SUCCESS && class == last.class ? last.sentence.text : NULL;
}
