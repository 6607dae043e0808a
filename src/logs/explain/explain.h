/* What a run or a job did, what cost it time, and how it stands among its peers. */
#ifndef WEIR_LOGS_EXPLAIN_EXPLAIN_H
#define WEIR_LOGS_EXPLAIN_EXPLAIN_H

#include "logs/store/store.h"

/* Both print to standard output, and write the page unless that is NULL. */
struct explain_output {
    bool json;
    const char *page, *zone;
};

/* As JSON, each run is an object on a line of its own. */
int explain_logs(char *const *paths, int count, const struct explain_output *output,
                 struct weir_error *err);

/* Needs the tables of an analysis. */
int explain_job(struct store *store, int64_t jobid, const struct explain_output *output,
                struct weir_error *err);

#endif
