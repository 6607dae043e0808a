/* The log of decisions: a JSON object on each line. */
#ifndef WEIR_TUNE_DAEMON_LOG_H
#define WEIR_TUNE_DAEMON_LOG_H

#include <stdio.h>

#include "tune/tuner.h"

/* Of the daemon as a whole. */
void log_event(FILE *log, const char *action, const char *reason);

void log_decision(FILE *log, const struct target *target, const struct setting *from,
                  const struct decision *decision, bool dry_run);

#endif
