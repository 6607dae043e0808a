/* Reading a device. Each function reads all it can, and returns the first failure. */
#ifndef WEIR_TUNE_CLIENT_PROBE_H
#define WEIR_TUNE_CLIENT_PROBE_H

#include "tune/client/reading.h"

/* One file: enough to tell whether the device is idle. */
int probe_counters(const struct node *node, const struct device *device, struct reading *reading,
                   struct weir_error *err);
int probe_knobs(const struct node *node, const struct device *device, struct reading *reading,
                struct weir_error *err);

/* All but the counters. */
int probe_rest(const struct node *node, const struct device *device, struct reading *reading,
               struct weir_error *err);

/* Fails with the cause and what to do, if there are OSCs and none shows its counters. */
int probe_check_counters(const struct node *node, struct weir_error *err);

/* For a copy of another machine's files: the least page size that fits its largest RPCs. */
int64_t probe_page_bytes(const struct node *node);

#endif
