/* The asking side. One loop takes the replies in whatever order they come, since a service thread
 * serves nobody else until its reply is taken. */
#include "mem/mpi/link.h"

#include <errno.h>

#include "common/fail.h"
#include "mem/base/backoff.h"

enum {
    TAGS_PER_LEASE = 8,
    IN_FLIGHT = 64
};

enum step {
    SENDING_REQUEST,
    SENDING_PAYLOAD,
    AWAITING_REPLY,
    AWAITING_BODY,
    STEPS
};

struct flight {
    struct rpc *rpc; /* NULL: free */
    MPI_Request requests[STEPS];
    int step;
};

void link_wait(MPI_Request *request)
{
    int64_t since_ns = 0;

    for (int done; MPI_Test(request, &done, MPI_STATUS_IGNORE) == MPI_SUCCESS && !done;)
        backoff_pause(&since_ns);
}

/* The communicator's errors are fatal, so a short receive would end the job with no word of why. */
void link_abort(const struct link *link, int source, int tag)
{
    weir_warn("out of memory for a message from rank %d (tag %d) about a memory file", source, tag);
    MPI_Abort(link->comm, EXIT_FAILURE);
}

static int take_lease(struct link *link)
{
    for (int64_t since_ns = 0;; backoff_pause(&since_ns))
        for (int lease = 0; lease < TAG_LEASES; lease++)
            if (!atomic_exchange(&link->leased[lease], true))
                return lease;
}

static void take_off(const struct link *link, struct flight *flight, struct rpc *rpc, int tag)
{
    int leader = link->leaders[rpc->node];
    struct request *request = &rpc->request;

    *flight = (struct flight){
        rpc, { MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL }, 0
    };
    request->tag = tag;
    MPI_Irecv(&rpc->reply, sizeof(rpc->reply), MPI_BYTE, leader, tag + 1, link->comm,
              &flight->requests[AWAITING_REPLY]);
    MPI_Isend(request, sizeof(*request), MPI_BYTE, leader, TAG_REQUEST, link->comm,
              &flight->requests[SENDING_REQUEST]);
    if (request->payload_bytes > 0)
        MPI_Isend(rpc->payload, (int)request->payload_bytes, MPI_BYTE, leader, tag, link->comm,
                  &flight->requests[SENDING_PAYLOAD]);
}

static void expect_body(const struct link *link, struct flight *flight)
{
    struct rpc *rpc = flight->rpc;
    int64_t size = rpc->reply.body_bytes;
    int leader = link->leaders[rpc->node], tag = rpc->request.tag + 1;

    if (size > 0 && !rpc->body && !(rpc->body = malloc(size)))
        link_abort(link, leader, tag);
    else if (size > 0)
        MPI_Irecv(rpc->body, (int)size, MPI_BYTE, leader, tag, link->comm,
                  &flight->requests[AWAITING_BODY]);
}

/* Returns whether it got anywhere. */
static bool advance(const struct link *link, struct flight *flight)
{
    int before = flight->step, done = 1;

    while (flight->step < STEPS && done) {
        MPI_Test(&flight->requests[flight->step], &done, MPI_STATUS_IGNORE);
        if (done && flight->step++ == AWAITING_REPLY)
            expect_body(link, flight);
    }
    return flight->step > before;
}

/* Slow requests must all be under way at once; others wait their turn, which bounds the polling. */
void link_exchange(struct fabric *fabric, struct rpc **rpcs, int count)
{
    struct link *link = (struct link *)fabric;
    struct flight few[IN_FLIGHT], *all = NULL;
    int lease = take_lease(link), started = 0, landed = 0;
    int64_t since_ns = 0;

    if (count > IN_FLIGHT && server_pace(&rpcs[0]->request) != PACE_QUICK)
        all = calloc(count, sizeof(*all));
    struct flight *flights = all ? all : few;
    int width = all ? count : (int)min64(count, IN_FLIGHT);

    for (int i = 0; i < width; i++)
        flights[i].rpc = NULL;
    while (landed < count) {
        for (struct flight *flight = flights; flight < flights + width; flight++) {
            if (!flight->rpc && started < count) {
                int slot = lease * TAGS_PER_LEASE + started % TAGS_PER_LEASE;

                take_off(link, flight, rpcs[started++], 1 + 2 * slot);
            }
            if (flight->rpc && advance(link, flight))
                since_ns = 0;
            if (flight->rpc && flight->step == STEPS) {
                flight->rpc = NULL;
                landed++;
            }
        }
        backoff_pause(&since_ns);
    }
    free(all);
    link->leased[lease] = false;
}
