/* Boiling a log's records down to the figures of its run. */
#ifndef WEIR_LOGS_READ_DIGEST_H
#define WEIR_LOGS_READ_DIGEST_H

#include "darshan/log.h"
#include "logs/read/timing.h"

struct digest_file {
    int64_t bytes[2], top_offset[2], small_calls[2];
    int64_t first_rank;
    bool shared;
    int64_t users[2];      /* ranks that may have moved bytes */
    double summed_seconds; /* in transfers, over all ranks */
    double slowest_seconds;
};

struct digest {
    struct run *run;
    const struct darshan_job *job;
    struct weir_index file_index;
    WEIR_ARRAY(struct digest_file) files;
    int64_t files_with_bytes;
    uint64_t costliest_id;
    struct timing timing;
};

/* Describes the job in the run, and zeroes its figures. */
void digest_start(struct digest *digest, struct run *run, const struct darshan_job *job);

/* A guess at the number of files, which only saves time. */
void digest_expect(struct digest *digest, int64_t files);

/* For DARSHAN_MPIIO, and the modules whose bytes reach storage: POSIX, STDIO, and DAOS or DFS. */
void digest_add(struct digest *digest, enum darshan_module_id id,
                const struct darshan_record *record);

void digest_finish(struct digest *digest);
void digest_release(struct digest *digest);

/* NULL if no record has this id. */
const struct digest_file *digest_file(const struct digest *digest, uint64_t id);

#endif
