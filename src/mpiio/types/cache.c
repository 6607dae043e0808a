/* Keeps a datatype's native shape as an attribute of the type. */
#include <pthread.h>
#include <stdlib.h>

#include "mpiio/error.h"
#include "mpiio/types/compile.h"
#include "mpiio/types/contents.h"

/* Predefined types last as long as the process, and so do their shapes. */
struct predefined {
    MPI_Datatype type;
    struct shape shape;
    const struct predefined *next;
};

static const struct predefined *_Atomic predefined;
static pthread_mutex_t compiling = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int shape_key = MPI_KEYVAL_INVALID;
static int holders;

static int on_type_free(MPI_Datatype type, int key, void *shape, void *unused)
{
    (void)type, (void)key, (void)unused;
    weir_layout_destroy(((struct shape *)shape)->layout);
    free(shape);
    return MPI_SUCCESS;
}

void type_cache_hold(void)
{
    int key;

    pthread_mutex_lock(&compiling);
    holders++;
    if (shape_key == MPI_KEYVAL_INVALID) {
        MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, on_type_free, &key, NULL);
        shape_key = key;
    }
    pthread_mutex_unlock(&compiling);
}

void type_cache_release(bool keeps)
{
    pthread_mutex_lock(&compiling);
    if (--holders == 0 && !keeps) {
        int key = shape_key;

        MPI_Type_free_keyval(&key);
        shape_key = MPI_KEYVAL_INVALID;
    }
    pthread_mutex_unlock(&compiling);
}

static const struct shape *look_up(MPI_Datatype type)
{
    const struct shape *shape;
    int found;

    for (const struct predefined *known = predefined; known; known = known->next)
        if (known->type == type)
            return &known->shape;
    MPI_Type_get_attr(type, shape_key, &shape, &found);
    return found ? shape : NULL;
}

static const struct shape *remember(MPI_Datatype type, const struct shape *shape)
{
    if (type_is_predefined(type)) {
        struct predefined *known = malloc(sizeof(*known));

        if (!known)
            return NULL;
        *known = (struct predefined){ type, *shape, predefined };
        predefined = known;
        return &known->shape;
    }
    struct shape *copy = malloc(sizeof(*copy));

    if (copy) {
        *copy = *shape;
        MPI_Type_set_attr(type, shape_key, copy);
    }
    return copy;
}

int type_shape(MPI_Datatype type, const struct shape **shape, struct weir_error *err)
{
    struct shape compiled;
    int rc = MPI_SUCCESS;

    if (type == MPI_DATATYPE_NULL)
        return weir_fail(err, MPI_ERR_TYPE, "the datatype is MPI_DATATYPE_NULL");
    if ((*shape = look_up(type)))
        return MPI_SUCCESS;
    pthread_mutex_lock(&compiling);
    if (!(*shape = look_up(type)) && !(rc = type_compile(type, NULL, &compiled, err)) &&
        !(*shape = remember(type, &compiled))) {
        weir_layout_destroy(compiled.layout);
        rc = error_no_memory(err);
    }
    pthread_mutex_unlock(&compiling);
    return rc;
}
