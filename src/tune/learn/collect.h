/* Samples from a real client, whose daemon has the random policy. */
#ifndef WEIR_TUNE_LEARN_COLLECT_H
#define WEIR_TUNE_LEARN_COLLECT_H

#include "tune/daemon/daemon.h"

struct fio_plan {
    const char *folder;
    int64_t runs, run_ns, size_bytes;
};

/* Runs the bundled workloads in turn, in a folder of its own that it removes. Refuses a node on
 * which something else does I/O. */
int collect_under_fio(struct daemon *daemon, const struct fio_plan *plan, struct weir_error *err);

void collect_under_jobs(struct daemon *daemon, int64_t duration_ns);

#endif
