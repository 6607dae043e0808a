/* A run: all that the analyses know of one input. docs/logs-tables.md describes the columns.
 * A number that is not known is RUN_UNKNOWN or NaN, and a text NULL. */
#ifndef WEIR_LOGS_RUN_H
#define WEIR_LOGS_RUN_H

#include "darshan/schema.h"
#include "logs/store/store.h"
#include "logs/store/table.h"

#define STATUS_USED "used"
#define STATUS_PARTIAL "partial"
#define STATUS_NO_IO "no_io"
#define STATUS_DUPLICATE "duplicate"
#define STATUS_DAMAGED "damaged"
#define STATUS_NOT_LOG "not_log"

/* SQL for a run that did I/O, and that the analyses count. */
#define RUN_COUNTS "status IN ('" STATUS_USED "', '" STATUS_PARTIAL "')"

/* The same, or one that only opened files. */
#define RUN_IS_SOUND "status IN ('" STATUS_USED "', '" STATUS_PARTIAL "', '" STATUS_NO_IO "')"

/* SQL for a row from format 2, whose log would now tell more. */
#define RUN_IS_OLD "(opens IS NULL AND app IS NOT NULL)"

enum {
    RUN_UNKNOWN = -1
};

/* "Seconds" are those of the slowest process unless they say otherwise. */
struct run_side {
    int64_t bytes, calls, bins[DARSHAN_BINS];
    int64_t shared_files, unique_files;
    double seconds;          /* with the metadata calls on these files */
    double transfer_seconds; /* without */
    int64_t random_calls, repeated_bytes, shared_small_calls;
    int64_t posix_bytes, posix_bins[DARSHAN_BINS];
    double posix_summed_seconds;
    int64_t independent_calls, collective_calls, nonblocking_calls, mpiio_bytes;
    double mpiio_seconds;
    int64_t unseen_bytes; /* its part of the run's; not a column */
    int64_t added_bytes;  /* to `bytes`, of those; not a column */
};

/* Owns its texts, except when it is read from a table. */
struct run {
    char *file, *path, *status, *reason;
    char *app, *lion_app, *user, *exe, *version, *modules, *mount;
    int64_t uid, jobid, nprocs, start, end;
    double run_seconds;
    char *bad_timers;
    bool from_text, mean_times, posix_partial, synthetic;

    struct run_side sides[2];
    double io_seconds, meta_seconds, stdio_seconds;
    int64_t files, meta_calls, stdio_bytes, unaligned_calls, unaligned_buffers;

    char *costliest_file;
    double costliest_seconds;
    double straggler_seconds, straggler_load;
    int64_t straggler_rank;
    double narrow_seconds;
    int64_t narrow_stripes, narrow_bytes;
    char *narrow_file;
    double target_seconds, target_factor;
    int64_t target, target_files;
    int64_t unseen_bytes; /* of MPI-IO, which POSIX did not see; see the sides' added_bytes */
    double fine_seconds;
    char *fine_sign;
    char *packed_groups; /* see file_group.h */

    double waited_seconds, mpiio_seconds;
    int64_t opens, syncs;
    char *packed_files, *packed_findings, *packed_mounts; /* see run_parts.h */
    int64_t mpiio_views;                                  /* not a column */

    /* For collecting. The status and reason before duplicates were looked for: */
    char *own_status, *own_reason;
    uint64_t command_hash; /* of `app` as the command line alone gives it; not a column */
    int64_t fingerprint;
    int64_t source, stamp, ordinal, collected;
    bool ends_source;
};

extern const char *const run_directions[2];

const struct column *run_columns(void);

/* Makes a view of the store's runs, with NULL in the columns that its format lacks. */
void run_view(struct store *store, const char *view);

void run_init(struct run *run, const char *path);
void run_release(struct run *run);

/* Takes `reason` over. It may be NULL. */
void run_set_status(struct run *run, const char *status, char *reason);

/* A copy that is safe to store and show. */
char *run_text(const char *text, int length);

/* Whether its figures go into the statistics. */
bool run_counts(const struct run *run);

#endif
