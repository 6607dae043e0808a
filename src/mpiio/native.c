#include "mpiio/native.h"

#include <stdatomic.h>
#include <stddef.h>

#include "mpiio/quirks.h"

static native_finder *_Atomic finder;
static atomic_bool asked;

void native_attach(native_finder *find, bool memory_was_asked_for)
{
#ifdef MPI_ABI_VERSION
    int major, minor;

    /* Drafts of this ABI have its library's name but other constants. They lack this function, so
     * on them we do not load. */
    PMPI_Abi_get_version(&major, &minor);
#endif
    asked = memory_was_asked_for;
    finder = find;
}

bool native_memory_was_asked_for(void)
{
    return asked;
}

void *native_function(enum symbol symbol)
{
    return finder(quirks_native_symbol(symbol));
}

bool native_has_world(void)
{
    int initialized, finalized;

    MPI_Initialized(&initialized);
    MPI_Finalized(&finalized);
    return initialized && !finalized;
}

static int run_cleanup(MPI_Comm comm, int key, void *cleanup, void *unused)
{
    (void)comm, (void)key, (void)unused;
    ((void (*)(void))cleanup)();
    return MPI_SUCCESS;
}

void native_at_finalize(void (*cleanup)(void))
{
    int key;

    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, run_cleanup, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, (void *)cleanup);
    MPI_Comm_free_keyval(&key);
}
