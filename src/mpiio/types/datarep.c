#include "mpiio/types/datarep.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/text.h"
#include "common/units.h"
#include "mpiio/error.h"
#include "mpiio/native.h"
#include "mpiio/types/element.h"

#define LARGEST_ELEMENT_BYTES (64 * KIB)

static const char *const BUILT_IN[] = { "native", "internal", "external32", NULL };
static const struct datarep external32 = { .name = "external32" };
static const struct datarep *_Atomic registered;

static bool look_up(const char *name, const struct datarep **found)
{
    for (*found = registered; *found; *found = (*found)->next)
        if (strcmp((*found)->name, name) == 0)
            return true;
    /* ROMIO takes these in upper case too. */
    if (strcasecmp(name, external32.name) == 0)
        *found = &external32;
    return *found || strcasecmp(name, "native") == 0 || strcasecmp(name, "internal") == 0;
}

int datarep_find(const char *name, const struct datarep **datarep, struct weir_error *err)
{
    if (name && look_up(name, datarep))
        return MPI_SUCCESS;
    name = name ? name : "";
    return weir_fail(err, MPI_ERR_UNSUPPORTED_DATAREP,
                     "no data representation is called '%.60s'; the nearest is '%s'", name,
                     weir_text_nearest(name, BUILT_IN));
}

bool datarep_comes_from_fortran(void)
{
    void *callers[6]; /* past the loader, and any profiler */
    Dl_info library;

    /* MPICH's libraries; Open MPI's binding wraps the procedures itself. */
    for (int i = backtrace(callers, sizeof(callers) / sizeof(*callers)); i-- > 0;)
        if (dladdr(callers[i], &library) && (strstr(library.dli_fname, "/libmpifort") ||
                                             strstr(library.dli_fname, "/libmpichfort")))
            return true;
    return false;
}

int datarep_register(const char *name, const struct datarep *datarep, struct weir_error *err)
{
    static pthread_mutex_t registering = PTHREAD_MUTEX_INITIALIZER;
    const struct datarep *existing;
    struct datarep *copy;
    int rc = MPI_SUCCESS;

    if (!name || !*name || strlen(name) >= MPI_MAX_DATAREP_STRING || !datarep->extent)
        return weir_fail(err, MPI_ERR_ARG,
                         "a data representation needs an extent function and a name of 1 to %d "
                         "characters",
                         MPI_MAX_DATAREP_STRING - 1);
    pthread_mutex_lock(&registering);
    if (look_up(name, &existing)) {
        rc = weir_fail(err, MPI_ERR_DUP_DATAREP, "the data representation '%s' exists", name);
    } else if ((copy = malloc(sizeof(*copy)))) {
        *copy = *datarep;
        strcpy(copy->name, name);
        copy->next = registered;
        registered = copy;
    } else {
        rc = error_no_memory(err);
    }
    pthread_mutex_unlock(&registering);
    return rc;
}

static int call_extent(const struct datarep *datarep, MPI_Datatype type, MPI_Aint *size)
{
    typedef void procedure(MPI_Fint *, MPI_Aint *, void *, MPI_Fint *);
    MPI_Fint rc = MPI_SUCCESS;

    if (!datarep->by_reference)
        return datarep->extent(type, size, datarep->state);
    ((procedure *)(void (*)(void))datarep->extent)(&(MPI_Fint){ MPI_Type_c2f(type) }, size,
                                                   datarep->state, &rc);
    return rc;
}

int datarep_size(const struct datarep *datarep, int element, int64_t *size_bytes,
                 struct weir_error *err)
{
    MPI_Aint size = element_at(element)->external32_bytes;

    if (datarep->extent && (call_extent(datarep, element_at(element)->type, &size) || size <= 0 ||
                            size > LARGEST_ELEMENT_BYTES))
        return weir_fail(err, MPI_ERR_CONVERSION,
                         "the extent function of '%s' gave no size from 1 B to 64 KiB",
                         datarep->name);
    *size_bytes = size;
    return MPI_SUCCESS;
}

int datarep_call(const struct datarep *datarep, enum direction direction, void *buffer,
                 MPI_Datatype type, int64_t first, int64_t items, char *file_bytes,
                 struct weir_error *err)
{
    typedef int large_function(void *, MPI_Datatype, MPI_Count, void *, MPI_Offset, void *);
    typedef void procedure(void *, MPI_Fint *, void *, void *, MPI_Offset *, void *, MPI_Fint *);
    void (*convert)(void) = datarep->convert[direction];
    void *count =
        datarep->large_counts ? (void *)&(MPI_Count){ items } : &(MPI_Fint){ (MPI_Fint)items };
    MPI_Fint rc = MPI_SUCCESS;

    if (datarep->by_reference)
        ((procedure *)convert)(buffer, &(MPI_Fint){ MPI_Type_c2f(type) }, count, file_bytes,
                               &(MPI_Offset){ first }, datarep->state, &rc);
    else if (datarep->large_counts)
        rc = ((large_function *)convert)(buffer, type, items, file_bytes, first, datarep->state);
    else
        rc = ((MPI_Datarep_conversion_function *)convert)(buffer, type, (int)items, file_bytes,
                                                          first, datarep->state);
    if (rc != MPI_SUCCESS)
        return weir_fail(err, MPI_ERR_CONVERSION, "the %s conversion of '%s' returned %d",
                         direction_name(direction), datarep->name, rc);
    return MPI_SUCCESS;
}
