/* What prologs and epilogs tell the daemon: which jobs run, and for whom tuning is paused. Each is
 * an empty file beside the state, so it holds whether or not a daemon runs, until a reboot. */
#ifndef WEIR_TUNE_DAEMON_JOBS_H
#define WEIR_TUNE_DAEMON_JOBS_H

#include <stdbool.h>

#include <weir/error.h>

#include "common/memory.h"

enum job_mark {
    JOB_RUNNING,
    JOB_PAUSED,
    JOB_MARKS
};

enum {
    JOB_ID_BYTES = 96,
    JOB_LIST_BYTES = 1024
};

struct jobs {
    bool paused, paused_by_hand;
    /* In order, between commas. A job that pauses also runs. */
    char ids[JOB_MARKS][JOB_LIST_BYTES];
};

/* Whether it can stand in a file's name and in a list. */
bool jobs_id_is_valid(const char *id);

/* A folder that is missing or closed to us has none. */
struct jobs jobs_read(const char *root);

/* The id "" stands for a pause that is no job's. */
int jobs_mark(const char *root, enum job_mark mark, const char *id, struct weir_error *err);

/* NULL stands for all jobs. */
int jobs_unmark(const char *root, enum job_mark mark, const char *id, struct weir_error *err);

/* The daemon's word that it has seen a pause, and has given all settings back. */
void jobs_confirm_pause(const char *root, bool confirmed);
bool jobs_pause_is_confirmed(const char *root);

#endif
