#include <inttypes.h>

#include "mpiio/error.h"
#include "mpiio/order.h"
#include "mpiio/request.h"

static int check_mode(const struct mpi_file *file, const struct call *call, struct weir_error *err)
{
    if (call->direction == DIRECTION_WRITE && file->amode & MPI_MODE_RDONLY)
        return weir_fail(err, MPI_ERR_READ_ONLY, "a write, but the mode is MPI_MODE_RDONLY");
    if (call->direction == DIRECTION_READ && file->amode & MPI_MODE_WRONLY)
        return weir_fail(err, MPI_ERR_ACCESS, "a read, but the mode is MPI_MODE_WRONLY");
    if (call->positioning <= AT_POINTER && file->amode & MPI_MODE_SEQUENTIAL)
        return weir_fail(err, MPI_ERR_UNSUPPORTED_OPERATION,
                         "MPI_MODE_SEQUENTIAL allows only the shared file pointer");
    return MPI_SUCCESS;
}

static int select_memory(struct file_request *io, struct weir_error *err)
{
    enum {
        LOWEST_ADDRESS = 4096
    };
    const struct call *call = &io->call;
    const struct shape *shape;
    int64_t size, low;
    int rc;

    if (call->count < 0)
        return weir_fail(err, MPI_ERR_COUNT, "the count %" PRId64 " is negative", call->count);
    if ((rc = type_shape(call->type, &shape, err)) != MPI_SUCCESS)
        return rc;
    io->item = shape->layout;
    bool packed = io->item->kind == LAYOUT_BLOCK && io->item->size == shape->extent;

    if (call->count == 0 || io->item->size == 0)
        return MPI_SUCCESS;
    if (__builtin_mul_overflow(call->count, io->item->size, &size) || size >= LAYOUT_LIMIT ||
        (!packed && !layout_loop_init(&io->items, call->count, shape->extent, 0, io->item)))
        return weir_fail(err, MPI_ERR_COUNT, "%" PRId64 " items reach 2^62 bytes", call->count);
    low = packed ? io->item->low : io->items.low;
    /* A null buffer is MPI_BOTTOM, which is sound only with a type that holds addresses. */
    if (!call->buffer && low < LOWEST_ADDRESS)
        return weir_fail(err, MPI_ERR_BUFFER, "the buffer is null");
    io->transfer.memory = packed ? selection_contiguous((intptr_t)call->buffer + low, size)
                                 : selection_whole(&io->items, (intptr_t)call->buffer);
    return MPI_SUCCESS;
}

static int measure_in_file(const struct view *view, const struct file_request *io, int64_t *size,
                           struct weir_error *err)
{
    struct shape stored;
    int rc;

    *size = io->transfer.memory.size;
    if (view->datarep && *size > 0) {
        if ((rc = view_shape_of(view, io->call.type, &stored, err)) != MPI_SUCCESS)
            return rc;
        bool overflows = __builtin_mul_overflow(io->call.count, stored.layout->size, size);

        weir_layout_destroy(stored.layout);
        if (overflows || *size >= LAYOUT_LIMIT)
            return weir_fail(err, MPI_ERR_COUNT, "the items reach 2^62 bytes in the file");
    }
    if (*size > 0 && view->filetype.layout->size == 0 && io->call.direction == DIRECTION_WRITE)
        return weir_fail(err, MPI_ERR_IO, "%" PRId64 " bytes do not fit into an empty view", *size);
    if (*size % view->etype_bytes != 0)
        return weir_fail(err, MPI_ERR_IO, "%" PRId64 " bytes are not whole etypes of %" PRId64,
                         *size, view->etype_bytes);
    return MPI_SUCCESS;
}

/* Pointers move by what was asked for, also if a read then comes short (MPI 4.0, 14.4.1). */
static int take_position(struct mpi_file *file, struct call *call, int class, int64_t size,
                         struct weir_error *err)
{
    if (call->positioning == AT_OFFSET)
        return class;
    int64_t etypes = class == MPI_SUCCESS ? size / file->view.etype_bytes : 0;

    if (call->positioning == IN_RANK_ORDER)
        return shared_pointer_advance_ordered(&file->shared, file->team, class, etypes,
                                              &call->offset, err);
    if (class != MPI_SUCCESS)
        return class;
    if (call->positioning == AT_SHARED_POINTER)
        return shared_pointer_advance(&file->shared, etypes, &call->offset, err);
    call->offset = atomic_fetch_add(&file->pointer, etypes);
    return MPI_SUCCESS;
}

int request_prepare(struct mpi_file *file, const struct call *call, struct file_request *io,
                    struct weir_error *err)
{
    struct selection nothing = selection_contiguous(0, 0);
    int64_t size = 0;
    int rc;

    io->call = *call;
    io->may_buffer = !request_orders_ranks(file, call);
    if (!io->may_buffer)
        order_release();
    /* The collective calls of a lone rank are as any other. */
    io->may_buffer &= !call->collective || file->team->size == 1;
    io->transfer = (struct transfer){ call->direction, nothing, nothing };
    if ((rc = check_mode(file, call, err)) == MPI_SUCCESS &&
        (rc = select_memory(io, err)) == MPI_SUCCESS)
        rc = measure_in_file(&file->view, io, &size, err);
    if ((rc = take_position(file, &io->call, rc, size, err)) == MPI_SUCCESS)
        rc = view_select(&file->view, io->call.offset, size, &io->tiles, &io->transfer.file, err);
    if (io->transfer.file.size == 0)
        io->transfer.memory = nothing;
    return rc;
}
