/* Linked into a copy of the loader, which then does not see the kind of call that TEST_BLIND_TO
 * names by one of its functions. */
#include <stdlib.h>
#include <string.h>

#include "run/call_kinds.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
struct call_class __real_call_class_in_mpi(const char *name);

struct call_class __wrap_call_class_in_mpi(const char *name)
{
    struct call_class class = __real_call_class_in_mpi(name);
    const char *example = getenv("TEST_BLIND_TO");

    /* Weir would notice if it did not see MPI_Send, and hold nothing. */
    if (example && !strstr(name, "MPI_Send") &&
        class.kind == __real_call_class_in_mpi(example).kind)
        class.kind = CALL_LOCAL;
    return class;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
