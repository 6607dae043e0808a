/* Writing the ranks' held bytes together, by two-phase I/O, when they meet.
 *
 * A rank that holds nothing must not pay for this, so it takes no part. One that holds enough tries
 * a rendezvous on a communicator that serves nothing else, and waits no longer than it would take
 * to write alone. If all ranks are in a rendezvous at once they may exchange, whichever calls have
 * led them there. A rank that has waited in vain does not try again until all have caught up, so
 * none is ever more than one try ahead. A sync or a close makes them level.
 *
 * A rank that has seen all arrive must wait for the vote, and so for the others to call the MPI
 * again. That is why ranks meet in calls that wait for all of them anyway, and otherwise only
 * when a log is full, and with a look at the clock.
 */
#ifndef WEIR_MPIIO_COLLECTIVE_MEETING_H
#define WEIR_MPIIO_COLLECTIVE_MEETING_H

#include "mpiio/mpi_file.h"

/* Local, after the open and before the close. */
void meeting_enlist(struct mpi_file *file);
void meeting_delist(struct mpi_file *file);

/* For the files whose ranks are all in `comm`. Returns whether it has left a rendezvous unfinished.
 */
bool meetings_try(MPI_Comm comm);
void meetings_review(const bool *left_one);

/* At the start of a block that waits for all ranks of `comm`. What is not written together stays
 * held. */
#define MEETING(comm)                                                                              \
    const bool meeting __attribute__((cleanup(meetings_review), unused)) = meetings_try(comm)

/* After a write that has filled the log. Leaves nothing held. */
void meeting_when_full(struct mpi_file *file);

/* Collective, for a sync or close: ranks that hold nothing take part too. Leaves nothing held. */
void meeting_of_all(struct mpi_file *file);

#endif
