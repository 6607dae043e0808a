#include "buffer/edges.h"

#include <stdio.h>

enum {
    TAG = 7
};

void channels_open(struct channels *channels, const struct test *test)
{
    char name[4200];
    int mode = CREATE_RDWR | MPI_MODE_DELETE_ON_CLOSE;

    *channels = (struct channels){ .test = test };
    MPI_Win_allocate(sizeof(long), sizeof(long), MPI_INFO_NULL, test->comm, &channels->flags,
                     &channels->window);
    *channels->flags = 0;
    snprintf(name, sizeof(name), "%s.pointer", test->name);
    CHECK_OK(MPI_File_open(test->comm, name, mode, MPI_INFO_NULL, &channels->pointer_file));
    snprintf(name, sizeof(name), "%s.atomic", test->name);
    CHECK_OK(MPI_File_open(test->comm, name, mode, MPI_INFO_NULL, &channels->atomic_file));
    CHECK_OK(MPI_File_set_atomicity(channels->atomic_file, true));
}

void channels_close(struct channels *channels)
{
    file_close(&channels->pointer_file);
    file_close(&channels->atomic_file);
    MPI_Win_free(&channels->window);
}

static bool is(const struct crossing *c, int rank)
{
    return c->channels->test->rank == rank;
}

static void arrive(const struct crossing *c)
{
    if (is(c, c->to))
        c->then(c->context);
}

int complete(MPI_Request *request, enum completion how, MPI_Status *status)
{
    int done = how <= WAITSOME, index, rc;

    do {
        if (how == WAIT)
            rc = MPI_Wait(request, status);
        else if (how == WAITALL)
            rc = MPI_Waitall(1, request, status);
        else if (how == WAITANY)
            rc = MPI_Waitany(1, request, &index, status);
        else if (how == WAITSOME)
            rc = MPI_Waitsome(1, request, &done, &index, status);
        else if (how == TEST)
            rc = MPI_Test(request, &done, status);
        else if (how == TESTALL)
            rc = MPI_Testall(1, request, &done, status);
        else if (how == TESTANY)
            rc = MPI_Testany(1, request, &index, &done, status);
        else if (how == TESTSOME)
            rc = MPI_Testsome(1, request, &done, &index, status);
        else
            rc = MPI_Request_get_status(*request, &done, status);
    } while (!done && rc == MPI_SUCCESS);
    return rc;
}

static void by_nonblocking_message(const struct crossing *c, int how)
{
    MPI_Comm comm = c->channels->test->comm;
    MPI_Request request = MPI_REQUEST_NULL;

    if (is(c, c->from))
        MPI_Isend(NULL, 0, MPI_BYTE, c->to, TAG, comm, &request);
    else if (is(c, c->to))
        MPI_Irecv(NULL, 0, MPI_BYTE, c->from, TAG, comm, &request);
    else
        return;
    complete(&request, how, &(MPI_Status){ 0 });
    arrive(c);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

enum receipt {
    RECV,
    PROBE,
    MPROBE
};

static void by_message(const struct crossing *c, int how)
{
    MPI_Comm comm = c->channels->test->comm;
    MPI_Message message;

    if (is(c, c->from))
        MPI_Send(NULL, 0, MPI_BYTE, c->to, TAG, comm);
    if (!is(c, c->to))
        return;
    if (how == RECV)
        MPI_Recv(NULL, 0, MPI_BYTE, c->from, TAG, comm, MPI_STATUS_IGNORE);
    else if (how == PROBE)
        MPI_Probe(c->from, TAG, comm, MPI_STATUS_IGNORE);
    else
        MPI_Mprobe(c->from, TAG, comm, &message, MPI_STATUS_IGNORE);
    arrive(c);
    if (how == PROBE)
        MPI_Recv(NULL, 0, MPI_BYTE, c->from, TAG, comm, MPI_STATUS_IGNORE);
    else if (how == MPROBE)
        MPI_Mrecv(NULL, 0, MPI_BYTE, &message, MPI_STATUS_IGNORE);
}

static void by_persistent_message(const struct crossing *c, int unused)
{
    MPI_Comm comm = c->channels->test->comm;
    MPI_Request request;

    (void)unused;
    if (is(c, c->from))
        MPI_Send_init(NULL, 0, MPI_BYTE, c->to, TAG, comm, &request);
    else if (is(c, c->to))
        MPI_Recv_init(NULL, 0, MPI_BYTE, c->from, TAG, comm, &request);
    else
        return;
    MPI_Start(&request);
    complete(&request, WAIT, &(MPI_Status){ 0 });
    arrive(c);
    MPI_Request_free(&request);
}

/* The message goes the other way. */
static void by_synchronous_send(const struct crossing *c, int nonblocking)
{
    MPI_Comm comm = c->channels->test->comm;
    MPI_Request request = MPI_REQUEST_NULL;

    if (is(c, c->from) && nonblocking)
        MPI_Irecv(NULL, 0, MPI_BYTE, c->to, TAG, comm, &request);
    else if (is(c, c->from))
        MPI_Recv(NULL, 0, MPI_BYTE, c->to, TAG, comm, MPI_STATUS_IGNORE);
    else if (is(c, c->to))
        MPI_Ssend(NULL, 0, MPI_BYTE, c->from, TAG, comm);
    arrive(c);
    if (request != MPI_REQUEST_NULL)
        complete(&request, WAIT, &(MPI_Status){ 0 });
}

enum collective {
    BARRIER,
    ALLREDUCE,
    ALLGATHER,
    BCAST,
    REDUCE,
    IBARRIER,
    SPLIT,
    FENCE,
    FILE_SYNC
};

static void by_collective(const struct crossing *c, int how)
{
    MPI_Comm comm = c->channels->test->comm, part = MPI_COMM_NULL;
    MPI_Request request;
    int one = 1, all[64];

    if (how == BARRIER)
        MPI_Barrier(comm);
    else if (how == ALLREDUCE)
        MPI_Allreduce(&one, all, 1, MPI_INT, MPI_SUM, comm);
    else if (how == ALLGATHER)
        MPI_Allgather(&one, 1, MPI_INT, all, 1, MPI_INT, comm);
    else if (how == BCAST)
        MPI_Bcast(&one, 1, MPI_INT, c->from, comm);
    else if (how == REDUCE)
        MPI_Reduce(&one, all, 1, MPI_INT, MPI_SUM, c->to, comm);
    else if (how == IBARRIER && MPI_Ibarrier(comm, &request) == MPI_SUCCESS)
        complete(&request, TEST, &(MPI_Status){ 0 });
    else if (how == SPLIT)
        MPI_Comm_split(comm, 0, 0, &part);
    else if (how == FILE_SYNC)
        CHECK_OK(MPI_File_sync(c->channels->pointer_file));
    if (how == FENCE) {
        MPI_Win_fence(0, c->channels->window);
        if (is(c, c->from))
            MPI_Put(&(long){ 0 }, 1, MPI_LONG, c->to, 0, 1, MPI_LONG, c->channels->window);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, c->channels->window);
    }
    arrive(c);
    if (part != MPI_COMM_NULL)
        MPI_Comm_free(&part);
}

