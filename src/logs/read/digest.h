/* Boiling a log's records down to the figures of its run. */
#ifndef WEIR_LOGS_READ_DIGEST_H
#define WEIR_LOGS_READ_DIGEST_H

#include "common/units.h"
#include "darshan/log.h"
#include "logs/analysis/causes.h"
#include "logs/read/timing.h"

/* No real counter comes near this, and no sum of a few can overflow. */
#define DIGEST_LARGEST_COUNT (INT64_C(1) << 58)

/* A record's time: that of its rank, or of the slowest if all share it. */
struct digest_use {
    float seconds[TIME_PARTS], bytes;
    int32_t previous; /* on the same file, from 1 */
    int32_t slot;     /* among the timing's ranks; or -1 less its place among the shared uses */
    enum layer layer;
};

struct shared_use {
    int64_t slowest_rank;
    double summed_seconds, all_bytes, squared_bytes;
};

struct upper_layers {
    struct activity layers[LAYERS - 1];
    const char *library;
    uint64_t dataset_id; /* of the costliest; 0: none */
    double dataset_seconds;
};

struct digest_file {
    uint64_t id;
    struct activity storage;
    struct upper_layers *upper; /* NULL without such a record */
    int64_t top_offset[2];
    double slowest_seconds; /* in the storage layer */
    double own_seconds;     /* in its top layer; these two are account.c's */
    enum layer top;
    int32_t first_rank, last_use;
    int stripes; /* 0 if not known */
    bool stored; /* the storage layer has a record of it */
    bool shared, is_on_slow_target, is_named;
    bool is_beneath; /* its time lies within that of another file */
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
    WEIR_ARRAY(struct upper_layers *) uppers;
    WEIR_ARRAY(struct digest_use) uses;
    WEIR_ARRAY(struct shared_use) shared_uses;
    struct weir_index dataset_index;
    WEIR_ARRAY(double) dataset_seconds;
    uint64_t hdf5_file_id; /* 0 unless there is just one */
    int64_t hdf5_files;
    bool has_network;        /* among its mounts */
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

/* For a module that has a layer; of DAOS and DFS, for one only.
 * Returns the seconds of the record's slowest rank, or NaN. */
double digest_add(struct digest *digest, enum darshan_module_id id,
                  const struct darshan_record *record);

void digest_finish(struct digest *digest);
void digest_release(struct digest *digest);

/* NULL if no record has this id. */
struct digest_file *digest_file(const struct digest *digest, uint64_t id);

/* 0 if it is not known. */
int64_t digest_file_size(const struct digest_file *file);

static inline const struct digest_use *digest_use_at(const struct digest *digest, int32_t place)
{
    return place > 0 ? &digest->uses.at[place - 1] : NULL;
}

#endif
