/* What a run or a job did, what cost it time, and how it stands among its peers. */
#ifndef WEIR_LOGS_EXPLAIN_EXPLAIN_H
#define WEIR_LOGS_EXPLAIN_EXPLAIN_H

#include "logs/analysis/analysis.h"

/* Both print to standard output, and write the page unless that is NULL. */
struct explain_output {
    bool json;
    const char *page, *zone;
};

/* As JSON, each run is an object on a line of its own. */
int explain_logs(char *const *paths, int count, const struct explain_output *output,
                 struct weir_error *err);

/* Needs the tables of an analysis. Of jobs that share the id, it takes the latest that fits the
 * `user` and `until` of `choice`. */
int explain_job(struct store *store, int64_t jobid, const struct analysis_settings *choice,
                const struct explain_output *output, struct weir_error *err);

#endif
