/* What the steps of an analysis share. */
#ifndef WEIR_LOGS_ANALYSIS_MODEL_H
#define WEIR_LOGS_ANALYSIS_MODEL_H

#include "logs/analysis/points.h"
#include "logs/store/table.h"

/* A run, with what outlives its row. */
struct launch {
    char *file;
    const char *user, *mount;
    int64_t jobid, nprocs, start, end, target;
    double surprise[2]; /* by direction: deviations below its level; NaN if not judged */
};

/* A run with no job id is a job of its own. */
static inline uint64_t launch_job(const struct launch *launch)
{
    return launch->jobid > 0 ? (uint64_t)launch->jobid : ~(uint64_t)(uintptr_t)launch;
}

/* A run in one direction. */
struct member {
    struct launch *launch;
    int64_t point, visit, cluster, bytes, shared_files, unique_files;
    double perf;  /* bytes a second; NaN if the timers are unsound */
    double z;     /* of its logarithm, within the behaviour */
    double level; /* the logarithm of the behaviour's usual speed at the time */
};

typedef WEIR_ARRAY(struct member) member_list;

/* The launches of one batch job in one behaviour, which count as one observation. */
struct visit {
    const struct launch *launch; /* the first */
    int64_t end, runs;
    double log_perf, level; /* the median; and as in a member */
    double dip;             /* how far a passing slow-down has lowered the level */
    double sum, squares;    /* of the speeds */
};

typedef WEIR_ARRAY(struct visit) visit_list;

/* Of the speeds. The CoV and its 95% interval are in percent. */
struct variation {
    double mean, cov, low, high;
};

struct variation variation_of(const visit_list *visits);
double variation_cov(double count, double sum, double squares);

struct slowdown {
    int64_t last_fast;    /* the start of the last job before it */
    int64_t since, until; /* until is -1 while it lasts */
    int64_t jobs;
    double before, after; /* bytes a second */
};

typedef WEIR_ARRAY(struct slowdown) slowdown_list;

/* Sets the level of each visit, and adds the lasting slow-downs. Visits are in order of time.
 * Returns their deviation from the levels. */
double levels_find(visit_list *visits, slowdown_list *slowdowns);

/* How a visit fared against its behaviour's level. */
struct sighting {
    const struct launch *launch;
    const char *app;
    int64_t end;
    double residual, dip, deviation; /* in logarithms; negative is slow */
    bool explained;                  /* by an incident */
};

typedef WEIR_ARRAY(struct sighting) sighting_list;

/* Makes the tables `incidents` and `victims`. Texts that are equal must be the same pointer. */
void incidents_find(struct db *db, sighting_list *sightings);

/* Makes the table `suspects`, of `incidents` and `run_mounts`. */
void suspects_find(struct db *db);

/* Makes the tables `members`, `behaviours` and `slowdowns`, then `incidents`. */
struct describer;

struct describer *describer_create(struct db *db, int64_t min_runs);
/* The members of one application, by direction, with their clusters. Reorders them. */
void describer_add(struct describer *describer, const char *app, member_list members[2]);
void describer_finish(struct describer *describer);

#endif
