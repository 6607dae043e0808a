/* The tuner on a real node: its clock, its signals, its lock and its files. */
#ifndef WEIR_TUNE_DAEMON_DAEMON_H
#define WEIR_TUNE_DAEMON_DAEMON_H

#include <signal.h>

#include "tune/daemon/jobs.h"
#include "tune/daemon/log.h"
#include "tune/daemon/metrics.h"
#include "tune/daemon/state.h"
#include "tune/samples.h"

/* What SIGHUP may change. */
struct daemon_settings {
    struct tuner_config tuner;
    int metrics_detail;
    uint64_t stamp; /* differs if the rest may; 0 without a file */
};

/* A path that is NULL is not used; but the log then goes to standard output, unless `quiet`. */
struct daemon_config {
    struct daemon_settings settings; /* before the file's */
    const char *root, *model_path, *log_path, *metrics_path, *samples_path;
    bool quiet;
    int (*load_settings)(const void *self, struct daemon_settings *settings,
                         struct weir_error *err);
    const void *self;
};

struct daemon {
    struct daemon_config config;
    struct daemon_settings settings;
    struct jobs jobs;
    struct tuner tuner;
    struct model model;
    struct state state;
    struct log log;
    action_counts actions;
    struct sample_file samples;
    char collection[48];
    const char *workload; /* NULL: real jobs, of which each minute is a run */
    int64_t run;
    int64_t start_ns, metrics_ns;
    bool stopping, pause_confirmed, state_failed, metrics_failed;
    sigset_t signals;
};

/* Blocks the signals that it handles. Close it even if this fails. */
int daemon_open(struct daemon *daemon, const struct daemon_config *config, const struct node *node,
                struct weir_error *err);

/* Waits for the next tick and tunes. False once a signal has asked it to stop. */
bool daemon_step(struct daemon *daemon);

/* Restores the settings. */
int daemon_close(struct daemon *daemon, struct weir_error *err);

#endif
