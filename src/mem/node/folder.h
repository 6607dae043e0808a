/* The private folder in which a node keeps one user's fragments. */
#ifndef WEIR_MEM_NODE_FOLDER_H
#define WEIR_MEM_NODE_FOLDER_H

#include <limits.h>
#include <stdbool.h>

#include <weir/error.h>

/* `pattern` is the setting, in which %n stands for `node`. Without a %n, nodes that share a host
 * are told apart by `twin`, their number on it. */
int folder_name(const char *pattern, int node, int twin, char path[PATH_MAX],
                struct weir_error *err);

/* Makes it if need be, and refuses one that another user could read or change, or that other
 * hosts may share. Returns a descriptor. */
int folder_open(const char *path, struct weir_error *err);

#endif
