#include "mpiio/collective/inbox.h"

static bool all_heard(const struct inbox *inbox)
{
    return inbox->nodes_heard == inbox->team->node_count - 1;
}

/* Each aggregator starts with the node after its own, so that no node is wanted by all at once. */
static bool start_one(struct inbox *inbox)
{
    const struct team *team = inbox->team;
    int node = (team->node_index + 1 + inbox->nodes_heard) % team->node_count;
    struct message *message = &inbox->messages[inbox->count];
    MPI_Status status;
    int arrived;

    if (all_heard(inbox) || inbox->count == INBOX_MESSAGES)
        return false;
    message->source = node_sender_rank(team, node, inbox->aggregator);
    MPI_Iprobe(message->source, MPI_ANY_TAG, team->comm, &arrived, &status);
    if (!arrived)
        return false;
    MPI_Get_count(&status, MPI_BYTE, &message->size);
    if (inbox->used + message->size > MESSAGE_BYTES)
        return false;
    message->bytes = inbox->buffer + inbox->used;
    MPI_Irecv(message->bytes, message->size, MPI_BYTE, message->source, status.MPI_TAG, team->comm,
              &message->request);
    inbox->used += message->size;
    inbox->count++;
    inbox->nodes_heard += status.MPI_TAG == TAG_LAST;
    return true;
}

static void refill(struct inbox *inbox)
{
    inbox->used = inbox->next = inbox->count = 0;
    while (start_one(inbox))
        continue;
}

void inbox_expect(struct inbox *inbox)
{
    inbox->nodes_heard = 0;
    refill(inbox);
}

const struct message *inbox_next(struct inbox *inbox)
{
    for (int spins = 0; inbox->next == inbox->count; team_relax(&spins)) {
        if (all_heard(inbox))
            return NULL;
        refill(inbox);
    }
    struct message *message = &inbox->messages[inbox->next++];

    team_wait(&message->request, 1);
    return message;
}
