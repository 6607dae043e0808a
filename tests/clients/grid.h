/* A square grid of ints that the ranks write by columns and read by rows. */
#ifndef WEIR_TESTS_CLIENTS_GRID_H
#define WEIR_TESTS_CLIENTS_GRID_H

#include <stdbool.h>

#include <mpi.h>

enum {
    GRID_SIDE = 240
};

struct slab {
    MPI_Offset start[2];
    MPI_Offset count[2];
    int values[GRID_SIDE * GRID_SIDE];
};

/* Each `variant` has values of its own. */
void slab_fill_columns(struct slab *slab, int variant);
void slab_clear_rows(struct slab *slab);
/* Prints the first wrong value. */
bool slab_check(const struct slab *slab, int variant, const char *name);

#endif
