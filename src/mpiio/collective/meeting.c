#include "mpiio/collective/meeting.h"

#include "access/buffer/buffer.h"
#include "common/clock.h"
#include "common/unwatched.h"
#include "mpiio/collective/collective.h"
#include "mpiio/order.h"

enum {
    MOST_FILES = 16,
    REVIEW_TESTS = 16
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct mpi_file *enlisted;

void meeting_enlist(struct mpi_file *file)
{
    struct mpi_file **end = &enlisted;

    if (!file->meeting.team)
        return;
    pthread_mutex_lock(&mutex);
    while (*end)
        end = &(*end)->meeting.next;
    *end = file;
    pthread_mutex_unlock(&mutex);
}

void meeting_delist(struct mpi_file *file)
{
    struct mpi_file **link = &enlisted;

    if (!file->meeting.team)
        return;
    pthread_mutex_lock(&mutex);
    while (*link != file)
        link = &(*link)->meeting.next;
    *link = file->meeting.next;
    pthread_mutex_unlock(&mutex);
}

/* Locks those that no other thread is meeting on. */
static int take_enlisted(struct mpi_file *files[MOST_FILES])
{
    int count = 0;

    pthread_mutex_lock(&mutex);
    for (struct mpi_file *file = enlisted; file && count < MOST_FILES; file = file->meeting.next)
        if (pthread_mutex_trylock(&file->meeting.mutex) == 0)
            files[count++] = file;
    pthread_mutex_unlock(&mutex);
    return count;
}

static int64_t patience_of(struct mpi_file *file)
{
    return collective_ruled_out(file, DIRECTION_WRITE) ? 0 : buffer_patience_ns(file->store);
}

static bool are_all_in(const struct mpi_file *file, MPI_Comm comm)
{
    MPI_Group group, common = MPI_GROUP_EMPTY;
    int size;

    PMPI_Comm_size(comm, &size);
    if (size < file->team->size)
        return false;
    PMPI_Comm_group(comm, &group);
    PMPI_Group_intersection(file->group, group, &common);
    PMPI_Group_size(common, &size);
    PMPI_Group_free(&group);
    if (common != MPI_GROUP_EMPTY)
        PMPI_Group_free(&common);
    return size == file->team->size;
}

typedef bool rendezvous_way(struct rendezvous *, const struct team *, int64_t patience_ns);

static bool try_rendezvous(struct file_meeting *meeting, rendezvous_way *way, int64_t patience_ns)
{
    meeting->tries++;
    return way(&meeting->rendezvous, meeting->team, patience_ns);
}

/* Returns whether the rendezvous is unfinished. */
static bool try_file(struct mpi_file *file, rendezvous_way *way)
{
    struct file_meeting *meeting = &file->meeting;
    bool was_ahead = meeting->is_ahead;

    meeting->is_ahead = rendezvous_is_unfinished(&meeting->rendezvous);
    /* If the others have caught up only now, they have just learnt that this meeting is off. */
    if (meeting->is_ahead || was_ahead)
        return meeting->is_ahead;
    int64_t patience_ns = patience_of(file);

    if (patience_ns > 0 && try_rendezvous(meeting, way, patience_ns))
        buffer_hand_over(file->store, collective_write_held, file);
    return meeting->rendezvous.unfinished;
}

bool meetings_try(MPI_Comm comm)
{
    struct mpi_file *files[MOST_FILES];
    bool left_one = false;

    if (!order_watch->busy || comm == MPI_COMM_NULL)
        return false;
    UNWATCHED;

    for (int i = 0, count = take_enlisted(files); i < count; i++) {
        if (buffer_holds(files[i]->store) && are_all_in(files[i], comm))
            left_one |= try_file(files[i], rendezvous_try);
        pthread_mutex_unlock(&files[i]->meeting.mutex);
    }
    return left_one;
}

/* All ranks have been here by now. If some were merely late, the rendezvous can finish. */
void meetings_review(const bool *left_one)
{
    struct mpi_file *files[MOST_FILES];

    if (!*left_one)
        return;
    UNWATCHED;

    for (int i = 0, count = take_enlisted(files); i < count; i++) {
        struct file_meeting *meeting = &files[i]->meeting;

        meeting->is_ahead = true;
        for (int tests = 0; tests < REVIEW_TESTS && meeting->is_ahead; tests++)
            meeting->is_ahead = rendezvous_is_unfinished(&meeting->rendezvous);
        pthread_mutex_unlock(&files[i]->meeting.mutex);
    }
}

void meeting_when_full(struct mpi_file *file)
{
    UNWATCHED;

    if (file->meeting.team && pthread_mutex_trylock(&file->meeting.mutex) == 0) {
        try_file(file, rendezvous_try_in_time);
        pthread_mutex_unlock(&file->meeting.mutex);
    }
    buffer_write_alone(file->store);
}

enum vote {
    TRIES,
    PATIENCE,
    VOTES
};

static void vote(struct mpi_file *file, int64_t votes[VOTES])
{
    int64_t deadline_ns = weir_clock_ns() + votes[PATIENCE];
    bool holds = buffer_holds(file->store);
    MPI_Request request;
    int done = false;

    MPI_Iallreduce(MPI_IN_PLACE, votes, VOTES, MPI_INT64_T, MPI_MAX, file->team->comm, &request);
    for (int spins = 0; !done && weir_clock_ns() < deadline_ns; team_relax(&spins))
        MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    if (done)
        return;
    /* Not here, since the others would then wait for this rank. */
    if (holds)
        buffers_flush_soon();
    team_wait(&request, 1);
}

void meeting_of_all(struct mpi_file *file)
{
    struct file_meeting *meeting = &file->meeting;

    if (meeting->team) {
        UNWATCHED;

        pthread_mutex_lock(&meeting->mutex);
        int64_t votes[VOTES] = { meeting->tries, patience_of(file) };

        vote(file, votes);
        if (meeting->tries < votes[TRIES])
            try_rendezvous(meeting, rendezvous_try, 0);
        rendezvous_finish(&meeting->rendezvous);
        meeting->is_ahead = false;
        if (votes[PATIENCE] > 0)
            buffer_hand_over(file->store, collective_write_held, file);
        pthread_mutex_unlock(&meeting->mutex);
    }
    if (mpi_file_is_buffered(file))
        buffer_write_alone(file->store);
}
