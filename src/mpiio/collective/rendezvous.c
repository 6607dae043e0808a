#include "mpiio/collective/rendezvous.h"

#include <stdlib.h>

#include "common/clock.h"
#include "common/units.h"

/* A rank stays so long after its last call, to help the vote along. */
#define GRACE_NS (20 * MILLISECOND_NS)

enum {
    ARRIVAL,
    VOTE,
    STEPS
};

struct attempt {
    MPI_Request requests[STEPS];
    int64_t last_call_ns; /* by the wall clock; the earliest of all ranks, once they have arrived */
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

static bool attempt_to_meet(struct rendezvous *rendezvous, const struct team *team,
                            int64_t patience_ns, bool in_time)
{
    struct attempt *kept = malloc(sizeof(*kept)), spare;
    struct attempt *attempt = kept ? kept : &spare;
    int64_t end_ns = weir_clock_wall_ns() + patience_ns;

    drop_finished(&rendezvous->unfinished);
    attempt->last_call_ns = end_ns - min64(GRACE_NS, patience_ns / 4);
    MPI_Iallreduce(MPI_IN_PLACE, &attempt->last_call_ns, 1, MPI_INT64_T, MPI_MIN, team->comm,
                   &attempt->requests[ARRIVAL]);
    /* Once a rank has stayed away, waiting for it again and again would only lose time. */
    bool saw_all = !rendezvous->unfinished && ends_within(&attempt->requests[ARRIVAL], patience_ns);
    bool too_late = saw_all && in_time && weir_clock_wall_ns() > attempt->last_call_ns;

    attempt->all_came = saw_all && !too_late;
    MPI_Iallreduce(MPI_IN_PLACE, &attempt->all_came, 1, MPI_INT, MPI_LAND, team->comm,
                   &attempt->requests[VOTE]);
    if (too_late)
        ends_within(&attempt->requests[VOTE],
                    min64(attempt->last_call_ns + GRACE_NS, end_ns) - weir_clock_wall_ns());
    if ((!saw_all || too_late) && kept) {
        kept->next = rendezvous->unfinished;
        rendezvous->unfinished = kept;
        return false;
    }
    team_wait(attempt->requests, STEPS);
    bool all_came = attempt->all_came;

    free(kept);
    return all_came;
}

bool rendezvous_try(struct rendezvous *rendezvous, const struct team *team, int64_t patience_ns)
{
    return attempt_to_meet(rendezvous, team, patience_ns, false);
}

bool rendezvous_try_in_time(struct rendezvous *rendezvous, const struct team *team,
                            int64_t patience_ns)
{
    return attempt_to_meet(rendezvous, team, patience_ns, true);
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
