#include "mpiio/types/contents.h"

#include <stdlib.h>

#include "mpiio/quirks.h"

static void get_envelope(MPI_Datatype type, struct contents *c)
{
    *c = (struct contents){ 0 };
    if (quirks()->type_get_envelope_c) {
        quirks()->type_get_envelope_c(type, &c->int_count, &c->address_count, &c->large_count,
                                      &c->type_count, &c->combiner);
        return;
    }
    int ints, addresses, types;

    MPI_Type_get_envelope(type, &ints, &addresses, &types, &c->combiner);
    c->int_count = ints;
    c->address_count = addresses;
    c->type_count = types;
}

bool type_is_predefined(MPI_Datatype type)
{
    struct contents c;

    get_envelope(type, &c);
    return c.combiner == MPI_COMBINER_NAMED || c.combiner == MPI_COMBINER_F90_REAL ||
           c.combiner == MPI_COMBINER_F90_COMPLEX || c.combiner == MPI_COMBINER_F90_INTEGER;
}

bool contents_get(MPI_Datatype type, struct contents *c)
{
    get_envelope(type, c);
    if (c->combiner == MPI_COMBINER_NAMED)
        return true;
    c->ints = reallocarray(NULL, c->int_count + 1, sizeof(*c->ints));
    c->addresses = reallocarray(NULL, c->address_count + 1, sizeof(*c->addresses));
    c->larges = reallocarray(NULL, c->large_count + 1, sizeof(*c->larges));
    c->types = reallocarray(NULL, c->type_count + 1, sizeof(*c->types));
    if (!c->ints || !c->addresses || !c->larges || !c->types) {
        c->type_count = 0;
        return false;
    }
    /* No more room than is needed: MPICH 5's standard ABI converts handles that it never set. */
    if (quirks()->type_get_contents_c)
        quirks()->type_get_contents_c(type, c->int_count, c->address_count, c->large_count,
                                      c->type_count, c->ints, c->addresses, c->larges, c->types);
    else
        MPI_Type_get_contents(type, (int)c->int_count, (int)c->address_count, (int)c->type_count,
                              c->ints, c->addresses, c->types);
    return true;
}

void contents_release(struct contents *c)
{
    for (MPI_Count i = 0; i < c->type_count; i++)
        if (!type_is_predefined(c->types[i]))
            MPI_Type_free(&c->types[i]);
    free(c->ints);
    free(c->addresses);
    free(c->larges);
    free(c->types);
}
