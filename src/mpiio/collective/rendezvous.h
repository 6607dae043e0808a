/* Finding out whether all ranks have started a nonblocking collective call, without waiting for one
 * that has not.
 *
 * Each rank watches a barrier for a limited time, then votes on whether it saw the end. One that
 * did knows that all will vote soon, and waits for the result. One that did not knows the result,
 * and leaves its requests to be finished later. The result may need its help, though, and so not
 * come before it next calls the MPI.
 */
#ifndef WEIR_MPIIO_COLLECTIVE_RENDEZVOUS_H
#define WEIR_MPIIO_COLLECTIVE_RENDEZVOUS_H

#include "mpiio/team.h"

/* Start from { 0 }. */
struct rendezvous {
    struct attempt *unfinished;
};

/* Collective, with the same result on all ranks. A rank with no patience rules it out. */
bool rendezvous_try(struct rendezvous *rendezvous, const struct team *team, int64_t patience_ns);

/* For a call that must not wait that long: it votes against if any rank's time is nearly up. That
 * is judged by the nodes' clocks, on which only the waiting depends. It pairs with the one above.
 */
bool rendezvous_try_in_time(struct rendezvous *rendezvous, const struct team *team,
                            int64_t patience_ns);

/* Local: whether an earlier try still waits for some rank. */
bool rendezvous_is_unfinished(struct rendezvous *rendezvous);

/* Within a blocking collective call. */
void rendezvous_finish(struct rendezvous *rendezvous);

#endif
