/* A job's time in I/O against that of other jobs' runs that did the same work. */
#ifndef WEIR_LOGS_EXPLAIN_PEERS_H
#define WEIR_LOGS_EXPLAIN_PEERS_H

#include "logs/store/db.h"

struct standing {
    const char *name; /* "no_peers", "slow" or "usual" */
    double seconds, usual_seconds;
    int64_t peers;
    char *sentence; /* the caller frees it */
};

struct standing peers_judge(struct db *db, int64_t jobid);

#endif
