/* MPI_Pack takes only whole items, and one item may be larger than any staging buffer. So the part
 * that is wanted is described anew, as a datatype of bytes. */
#include "mpiio/types/device.h"

#include "mpiio/error.h"

enum {
    RUNS_AT_A_TIME = 512
};

struct description {
    MPI_Comm comm;
    char *packed;
    enum pack_way way;
    int64_t base; /* a real address: a GPU-aware MPI tells the kind of memory from it */
    int count, size;
    int lengths[RUNS_AT_A_TIME];
    MPI_Aint displacements[RUNS_AT_A_TIME];
    MPI_Datatype types[RUNS_AT_A_TIME];
};

static int flush(struct description *d)
{
    MPI_Datatype type;
    int position = 0, rc;

    if (d->count == 0)
        return MPI_SUCCESS;
    MPI_Type_create_struct(d->count, d->lengths, d->displacements, d->types, &type);
    MPI_Type_commit(&type);
    if (d->way == PACK)
        rc = MPI_Pack((void *)d->base, 1, type, d->packed, d->size, &position, d->comm);
    else
        rc = MPI_Unpack(d->packed, d->size, &position, (void *)d->base, 1, type, d->comm);
    MPI_Type_free(&type);
    for (int i = 0; i < d->count; i++)
        if (d->types[i] != MPI_BYTE)
            MPI_Type_free(&d->types[i]);
    d->packed += d->size;
    d->count = d->size = 0;
    return rc;
}

static int describe(void *context, const struct run *run)
{
    struct description *d = context;
    int i = d->count++;

    if (i == 0)
        d->base = run->offset;
    d->displacements[i] = run->offset - d->base;
    d->lengths[i] = run->count == 1 ? (int)run->size : 1;
    d->types[i] = MPI_BYTE;
    if (run->count > 1)
        MPI_Type_create_hvector((int)run->count, (int)run->size, run->stride, MPI_BYTE,
                                &d->types[i]);
    d->size += (int)(run->count * run->size);
    return d->count == RUNS_AT_A_TIME ? flush(d) : MPI_SUCCESS;
}

int device_pack(MPI_Comm comm, const struct selection *memory, char *packed, enum pack_way way,
                struct weir_error *err)
{
    struct description description = { .comm = comm, .packed = packed, .way = way };

    if (selection_walk(memory, describe, &description) != MPI_SUCCESS ||
        flush(&description) != MPI_SUCCESS)
        return weir_fail(err, MPI_ERR_BUFFER, "the MPI could not %s the buffer",
                         way == PACK ? "pack" : "unpack");
    return MPI_SUCCESS;
}
