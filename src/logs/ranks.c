#include "logs/ranks.h"

#include "common/mpi_library.h"

static void add_up_alone(int64_t *values, int count)
{
    (void)values, (void)count;
}

static void finish_alone(void)
{
}

const struct ranks ranks_alone = { 0, 1, 1, add_up_alone, finish_alone };

int ranks_join(const char *folder, struct ranks *ranks, struct weir_error *err)
{
    __typeof__(weir_ranks_start) *start;
    int rc = mpi_library_load_plugin(folder, "ranks", "weir_ranks_start", (void **)&start, err);

    *ranks = ranks_alone;
    if (rc < 0 || !start)
        return rc;
    start(ranks);
    return ranks->size == 1 ? mpi_library_fail_alone(err) : 0;
}
