/* Where a run's files lie: their names and file systems, their stripes, and a Lustre target that is
 * slow. */
#ifndef WEIR_LOGS_READ_PLACEMENT_H
#define WEIR_LOGS_READ_PLACEMENT_H

#include "logs/read/account.h"

/* Each needs a finished digest, and returns the damage of its region or NULL. */
const char *placement_read_layouts(const struct darshan_log *log, struct digest *digest);
const char *placement_read_names(const struct darshan_log *log, struct digest *digest,
                                 struct account *account);

/* Sets the run's mount to the busiest, and packs all. There is a row for each of the job's. */
void placement_set_mounts(struct digest *digest, const struct run_mount *mounts);

#endif
