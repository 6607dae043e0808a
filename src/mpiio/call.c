#include "mpiio/call.h"

#include <stdlib.h>

#include "access/plan/buffer_plan.h"
#include "access/plan/summary.h"
#include "common/units.h"
#include "mpiio/collective/collective.h"
#include "mpiio/collective/meeting.h"
#include "mpiio/error.h"
#include "mpiio/request.h"

/* A smaller request is done sooner than a thread starts. */
#define LEAST_BACKGROUND_BYTES (64 * KIB)
/* From either on, a thread adds little to a call that the program waits for at once. */
#define LONG_CALL_BYTES (4 * MIB)
#define LONG_CALL_NS MILLISECOND_NS

static int call_together(struct mpi_file *file, const struct call *call, int64_t *done_bytes,
                         struct weir_error *err)
{
    MEETING(file->team->comm);
    struct file_request io;

    return request_execute(file, &io, request_prepare(file, call, &io, err), done_bytes, err);
}

int call_blocking(struct mpi_file *file, const struct call *call, int64_t *done_bytes,
                  struct weir_error *err)
{
    struct file_request io;

    if (call->collective)
        return call_together(file, call, done_bytes, err);
    return request_execute(file, &io, request_prepare(file, call, &io, err), done_bytes, err);
}

struct async_request {
    struct mpi_file *file;
    struct file_request io;
};

static int run_async(void *context, int64_t *done_bytes, struct weir_error *err)
{
    struct async_request *async = context;
    int rc = request_execute(async->file, &async->io, MPI_SUCCESS, done_bytes, err);

    weir_layout_destroy(async->io.item);
    free(async);
    return rc;
}

/* Ranks that share a page cache have too little to gain by waiting for each other. */
static bool may_aggregate(const struct mpi_file *file, const struct call *call)
{
    return call->collective && call->direction == DIRECTION_WRITE && file->any_gaps &&
           !file->team->shared && !collective_ruled_out(file, DIRECTION_WRITE) &&
           (!file->all_map || file->settings.aggregate[DIRECTION_WRITE] == TRISTATE_ENABLE);
}

/* What the planner expects of a call that this rank makes alone. */
struct outlook {
    int64_t alone_ns;
    bool gains_by_meeting;
};

static struct outlook outlook_for(struct mpi_file *file, const struct transfer *transfer)
{
    const struct store_traits *traits = &file->traits;
    struct circumstances how = { transfer->direction, traits->hints[transfer->direction],
                                 .ranks = file->team->size };

    return (struct outlook){ summary_of(&traits->storage, &how, transfer).most_alone_ns,
                             plan_meeting_patience_ns(&traits->storage, &how, &transfer->file) >
                                 0 };
}

/* A write that two-phase I/O makes several times faster is not worth overlapping instead. */
static bool suits_a_thread(struct mpi_file *file, const struct file_request *io, bool may_aggregate)
{
    int64_t size = io->transfer.file.size;

    if (file->settings.background == BACKGROUND_NEVER || file->atomic ||
        request_needs_stage(file) || size < LEAST_BACKGROUND_BYTES)
        return false;
    if (file->settings.background == BACKGROUND_ALWAYS)
        return true;
    struct outlook outlook = outlook_for(file, &io->transfer);

    return !(may_aggregate && outlook.gains_by_meeting) &&
           (size >= LONG_CALL_BYTES || outlook.alone_ns >= LONG_CALL_NS);
}

/* About as long as the write would take without the others. */
static int64_t patience_ns(struct mpi_file *file, const struct transfer *transfer)
{
    int64_t alone_ns = transfer->file.size > 0 ? outlook_for(file, transfer).alone_ns : 0;

    return max64(min64(alone_ns, SECOND_NS), MILLISECOND_NS);
}

int call_nonblocking(struct mpi_file *file, const struct call *call, MPI_Request *request,
                     struct weir_error *err)
{
    struct async_request *async = malloc(sizeof(*async));
    int rc = async ? request_prepare(file, call, &async->io, err) : error_no_memory(err);
    int64_t done_bytes;

    *request = MPI_REQUEST_NULL;
    if (!async || rc != MPI_SUCCESS) {
        if (may_aggregate(file, call))
            rendezvous_try(&file->rendezvous, file->team, 0);
        free(async);
        return rc;
    }
    struct file_request *io = &async->io;
    bool threaded = suits_a_thread(file, io, may_aggregate(file, call));

    async->file = file;
    io->call.collective = may_aggregate(file, call) &&
                          rendezvous_try(&file->rendezvous, file->team,
                                         threaded ? 0 : patience_ns(file, &io->transfer));
    /* The program may free the datatype as soon as this returns. */
    layout_retain(io->item);
    io->may_buffer &= !threaded && !io->call.collective;
    if (threaded && background_start(&file->background, file->handle, run_async, async, request))
        return MPI_SUCCESS;
    rc = run_async(async, &done_bytes, err);
    return rc == MPI_SUCCESS ? background_completed(done_bytes, request, err) : rc;
}

static int split_kind(const struct call *call)
{
    return 1 + (int)call->direction + 2 * (int)call->positioning;
}

int call_split_begin(struct mpi_file *file, const struct call *call, struct weir_error *err)
{
    MEETING(file->team->comm);
    int rc = MPI_SUCCESS;

    if (file->split.kind != 0)
        rc = weir_fail(err, MPI_ERR_IO, "a split collective call is under way; end that first");
    if ((rc = team_agree(file->team, rc, NULL, 0, err)) == MPI_SUCCESS &&
        (rc = call_blocking(file, call, &file->split.done_bytes, err)) == MPI_SUCCESS)
        file->split.kind = split_kind(call);
    return rc;
}

int call_split_end(struct mpi_file *file, const struct call *call, int64_t *done_bytes,
                   struct weir_error *err)
{
    if (file->split.kind != split_kind(call))
        return weir_fail(err, MPI_ERR_IO, "no split collective call of this kind is under way");
    file->split.kind = 0;
    *done_bytes = file->split.done_bytes;
    return MPI_SUCCESS;
}
