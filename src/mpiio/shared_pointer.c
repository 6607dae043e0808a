#include "mpiio/shared_pointer.h"

#include "mpiio/error.h"

void shared_pointer_reset(struct shared_pointer *pointer, int64_t value)
{
    pointer->epoch++;
    pointer->at_epoch_start = value;
    pointer->moved = false;
}

int shared_pointer_advance(struct shared_pointer *pointer, int64_t distance, int64_t *before,
                           struct weir_error *err)
{
    struct pointer_file_record *record = &pointer->pointer_file->record;
    int rc = pointer_file_lock(pointer->pointer_file, err);

    if (rc != MPI_SUCCESS)
        return rc;
    *before = record->epoch == pointer->epoch ? record->value : pointer->at_epoch_start;
    if (distance > 0) {
        *record = (struct pointer_file_record){ pointer->epoch, *before + distance };
        pointer->moved = true;
    }
    return pointer_file_unlock(pointer->pointer_file, distance > 0, err);
}

int shared_pointer_settle(struct shared_pointer *pointer, const struct team *team, int class,
                          int64_t *value, struct weir_error *err)
{
    int64_t moved = pointer->moved;

    *value = pointer->at_epoch_start;
    if ((class = team_agree(team, class, &moved, 1, err)) != MPI_SUCCESS || !moved)
        return class;
    if (team->rank == 0)
        class = shared_pointer_advance(pointer, 0, value, err);
    /* Without seeks the pointer only grows, so the greatest value is the one that was read. */
    return team_agree(team, class, value, 1, err);
}

int shared_pointer_advance_ordered(struct shared_pointer *pointer, const struct team *team,
                                   int class, int64_t distance, int64_t *before,
                                   struct weir_error *err)
{
    int64_t start, total = distance;

    if ((class = shared_pointer_settle(pointer, team, class, &start, err)) != MPI_SUCCESS)
        return class;
    *before = start + team_sum_before(team, distance);
    team_reduce(team, &total, 1, MPI_INT64_T, MPI_SUM);
    shared_pointer_reset(pointer, start + total);
    return MPI_SUCCESS;
}
