/* The answering side: a thread that serves the node while its ranks compute. It polls, because a
 * blocking receive spins in most MPIs. */
#include <errno.h>
#include <sys/prctl.h>

#include "common/fail.h"
#include "common/scratch.h"
#include "common/thread.h"
#include "mem/base/backoff.h"
#include "mem/mpi/link.h"

struct visitor {
    struct link *link;
    int source;
    struct request request;
    char *payload;
    int64_t room;
};

static void send_answer(const struct visitor *visitor, const struct answer *answer)
{
    MPI_Request requests[2] = { MPI_REQUEST_NULL, MPI_REQUEST_NULL };
    int tag = visitor->request.tag + 1;

    MPI_Isend(&answer->reply, sizeof(answer->reply), MPI_BYTE, visitor->source, tag,
              visitor->link->comm, &requests[0]);
    if (answer->reply.body_bytes > 0)
        MPI_Isend(answer->body, (int)answer->reply.body_bytes, MPI_BYTE, visitor->source, tag,
                  visitor->link->comm, &requests[1]);
    link_wait(&requests[0]);
    link_wait(&requests[1]);
}

static void attend(const struct visitor *visitor)
{
    struct answer answer;

    cluster_serve(visitor->link->cluster, &visitor->request, visitor->payload, &answer);
    send_answer(visitor, &answer);
    answer_release(&answer);
    weir_scratch_return(visitor->payload, visitor->room);
}

static void *attend_slowly(void *context)
{
    struct visitor *visitor = context;
    struct link *link = visitor->link;

    backoff_as_helper();
    attend(visitor);
    free(visitor);
    link->tasks--;
    return NULL;
}

static void hand_over(const struct visitor *visitor)
{
    struct visitor *copy = malloc(sizeof(*copy));
    struct answer refusal = { 0 };

    visitor->link->tasks++;
    if (copy && weir_thread_start(attend_slowly, memcpy(copy, visitor, sizeof(*copy)), NULL))
        return;
    visitor->link->tasks--;
    free(copy);
    refusal.reply.status = weir_fail(&refusal.reply.err, -ENOMEM, "a node cannot start a thread");
    send_answer(visitor, &refusal);
    weir_scratch_return(visitor->payload, visitor->room);
}

static void receive_payload(struct visitor *visitor)
{
    MPI_Request request;

    visitor->payload = NULL;
    if ((visitor->room = visitor->request.payload_bytes) == 0)
        return;
    if (!(visitor->payload = weir_scratch_take(visitor->room)))
        link_abort(visitor->link, visitor->source, visitor->request.tag);
    MPI_Irecv(visitor->payload, (int)visitor->room, MPI_BYTE, visitor->source, visitor->request.tag,
              visitor->link->comm, &request);
    link_wait(&request);
}

static bool await_request(struct visitor *visitor)
{
    MPI_Request request;
    MPI_Status status;
    int64_t since_ns = 0;

    MPI_Irecv(&visitor->request, sizeof(visitor->request), MPI_BYTE, MPI_ANY_SOURCE, TAG_REQUEST,
              visitor->link->comm, &request);
    for (int done = 0; !visitor->link->stopping; backoff_pause(&since_ns)) {
        MPI_Test(&request, &done, &status);
        visitor->source = status.MPI_SOURCE;
        if (done)
            return true;
    }
    MPI_Cancel(&request);
    link_wait(&request);
    return false;
}

static void *run(void *link)
{
    backoff_as_helper();
    prctl(PR_SET_NAME, "weir-mem");
    for (struct visitor visitor = { .link = link }; await_request(&visitor);) {
        receive_payload(&visitor);
        if (server_pace(&visitor.request) != PACE_QUICK)
            hand_over(&visitor);
        else
            attend(&visitor);
    }
    return NULL;
}

bool service_start(struct link *link)
{
    return link->serves = weir_thread_start(run, link, &link->service);
}

void service_stop(struct link *link)
{
    link->stopping = true;
    if (link->serves)
        pthread_join(link->service, NULL);
    for (int64_t since_ns = 0; link->tasks > 0;)
        backoff_pause(&since_ns);
}
