/* Every function that this MPI exports must have a row in run/call_kinds.c. */
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#include "run/call_kinds.h"
#include "run/redirect.h"

static int counts[CALL_WAITSOME + 1];

static bool is_the_mpi(const struct dl_phdr_info *object)
{
    return redirect_object_holds(object, dlsym(RTLD_NEXT, "PMPI_Initialized"));
}

static void *count(const char *name, void *function)
{
    enum call_kind kind = call_class_in_mpi(name).kind;

    if (kind == CALL_UNKNOWN)
        printf("FAILED: %s is not classified\n", name);
    counts[kind]++;
    return function;
}

static void *leave(void *function)
{
    (void)function;
    return NULL;
}

int main(void)
{
    int initialized;

    MPI_Initialized(&initialized);
    redirect(&(struct redirection){ is_the_mpi, count, leave });
    printf("%d functions order ranks both ways\n", counts[CALL_ORDERS]);
    return counts[CALL_UNKNOWN] == 0 && counts[CALL_ORDERS] > 100 ? EXIT_SUCCESS : EXIT_FAILURE;
}
