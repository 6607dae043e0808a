#include "common/clock.h"
#include "mpiio/collective/collective.h"
#include "mpiio/collective/meeting.h"
#include "mpiio/error.h"
#include "mpiio/order.h"
#include "mpiio/request.h"
#include "mpiio/types/stage.h"

static int begin_atomic(struct mpi_file *file, const struct transfer *transfer,
                        struct weir_error *err)
{
    struct pattern pattern = selection_pattern(&transfer->file);
    bool turns = file->takes_turns;
    int rc = turns ? pointer_file_lock(&file->pointer_file, err) : MPI_SUCCESS;

    if (rc != MPI_SUCCESS)
        return rc;
    rc = error_class(file->store->ops->lock(file->store, transfer->direction, pattern.low,
                                            pattern.high, turns, err));
    if (rc != MPI_SUCCESS && turns)
        pointer_file_unlock(&file->pointer_file, false, NULL);
    return rc;
}

static int end_atomic(struct mpi_file *file, int class, struct weir_error *err)
{
    file->store->ops->unlock(file->store);
    if (!file->takes_turns)
        return class;
    int rc = pointer_file_unlock(&file->pointer_file, false, class == MPI_SUCCESS ? err : NULL);

    return class == MPI_SUCCESS ? rc : class;
}

/* If `more` is given, the ranks act together, and learn whether any has a further part. */
WEIR_SHALLOW int move(struct mpi_file *file, const struct file_request *io,
                      const struct transfer *transfer, int class, bool *more, struct report *report,
                      struct weir_error *err)
{
    if (more)
        return collective_transfer(file, transfer, class, more, report, err);
    if (class == MPI_SUCCESS)
        class = mpi_file_transfer(file, transfer, io->may_buffer, &report->outcome, err);
    if (class == MPI_SUCCESS && report->outcome.fills_buffer)
        meeting_when_full(file);
    return class;
}

static int move_staged(struct mpi_file *file, const struct file_request *io, int class,
                       bool together, struct report *report, struct weir_error *err)
{
    const struct transfer *whole = &io->transfer;
    struct stage stage = {
        .direction = whole->direction,
        .datarep = file->view.datarep,
        .device = file->stages_device,
        .comm = file->team->size > 1 ? file->team->comm : file->team->self,
        .buffer = io->call.buffer,
        .type = io->call.type,
        .memory = whole->memory,
    };
    bool mine = class == MPI_SUCCESS && whole->file.size > 0, more;
    struct report step;
    double predicted_ns = 0;

    if (mine)
        class = stage_open(&stage, io->call.count, err);
    do {
        mine =
            mine && class == MPI_SUCCESS && (class = stage_begin_slice(&stage, err)) == MPI_SUCCESS;
        int64_t size = mine ? stage.slice.file_bytes : 0;
        struct transfer part = { whole->direction,
                                 selection_slice(&whole->file, stage.done.file_bytes, size),
                                 selection_contiguous((intptr_t)stage.stored, size) };

        more = mine && stage.done.file_bytes + size < whole->file.size;
        step = *report;
        class = move(file, io, &part, class, together ? &more : NULL, &step, err);
        if (mine && class == MPI_SUCCESS) {
            predicted_ns += step.outcome.predicted_ns;
            if (stage.done.file_bytes == 0)
                *report = step;
            class = stage_end_slice(&stage, step.outcome.done_bytes, err);
        }
        mine = mine && step.outcome.done_bytes == size && stage.done.file_bytes < whole->file.size;
    } while (together ? more : mine && class == MPI_SUCCESS);
    report->outcome.done_bytes = stage.done.native_bytes;
    report->outcome.predicted_ns = predicted_ns;
    stage_close(&stage);
    /* Delivering the last slice may have failed. */
    return together ? team_agree(file->team, class, NULL, 0, err) : class;
}

int request_execute(struct mpi_file *file, const struct file_request *io, int class,
                    int64_t *done_bytes, struct weir_error *err)
{
    const struct transfer *transfer = &io->transfer;
    int64_t start_ns = file->settings.stats != STATS_OFF ? weir_clock_ns() : 0;
    struct report report = { .outcome.method = WEIR_METHOD_PLAIN };
    bool collective = io->call.collective, more = false;

    if (collective)
        report.why_independent = collective_ruled_out(file, transfer->direction);
    bool together = collective && !report.why_independent;

    if (together && class == MPI_SUCCESS && mpi_file_is_buffered(file))
        class = mpi_file_flush(file, err);
    bool atomic = class == MPI_SUCCESS && file->atomic && mpi_file_writable(file) &&
                  transfer->file.size > 0 &&
                  (class = begin_atomic(file, transfer, err)) == MPI_SUCCESS;

    if (request_needs_stage(file))
        class = move_staged(file, io, class, together, &report, err);
    else
        class = move(file, io, transfer, class, together ? &more : NULL, &report, err);
    if (atomic)
        class = end_atomic(file, class, err);
    if (request_orders_ranks(file, &io->call))
        class = order_acquire(class);
    if (collective && !together)
        class = team_agree(file->team, class, NULL, 0, err);
    *done_bytes = class == MPI_SUCCESS ? report.outcome.done_bytes : 0;
    if (file->settings.stats != STATS_OFF && class == MPI_SUCCESS)
        stats_note(&file->stats, transfer, &report, weir_clock_ns() - start_ns);
    return class;
}
