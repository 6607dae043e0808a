/* What one run did, what cost it time, and how it stands among its peers. On standard output. */
#ifndef WEIR_LOGS_EXPLAIN_H
#define WEIR_LOGS_EXPLAIN_H

#include "logs/store/store.h"

/* As JSON, each run is an object on a line of its own. */
int explain_log(const char *path, bool json, struct weir_error *err);

/* Needs the tables of an analysis. */
int explain_job(struct store *store, int64_t jobid, bool json, struct weir_error *err);

#endif
