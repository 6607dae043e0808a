#include "mpiio/native.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stddef.h>

static struct native functions;

static void resolve(void)
{
#define SYMBOL(name) functions.name = dlsym(RTLD_NEXT, "PMPI_" #name);
#include "mpiio/symbols.def"
#undef SYMBOL
}

const struct native *native(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, resolve);
    return &functions;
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
