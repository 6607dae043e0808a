#include "grid.h"

#include <stdio.h>
#include <string.h>

static void take_share(struct slab *slab, int dimension)
{
    int rank;
    int ranks;

    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    memset(slab, 0, sizeof(*slab));
    slab->count[!dimension] = GRID_SIDE;
    slab->start[dimension] = GRID_SIDE * rank / ranks;
    slab->count[dimension] = GRID_SIDE * (rank + 1) / ranks - slab->start[dimension];
}

static int value_at(const struct slab *slab, int variant, int index)
{
    MPI_Offset row = slab->start[0] + index / slab->count[1];
    MPI_Offset column = slab->start[1] + index % slab->count[1];

    return (int)((row * GRID_SIDE + column) * 10 + variant + 1);
}

void slab_fill_columns(struct slab *slab, int variant)
{
    take_share(slab, 1);
    for (int i = 0; i < slab->count[0] * slab->count[1]; i++)
        slab->values[i] = value_at(slab, variant, i);
}

void slab_clear_rows(struct slab *slab)
{
    take_share(slab, 0);
}

bool slab_check(const struct slab *slab, int variant, const char *name)
{
    for (int i = 0; i < slab->count[0] * slab->count[1]; i++)
        if (slab->values[i] != value_at(slab, variant, i)) {
            printf("%s: found %d, not %d\n", name, slab->values[i], value_at(slab, variant, i));
            return false;
        }
    return true;
}
