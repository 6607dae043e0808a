/* Gathering a run's MPI-IO files into groups, beside what the file system saw of each. */
#ifndef WEIR_LOGS_READ_GROUPING_H
#define WEIR_LOGS_READ_GROUPING_H

#include "darshan/log.h"
#include "logs/read/digest.h"

struct mpiio_file {
    uint64_t id;
    int64_t group; /* -1 until it has a name */
    int64_t ranks, bytes[2], independent_calls[2], collective_calls[2], syncs, views;
    double seconds, ended[2];
};

/* For a record of DARSHAN_MPIIO, whose slowest rank took so long. */
void grouping_add(struct digest *digest, const struct darshan_record *record, double seconds);

/* Whether the name of this record is still to be given. */
bool grouping_wants_name(const struct digest *digest, uint64_t id);

/* `mount` may be NULL. */
void grouping_name(struct digest *digest, uint64_t id, const char *name,
                   const struct darshan_mount *mount);

/* Packs the costliest groups into the run. */
void grouping_finish(struct digest *digest);
void grouping_release(struct digest *digest);

#endif
