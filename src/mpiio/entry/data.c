/* Data access (MPI 4.0, 14.4): the product of direction, positioning, coordination, synchronism and
 * the width of the count. */
#include "common/shallow.h"
#include "mpiio/call.h"
#include "mpiio/entry/entry.h"

WEIR_SHALLOW int blocking(struct mpi_file *file, const struct call *call, MPI_Status *status,
                          struct weir_error *err)
{
    int64_t done_bytes;
    int rc = call_blocking(file, call, &done_bytes, err);

    status_set(status, done_bytes);
    return entry_result(file, rc, err);
}

static int split_end(struct mpi_file *file, const struct call *call, MPI_Status *status,
                     struct weir_error *err)
{
    int64_t done_bytes = 0;
    int rc = call_split_end(file, call, &done_bytes, err);

    status_set(status, done_bytes);
    return entry_result(file, rc, err);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parts of names */
#define BUFFER_READ void *
#define BUFFER_WRITE const void *

/* Only explicit offsets have a parameter for the position. */
#define PARAMETERS_AT_OFFSET MPI_File fh, MPI_Offset offset
#define ARGUMENTS_AT_OFFSET fh, offset
#define OFFSET_AT_OFFSET offset
#define PARAMETERS_IMPLIED MPI_File fh
#define ARGUMENTS_IMPLIED fh
#define OFFSET_IMPLIED 0

#define PARAMETERS(way, form, count_type)                                                          \
    PARAMETERS_##form, BUFFER_##way buf, count_type count, MPI_Datatype datatype
#define ARGUMENTS(form) ARGUMENTS_##form, buf, count, datatype
#define CALL(way, form, where, all)                                                                \
    &(struct call)                                                                                 \
    {                                                                                              \
        DIRECTION_##way, where, all, OFFSET_##form, (void *)buf, count, datatype                   \
    }

#define BLOCKING(name, way, form, where, all, count_type)                                          \
    int PMPI_##name(PARAMETERS(way, form, count_type), MPI_Status *status)                         \
    {                                                                                              \
        FILE_OR_NATIVE(fh, name, ARGUMENTS(form), status);                                         \
        return blocking(file, CALL(way, form, where, all), status, &err);                          \
    }

#define NONBLOCKING(name, way, form, where, all, count_type)                                       \
    int PMPI_##name(PARAMETERS(way, form, count_type), MPI_Request *request)                       \
    {                                                                                              \
        FILE_OR_NATIVE(fh, name, ARGUMENTS(form), request);                                        \
        NEED(request);                                                                             \
        return entry_result(                                                                       \
            file, call_nonblocking(file, CALL(way, form, where, all), request, &err), &err);       \
    }

#define SPLIT_BEGIN(name, way, form, where, count_type)                                            \
    int PMPI_##name(PARAMETERS(way, form, count_type))                                             \
    {                                                                                              \
        FILE_OR_NATIVE(fh, name, ARGUMENTS(form));                                                 \
        return entry_result(file, call_split_begin(file, CALL(way, form, where, true), &err),      \
                            &err);                                                                 \
    }

#define SPLIT_END(name, way, where)                                                                \
    int PMPI_##name(MPI_File fh, BUFFER_##way buf, MPI_Status *status)                             \
    {                                                                                              \
        FILE_OR_NATIVE(fh, name, fh, buf, status);                                                 \
        return split_end(file,                                                                     \
                         &(struct call){ .direction = DIRECTION_##way, .positioning = where },     \
                         status, &err);                                                            \
    }

#define WITH_COUNT(verb, way, c, count_type)                                                       \
    BLOCKING(File_##verb##_at##c, way, AT_OFFSET, AT_OFFSET, false, count_type)                    \
    BLOCKING(File_##verb##_at_all##c, way, AT_OFFSET, AT_OFFSET, true, count_type)                 \
    BLOCKING(File_##verb##c, way, IMPLIED, AT_POINTER, false, count_type)                          \
    BLOCKING(File_##verb##_all##c, way, IMPLIED, AT_POINTER, true, count_type)                     \
    BLOCKING(File_##verb##_shared##c, way, IMPLIED, AT_SHARED_POINTER, false, count_type)          \
    BLOCKING(File_##verb##_ordered##c, way, IMPLIED, IN_RANK_ORDER, true, count_type)              \
    NONBLOCKING(File_i##verb##_at##c, way, AT_OFFSET, AT_OFFSET, false, count_type)                \
    NONBLOCKING(File_i##verb##_at_all##c, way, AT_OFFSET, AT_OFFSET, true, count_type)             \
    NONBLOCKING(File_i##verb##c, way, IMPLIED, AT_POINTER, false, count_type)                      \
    NONBLOCKING(File_i##verb##_all##c, way, IMPLIED, AT_POINTER, true, count_type)                 \
    NONBLOCKING(File_i##verb##_shared##c, way, IMPLIED, AT_SHARED_POINTER, false, count_type)      \
    SPLIT_BEGIN(File_##verb##_at_all_begin##c, way, AT_OFFSET, AT_OFFSET, count_type)              \
    SPLIT_BEGIN(File_##verb##_all_begin##c, way, IMPLIED, AT_POINTER, count_type)                  \
    SPLIT_BEGIN(File_##verb##_ordered_begin##c, way, IMPLIED, IN_RANK_ORDER, count_type)
/* NOLINTEND(bugprone-macro-parentheses) */

WITH_COUNT(read, READ, , int)
WITH_COUNT(write, WRITE, , int)
WITH_COUNT(read, READ, _c, MPI_Count)
WITH_COUNT(write, WRITE, _c, MPI_Count)

SPLIT_END(File_read_at_all_end, READ, AT_OFFSET)
SPLIT_END(File_read_all_end, READ, AT_POINTER)
SPLIT_END(File_read_ordered_end, READ, IN_RANK_ORDER)
SPLIT_END(File_write_at_all_end, WRITE, AT_OFFSET)
SPLIT_END(File_write_all_end, WRITE, AT_POINTER)
SPLIT_END(File_write_ordered_end, WRITE, IN_RANK_ORDER)
