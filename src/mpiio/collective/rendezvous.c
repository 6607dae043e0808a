#include "mpiio/collective/rendezvous.h"

#include <stdlib.h>

#include "common/clock.h"

enum {
    ARRIVAL,
    VOTE,
    STEPS
};

struct attempt {
    MPI_Request requests[STEPS];
    int all_came;
    struct attempt *next;
};

static void drop_finished(struct attempt **link)
{
    for (int done = 1; *link;) {
        struct attempt *attempt = *link;

        for (int step = 0; step < STEPS && done; step++)
            MPI_Test(&attempt->requests[step], &done, MPI_STATUS_IGNORE);
        if (!done)
            return;
        *link = attempt->next;
        free(attempt);
    }
}

static bool ends_within(MPI_Request *request, int64_t patience_ns)
{
    int64_t deadline_ns = weir_clock_ns() + patience_ns;
    int done = 0;

    for (int spins = 0; !done && weir_clock_ns() < deadline_ns; team_relax(&spins))
        MPI_Test(request, &done, MPI_STATUS_IGNORE);
    return done;
}

bool rendezvous_try(struct rendezvous *rendezvous, const struct team *team, int64_t patience_ns)
{
    struct attempt *kept = malloc(sizeof(*kept)), spare;
    struct attempt *attempt = kept ? kept : &spare;

    drop_finished(&rendezvous->unfinished);
    MPI_Ibarrier(team->comm, &attempt->requests[ARRIVAL]);
    /* Once a rank has stayed away, waiting for it again and again would only lose time. */
    bool saw_all = !rendezvous->unfinished && ends_within(&attempt->requests[ARRIVAL], patience_ns);

    attempt->all_came = saw_all;
    MPI_Iallreduce(MPI_IN_PLACE, &attempt->all_came, 1, MPI_INT, MPI_LAND, team->comm,
                   &attempt->requests[VOTE]);
    if (!saw_all && kept) {
        kept->next = rendezvous->unfinished;
        rendezvous->unfinished = kept;
        return false;
    }
    team_wait(attempt->requests, STEPS);
    bool all_came = attempt->all_came;

    free(kept);
    return all_came;
}

bool rendezvous_is_unfinished(struct rendezvous *rendezvous)
{
    drop_finished(&rendezvous->unfinished);
    return rendezvous->unfinished;
}

void rendezvous_finish(struct rendezvous *rendezvous)
{
    for (int spins = 0; rendezvous->unfinished; team_relax(&spins))
        drop_finished(&rendezvous->unfinished);
}
