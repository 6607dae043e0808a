/* A trial between nodes, for a file system whose row does not say whether read-modify-write is
 * safe.
 *
 * One rank of each node must be stopped by rank 0's lock on a hidden file. Then all add to a
 * counter in it at once, each under the lock, with direct reads and ordinary writes, and no step
 * may be lost, nor the size be stale. The verdict holds for the mount as long as the process lives.
 */
#ifndef WEIR_MPIIO_LOCK_TRIAL_H
#define WEIR_MPIIO_LOCK_TRIAL_H

#include "mpiio/team.h"

/* Collective, with the same result on all ranks. `folder` is the file's, or NULL if this rank could
 * not find it. `token` is the same on all. Any failure means no. */
bool lock_trial_passes(const struct team *team, const char *folder, uint64_t token);

#endif
