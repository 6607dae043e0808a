#include "harness/calls.h"

#include "harness/check.h"

/* ROW(function, the stem that names its _end, writes, collective, positioning, synchronism) */
#define DIRECTION(ROW, verb, writes, suffix)                                                       \
    ROW(verb##_at##suffix, , writes, false, EXPLICIT, BLOCKING)                                    \
    ROW(verb##_at_all##suffix, , writes, true, EXPLICIT, BLOCKING)                                 \
    ROW(i##verb##_at##suffix, , writes, false, EXPLICIT, NONBLOCKING)                              \
    ROW(i##verb##_at_all##suffix, , writes, true, EXPLICIT, NONBLOCKING)                           \
    ROW(verb##_at_all_begin##suffix, verb##_at_all, writes, true, EXPLICIT, SPLIT)                 \
    ROW(verb##suffix, , writes, false, INDIVIDUAL, BLOCKING)                                       \
    ROW(verb##_all##suffix, , writes, true, INDIVIDUAL, BLOCKING)                                  \
    ROW(i##verb##suffix, , writes, false, INDIVIDUAL, NONBLOCKING)                                 \
    ROW(i##verb##_all##suffix, , writes, true, INDIVIDUAL, NONBLOCKING)                            \
    ROW(verb##_all_begin##suffix, verb##_all, writes, true, INDIVIDUAL, SPLIT)                     \
    ROW(verb##_shared##suffix, , writes, false, SHARED, BLOCKING)                                  \
    ROW(i##verb##_shared##suffix, , writes, false, SHARED, NONBLOCKING)                            \
    ROW(verb##_ordered##suffix, , writes, true, ORDERED, BLOCKING)                                 \
    ROW(verb##_ordered_begin##suffix, verb##_ordered, writes, true, ORDERED, SPLIT)

#if MPI_VERSION >= 4
#define LARGE_CALLS(ROW) DIRECTION(ROW, write, true, _c) DIRECTION(ROW, read, false, _c)
#else
#define LARGE_CALLS(ROW)
#endif
#define ALL_CALLS(ROW) DIRECTION(ROW, write, true, ) DIRECTION(ROW, read, false, ) LARGE_CALLS(ROW)

#define ARGUMENTS_EXPLICIT it.file, it.offset, it.buffer, it.count, it.type
#define ARGUMENTS_INDIVIDUAL it.file, it.buffer, it.count, it.type
#define ARGUMENTS_SHARED ARGUMENTS_INDIVIDUAL
#define ARGUMENTS_ORDERED ARGUMENTS_INDIVIDUAL

#define BODY_BLOCKING(start, end, ...) return start(__VA_ARGS__, it.status)
#define BODY_NONBLOCKING(start, end, ...)                                                          \
    MPI_Request request;                                                                           \
    int code = start(__VA_ARGS__, &request);                                                       \
    return code == MPI_SUCCESS ? MPI_Wait(&request, it.status) : code
#define BODY_SPLIT(start, end, ...)                                                                \
    int code = start(__VA_ARGS__);                                                                 \
    return code == MPI_SUCCESS ? end(it.file, it.buffer, it.status) : code

#define DEFINE(function, stem, writes, collective, positioning, synchronism)                       \
    static int run_##function(struct transfer it)                                                  \
    {                                                                                              \
        BODY_##synchronism(MPI_File_##function, MPI_File_##stem##_end, ARGUMENTS_##positioning);   \
    }
#define DESCRIBE(function, stem, writes, collective, positioning, synchronism)                     \
    { #function, writes, collective, positioning, synchronism, run_##function },

ALL_CALLS(DEFINE)

const struct call calls[] = { ALL_CALLS(DESCRIBE){ 0 } };

int call_run_at(const struct call *call, struct transfer transfer)
{
    if (call->positioning == INDIVIDUAL)
        CHECK_OK(MPI_File_seek(transfer.file, transfer.offset, MPI_SEEK_SET));
    return call->run(transfer);
}

bool call_synchronizes(const struct call *call)
{
    return call->collective && call->synchronism != NONBLOCKING;
}
