/* Where a run's files lie: the file system, narrow stripes, and a Lustre target that is slow. */
#ifndef WEIR_LOGS_READ_PLACEMENT_H
#define WEIR_LOGS_READ_PLACEMENT_H

#include "logs/read/digest.h"

/* Each needs a finished digest, and returns the damage of its region or NULL. */
const char *placement_read_layouts(const struct darshan_log *log, struct digest *digest,
                                   uint64_t *narrow_id);
const char *placement_read_names(const struct darshan_log *log, struct digest *digest,
                                 uint64_t narrow_id);

/* Sets the run's mount to the one with the most bytes. `bytes` has a number for each mount. */
void placement_choose_mount(struct digest *digest, const double *bytes);

#endif
