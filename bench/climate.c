/* A file is a run of fields, each one level of one variable, and all cut alike. The lengths of
 * pieces and holes are log-normal, fitted to the views that E3SM-IO sets on 4 ranks with its
 * 16-rank maps (https://github.com/Parallel-NetCDF/E3SM-IO). Those views have:
 *
 *   case  options      span     pieces     mean piece  holes
 *   F     -f 0 -e 4    129 MiB  1,778,413  76 B        none
 *   G     -e 8         63 MiB   2,689      24 KiB      none
 *   I     -f 0 -r 1    175 MiB  909,681    145 B       284,493, which take 28% of the span
 *
 * Every rank draws the same pieces and keeps its own. */
#include "climate.h"

#include <math.h>
#include <stdlib.h>

#include "program.h"

struct lengths {
    double median_cells, sigma;
};

struct traits {
    int cell_bytes, field_cells;
    struct lengths piece, hole;
    double holes_per_piece;
};

static const struct traits traits_of[] = {
    /* The atmosphere's columns. */
    [SHAPE_E3SM_F] = { .cell_bytes = 32, .field_cells = 866, .piece = { 2.1, 0.5 } },
    /* The ocean keeps all levels of a cell together. */
    [SHAPE_E3SM_G] = { .cell_bytes = 6400, .field_cells = 879, .piece = { 2.0, 1.14 } },
    /* The land model skips the sea in a grid of 96 by 144. */
    [SHAPE_E3SM_I] = { .cell_bytes = 8,
                       .field_cells = 96 * 144,
                       .piece = { 8.0, 1.18 },
                       .hole = { 11.0, 1.35 },
                       .holes_per_piece = 0.31 },
};

struct pieces {
    int count;
    MPI_Aint *starts;
    int *lengths;
};

static struct pieces pieces_allocate(int64_t capacity)
{
    return (struct pieces){ .starts = program_allocate(capacity * (int64_t)sizeof(MPI_Aint)),
                            .lengths = program_allocate(capacity * (int64_t)sizeof(int)) };
}

static void pieces_add(struct pieces *pieces, int64_t start_bytes, int length_bytes)
{
    pieces->starts[pieces->count] = start_bytes;
    pieces->lengths[pieces->count++] = length_bytes;
}

static void pieces_free(struct pieces *pieces)
{
    free(pieces->starts);
    free(pieces->lengths);
}

/* By the Box-Muller transform. */
static int draw_cells(struct lengths lengths, int most_cells, unsigned short *seed)
{
    double radius = sqrt(-2 * log(1 - erand48(seed)));
    double normal = radius * cos(2 * M_PI * erand48(seed));
    int64_t cells = llround(lengths.median_cells * exp(lengths.sigma * normal));

    return (int)min64(max64(cells, 1), most_cells);
}

/* Never the neighbour's owner. The better of two draws keeps the ranks' shares even. */
static int draw_owner(int neighbour, const int *cells_of, int ranks, unsigned short *seed)
{
    int first = (neighbour + 1 + (int)(erand48(seed) * (ranks - 1))) % ranks;
    int second = (neighbour + 1 + (int)(erand48(seed) * (ranks - 1))) % ranks;

    return cells_of[first] <= cells_of[second] ? first : second;
}

/* Ends with a piece, so that the writes give the file its whole size. */
static struct pieces cut_field(const struct traits *traits, int rank, int ranks)
{
    struct pieces field = pieces_allocate(traits->field_cells);
    int *cells_of = program_allocate(ranks * (int64_t)sizeof(int));
    unsigned short seed[3] = { 1, 2, 3 };

    for (int cell = 0, owner = 0, length; cell < traits->field_cells; cell += length) {
        if (erand48(seed) < traits->holes_per_piece)
            cell += draw_cells(traits->hole, traits->field_cells - cell - 1, seed);
        length = draw_cells(traits->piece, traits->field_cells - cell, seed);
        owner = draw_owner(owner, cells_of, ranks, seed);
        cells_of[owner] += length;
        if (owner == rank)
            pieces_add(&field, (int64_t)cell * traits->cell_bytes, length * traits->cell_bytes);
    }
    free(cells_of);
    return field;
}

struct shape climate_describe(const struct shape_request *request, int rank, int ranks)
{
    const struct traits *traits = &traits_of[request->kind];
    int64_t field_bytes = (int64_t)traits->field_cells * traits->cell_bytes;
    int64_t fields = request->file_bytes / field_bytes;
    struct pieces field = cut_field(traits, rank, ranks);
    struct pieces all = pieces_allocate(fields * field.count);
    struct shape shape = { .file_bytes = fields * field_bytes,
                           .in_file.count = 1,
                           .holes = traits->holes_per_piece > 0 ? HOLES_UNWRITTEN : HOLES_NONE };

    for (int64_t start = 0; start < shape.file_bytes; start += field_bytes)
        for (int i = 0; i < field.count; i++)
            pieces_add(&all, start + field.starts[i], field.lengths[i]);
    if (all.count == 0)
        program_stop(PROGRAM_MISUSED, "this shape needs a larger file or fewer ranks");
    MPI_Type_create_hindexed(all.count, all.lengths, all.starts, MPI_BYTE, &shape.in_file.type);
    MPI_Type_commit(&shape.in_file.type);
    pieces_free(&field);
    pieces_free(&all);
    return shape;
}
