#include "mpiio/types/array.h"

#include "common/units.h"

/* The dimension that varies `step` places slower than the fastest. */
static int64_t dimension(int64_t order, int64_t dimensions, int64_t step)
{
    return order == MPI_ORDER_FORTRAN ? step : dimensions - 1 - step;
}

void array_wrap_subarray(const struct contents *contents, struct shape *shape)
{
    int64_t n = contents_number(contents, 0), order = contents_number(contents, 1 + 3 * n);

    for (int64_t step = 0; step < n; step++) {
        int64_t at = 1 + dimension(order, n, step);
        int64_t whole = contents_number(contents, at), part = contents_number(contents, at + n);
        int64_t start = contents_number(contents, at + 2 * n);

        shape->layout = layout_shift(times(start, shape->extent),
                                     layout_loop(part, shape->extent, shape->layout));
        shape->extent = times(shape->extent, whole);
    }
    shape->lower_bound = 0;
}

struct distribution {
    int64_t whole, block, processes, coordinate;
};

/* Blocks are dealt round-robin, and the last may be cut short. */
static struct weir_layout *deal(const struct distribution *d, const struct shape *element)
{
    int64_t first = times(d->coordinate, d->block), period = times(d->processes, d->block);
    int64_t rest = max64(d->whole - first, 0), extent = element->extent;
    int64_t whole_blocks = rest < d->block ? 0 : (rest - d->block) / period + 1;
    int64_t tail = max64(rest - times(whole_blocks, period), 0);
    struct layout_list list = { 0 };

    if (whole_blocks > 0)
        layout_list_add(&list, times(first, extent),
                        layout_loop(whole_blocks, times(period, extent),
                                    layout_loop(d->block, extent, layout_retain(element->layout))));
    if (tail > 0)
        layout_list_add(&list, times(d->whole - tail, extent),
                        layout_loop(tail, extent, layout_retain(element->layout)));
    weir_layout_destroy(element->layout);
    return layout_list_finish(&list);
}

static struct distribution distribution_of(const struct contents *contents, int64_t n,
                                           int64_t index)
{
    int64_t kind = contents_number(contents, 3 + n + index);
    struct distribution d = {
        .whole = contents_number(contents, 3 + index),
        .block = contents_number(contents, 3 + 2 * n + index),
        .processes = contents_number(contents, 3 + 3 * n + index),
        .coordinate = contents_number(contents, 1),
    };

    /* The grid of processes is in row-major order, whatever the array's. */
    for (int64_t faster = index + 1; faster < n; faster++)
        d.coordinate /= contents_number(contents, 3 + 3 * n + faster);
    d.coordinate %= d.processes;
    if (kind == MPI_DISTRIBUTE_NONE || d.block == MPI_DISTRIBUTE_DFLT_DARG)
        d.block = kind == MPI_DISTRIBUTE_CYCLIC ? 1 : divide_up(d.whole, d.processes);
    d.block = max64(d.block, 1);
    return d;
}

void array_wrap_darray(const struct contents *contents, struct shape *shape)
{
    int64_t n = contents_number(contents, 2), order = contents_number(contents, 3 + 4 * n);

    for (int64_t step = 0; step < n && shape->layout; step++) {
        struct distribution d = distribution_of(contents, n, dimension(order, n, step));

        shape->layout = deal(&d, shape);
        shape->extent = times(shape->extent, d.whole);
    }
    shape->lower_bound = 0;
}
