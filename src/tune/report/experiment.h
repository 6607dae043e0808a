/* The periods of any number of clients, reduced to one comparison for each pair of periods.
 *
 * A client is only compared with itself, in the same job and the same kind of work, over the two
 * periods of a pair. Clients share servers and coins, so they are not independent: the pair is
 * the unit of the statistics. A client's period takes a few bits of memory, so that it counts once.
 */
#ifndef WEIR_TUNE_REPORT_EXPERIMENT_H
#define WEIR_TUNE_REPORT_EXPERIMENT_H

#include "common/hash.h"
#include "tune/period.h"

/* Whose periods may be compared. */
struct period_source {
    const char *host, *job, *filesystem;
    int64_t pid;
    bool dry_run;
};

/* Sums over the clients. Each log is of a tuned figure over an untuned one, times its weight. */
struct contrast {
    double weight, log_rate, log_latency, seconds;
};

struct pair {
    int series;
    double start_seconds; /* since 1970 */
    struct contrast of[WORK_KINDS];
};

/* The pairs of one file system. Dry runs are kept apart. */
struct series {
    struct filesystem_name name;
    bool dry_run;
    int64_t clients, periods;
};

/* Numbers of periods or of pairs, as a bitmap for each daemon. */
struct number_set {
    struct weir_index index;
    WEIR_ARRAY(uint64_t) words;
};

/* Start from { 0 }. */
struct experiment {
    WEIR_ARRAY(struct series) series;
    WEIR_ARRAY(struct pair) pairs;
    WEIR_ARRAY(struct open_pair) open; /* each daemon's latest, on each file system */
    struct weir_index series_index, pair_index, open_index, client_index;
    struct number_set seen_periods, counted_pairs;
    int64_t periods;
};

/* Those of one source come in the order of time; a pair that is torn apart is lost. */
void experiment_add(struct experiment *experiment, const struct period_source *source,
                    const struct period *period);

/* After the last period. */
void experiment_finish(struct experiment *experiment);
void experiment_release(struct experiment *experiment);

#endif
