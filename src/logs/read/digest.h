/* Boiling a log's records down to the figures of its run. */
#ifndef WEIR_LOGS_READ_DIGEST_H
#define WEIR_LOGS_READ_DIGEST_H

#include "common/units.h"
#include "darshan/log.h"
#include "logs/read/timing.h"

/* No real counter comes near this, and no sum of a few can overflow. */
#define DIGEST_LARGEST_COUNT (INT64_C(1) << 58)

struct digest_file {
    int64_t bytes[2], calls[2], top_offset[2], small_calls[2];
    int64_t first_rank;
    int stripes; /* 0 if not known */
    bool shared;
    int64_t users[2];      /* ranks that may have moved bytes */
    double summed_seconds; /* in transfers, over all ranks */
    double slowest_seconds;
};

/* The state of grouping.h. */
struct grouping {
    struct weir_index file_index, group_index;
    WEIR_ARRAY(struct mpiio_file) files;
    WEIR_ARRAY(struct gathered_group) groups;
};

struct digest {
    struct run *run;
    const struct darshan_job *job;
    struct weir_index file_index;
    WEIR_ARRAY(struct digest_file) files;
    int64_t files_with_bytes;
    int64_t stored_bytes[2]; /* by the interfaces that MPI-IO may use */
    int64_t staged_bytes[2]; /* of those, in the files through which weir mem writes back */
    uint64_t costliest_id;
    struct timing timing;
    struct grouping grouping;
};

/* 0 if the record lacks the field. */
static inline int64_t digest_count(const struct darshan_record *record, int index)
{
    return index < 0 ? 0 : min64(max64(record->values[index].number, 0), DIGEST_LARGEST_COUNT);
}

static inline void digest_sum(int64_t *total, int64_t count)
{
    *total = min64(*total + count, DIGEST_LARGEST_COUNT);
}

struct mpiio_counts {
    int64_t bytes, independent, collective, nonblocking;
};

struct mpiio_counts digest_mpiio_counts(const struct darshan_record *record, int way);

/* Describes the job in the run, and zeroes its figures. */
void digest_start(struct digest *digest, struct run *run, const struct darshan_job *job);

/* A guess at the number of files, which only saves time. */
void digest_expect(struct digest *digest, int64_t files);

/* For DARSHAN_MPIIO, and the modules whose bytes reach storage: POSIX, STDIO, and DAOS or DFS.
 * Returns the seconds of the record's slowest rank, or NaN. */
double digest_add(struct digest *digest, enum darshan_module_id id,
                  const struct darshan_record *record);

void digest_finish(struct digest *digest);
void digest_release(struct digest *digest);

/* NULL if no record has this id. */
struct digest_file *digest_file(const struct digest *digest, uint64_t id);

#endif
