/* The node whose files lie in /sys and /proc, or in a copy of those. */
#ifndef WEIR_TUNE_CLIENT_FILES_H
#define WEIR_TUNE_CLIENT_FILES_H

#include "tune/client/node.h"

/* `root` stands for "/". Fails if there is no Lustre. Leaves the page size to the caller. */
int files_open(const char *root, struct node *node, struct weir_error *err);

/* Each fails with what to do, if a mount's counters cannot be read or its knobs written. */
int files_check_counters(const struct node *node, struct weir_error *err);
int files_check_knobs(const struct node *node, struct weir_error *err);

#endif
