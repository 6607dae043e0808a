/* A file for the text-file collector of Prometheus' node exporter. */
#ifndef WEIR_TUNE_DAEMON_METRICS_H
#define WEIR_TUNE_DAEMON_METRICS_H

#include "tune/tuner.h"

typedef WEIR_ARRAY(struct action_count {
    const char *action;
    int64_t count;
}) action_counts;

enum metrics_detail {
    METRICS_BY_FILESYSTEM,
    METRICS_BY_DEVICE
};

/* `action` is a literal. */
void metrics_count(action_counts *counts, const char *action);

int metrics_write(const char *path, enum metrics_detail detail, const struct tuner *tuner,
                  const action_counts *counts, bool running, struct weir_error *err);

#endif
