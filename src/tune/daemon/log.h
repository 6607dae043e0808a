/* The log of decisions: a JSON object on each line. */
#ifndef WEIR_TUNE_DAEMON_LOG_H
#define WEIR_TUNE_DAEMON_LOG_H

#include <unistd.h>

#include "common/fail.h"
#include "tune/tuner.h"

/* A line that cannot be written at once is dropped: no reader may hold up a restore. */
struct log {
    int fd; /* -1: there is no log */
    bool has_dropped;
    bool dry_run;
    const char *jobs; /* borrowed */
};

/* Of the daemon as a whole. */
void log_event(struct log *log, const char *action, const char *reason);

void log_decision(struct log *log, const struct target *target, const struct setting *from,
                  const struct decision *decision);
void log_period(struct log *log, const char *filesystem, const struct period *period);

/* As weir_warn, unless standard error is stalled. */
#define log_warn(...) (log_has_room(STDERR_FILENO) ? weir_warn(__VA_ARGS__) : (void)0)
bool log_has_room(int fd);

#endif
