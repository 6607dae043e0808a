/* From the view `runs` to the tables of behaviours, slow-downs, incidents and findings. */
#ifndef WEIR_LOGS_ANALYSIS_ANALYSIS_H
#define WEIR_LOGS_ANALYSIS_ANALYSIS_H

#include "logs/run.h"
#include "logs/store/store.h"

/* SQL for a run's application without its uid. */
#define ANALYSIS_PROGRAM "regexp_replace(app, '_-?[0-9]+$', '')"

/* And without a Python program's script, which leaves what weir run knows it by. */
#define ANALYSIS_EXECUTABLE "regexp_replace(" ANALYSIS_PROGRAM ", '^(python[0-9.]*):.*', '\\1')"

/* A query for who loses most in fine-grained MPI-IO: `key`, core-hours, those as a percentage of
 * these runs', the runs, and the sign in the costliest. */
#define ANALYSIS_CANDIDATES(key)                                                                   \
    "SELECT " key ", sum(fine_seconds * nprocs) / 3600 AS lost, "                                  \
    "100 * sum(fine_seconds * nprocs) / sum(run_seconds * nprocs) AS share, count(*), "            \
    "arg_max(fine_sign, fine_seconds * nprocs) FROM runs "                                         \
    "WHERE fine_seconds > 0 AND run_seconds > 0 AND " RUN_COUNTS " GROUP BY 1 "                    \
    "HAVING (share >= 1 AND lost >= 1e-4) OR lost >= 1 ORDER BY lost DESC, 1"

enum analysis_method {
    METHOD_WEIR,
    METHOD_LION
};

struct analysis_settings {
    int method;       /* enum analysis_method; -1: that of the stored analysis */
    int64_t min_runs; /* 0: that of the stored analysis, or the method's own */
    /* The selection. Empty texts and -1 select all. */
    const char *user, *app;
    int64_t since, until;
    bool anonymous;
};

bool analysis_selects(const struct analysis_settings *settings);

/* Fails if it selects no run. */
int analysis_check_selection(struct store *store, const struct analysis_settings *settings,
                             struct weir_error *err);

/* Makes the views `runs`, of the selected ones, and `population`, which they are judged among,
 * and the views of their parts. */
void analysis_view_runs(struct store *store, const struct analysis_settings *settings);

/* Removes from the tables what does not concern the selected runs. */
void analysis_keep_chosen(struct db *db, const struct analysis_settings *settings,
                          const char *app_column);

/* Makes the tables in memory, with the table `analysis` for the settings. */
void analysis_compute(struct store *store, const struct analysis_settings *settings);
void analysis_save(struct store *store);

/* Whether a query may need one of the tables. */
bool analysis_is_named_in(const char *sql);

/* Views the stored tables if they are current and the settings ask for nothing else, and otherwise
 * computes them. */
void analysis_obtain(struct store *store, const struct analysis_settings *settings);

#endif