static void by_passive_target(const struct crossing *c, int unused)
{
    MPI_Win window = c->channels->window;
    long mark = ++c->channels->uses, seen = 0;

    (void)unused;
    /* Each waits inside MPI for the other, since a target may need to make progress. */
    while ((is(c, c->from) || is(c, c->to)) && seen != mark) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, c->to, 0, window);
        if (is(c, c->from))
            MPI_Put(&mark, 1, MPI_LONG, c->to, 0, 1, MPI_LONG, window);
        else
            MPI_Get(&seen, 1, MPI_LONG, c->to, 0, 1, MPI_LONG, window);
        MPI_Win_unlock(c->to, window);
        seen = is(c, c->from) ? mark : seen;
    }
    arrive(c);
    if (is(c, c->from))
        MPI_Send(NULL, 0, MPI_BYTE, c->to, TAG, c->channels->test->comm);
    else if (is(c, c->to))
        MPI_Recv(NULL, 0, MPI_BYTE, c->from, TAG, c->channels->test->comm, MPI_STATUS_IGNORE);
}

static void by_file(const struct crossing *c, int atomic)
{
    const struct channels *channels = c->channels;
    char byte = 1;

    if (is(c, c->from)) {
        CHECK_OK(atomic ? MPI_File_write_at(channels->atomic_file, 0, &byte, 1, MPI_BYTE,
                                            MPI_STATUS_IGNORE)
                        : MPI_File_write_shared(channels->pointer_file, &byte, 1, MPI_BYTE,
                                                MPI_STATUS_IGNORE));
        c->announce(c->context);
    } else if (is(c, c->to)) {
        c->await(c->context);
        if (atomic)
            CHECK_OK(
                MPI_File_read_at(channels->atomic_file, 0, &byte, 1, MPI_BYTE, MPI_STATUS_IGNORE));
        else
            CHECK(file_shared_position(channels->pointer_file) > 0);
    }
    arrive(c);
}

#define EDGE(function, variant)                                                                    \
    {                                                                                              \
#function " " #variant, function, variant                                                  \
    }

const struct edge edges[] = {
    EDGE(by_message, RECV),
    EDGE(by_message, PROBE),
    EDGE(by_message, MPROBE),
    EDGE(by_nonblocking_message, WAIT),
    EDGE(by_nonblocking_message, WAITALL),
    EDGE(by_nonblocking_message, WAITANY),
    EDGE(by_nonblocking_message, WAITSOME),
    EDGE(by_nonblocking_message, TEST),
    EDGE(by_nonblocking_message, TESTALL),
    EDGE(by_nonblocking_message, TESTANY),
    EDGE(by_nonblocking_message, TESTSOME),
    EDGE(by_nonblocking_message, GET_STATUS),
    EDGE(by_persistent_message, 0),
    EDGE(by_synchronous_send, false),
    EDGE(by_synchronous_send, true),
    EDGE(by_collective, BARRIER),
    EDGE(by_collective, ALLREDUCE),
    EDGE(by_collective, ALLGATHER),
    EDGE(by_collective, BCAST),
    EDGE(by_collective, REDUCE),
    EDGE(by_collective, IBARRIER),
    EDGE(by_collective, SPLIT),
    EDGE(by_collective, FENCE),
    EDGE(by_collective, FILE_SYNC),
    EDGE(by_passive_target, 0),
    EDGE(by_file, false),
    EDGE(by_file, true),
};
const int edge_count = LENGTH(edges);
