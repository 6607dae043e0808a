/* The node whose files lie in /sys and /proc, or in a copy of those. */
#ifndef WEIR_TUNE_CLIENT_FILES_H
#define WEIR_TUNE_CLIENT_FILES_H

#include "tune/client/node.h"

/* `root` stands for "/". Fails if there is no Lustre. Leaves the page size to the caller. */
int files_open(const char *root, struct node *node, struct weir_error *err);

/* Fails with what to do, if there are OSCs and no one's knobs can be written. */
int files_check_knobs(const struct node *node, struct weir_error *err);

#endif
