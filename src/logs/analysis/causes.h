/* Splitting the time that a run waited for one file among its causes. Each takes its part from
 * what the earlier ones have left, so no second is counted twice. */
#ifndef WEIR_LOGS_ANALYSIS_CAUSES_H
#define WEIR_LOGS_ANALYSIS_CAUSES_H

#include "logs/analysis/findings.h"

/* Each runs on the one before. */
enum layer {
    LAYER_STORAGE, /* POSIX, STDIO, DAOS */
    LAYER_MPIIO,
    LAYER_LIBRARY, /* HDF5, PnetCDF */
    LAYERS
};

enum {
    TIME_META = 2, /* after the two directions */
    TIME_PARTS
};

/* What all ranks did to a file in one layer. Pairs are by direction. */
struct activity {
    int64_t bytes[2], calls[2], small_calls[2], backward_calls[2], stream_calls[2];
    int64_t opens, stats, seeks, syncs, unaligned_calls, stream_bytes;
    int64_t collective_calls[2], views, datasets;
    double summed_seconds[2];
    struct longest_call {
        double seconds;
        int64_t bytes;
        int way, rank;
    } longest;
};

/* One rank, against all on the same files. */
struct load {
    double seconds, mean_seconds;
    double bytes, all_bytes, squared_bytes;
    int64_t ranks;
};

struct file_evidence {
    int64_t key;
    enum layer top;
    const char *library;
    const struct activity *layers[LAYERS]; /* NULL where it has no record */
    int64_t rank, ranks;                   /* the one that waited, or -1; those that opened it */
    double seconds, own_seconds;           /* that the run waited; of its slowest rank */
    double mpiio_seconds, mpiio_meta_seconds, storage_seconds[TIME_PARTS];
    int64_t size, stripes; /* 0 if not known */
    bool is_on_slow_target, is_on_network;
    bool is_all_files; /* a run's totals */
    struct load load;
};

/* Whether it is shared, and narrower than it should be. Gives the stripes that it should have. */
int64_t causes_wanted_stripes(const struct file_evidence *file);

void causes_judge_file(struct diagnosis *diagnosis, const struct run *run,
                       const struct file_evidence *file);

/* After all files. Sets what follows from their number. */
void causes_conclude(struct diagnosis *diagnosis, struct run *run);

/* For a run without records. Sets its waited_seconds, packed_findings, fine_seconds and fine_sign.
 * `known_sign` may be NULL. */
void causes_judge_totals(struct run *run, const char *known_sign);

#endif
