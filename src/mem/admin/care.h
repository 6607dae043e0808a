/* What `weir mem` does to a file. */
#ifndef WEIR_MEM_ADMIN_CARE_H
#define WEIR_MEM_ADMIN_CARE_H

#include <stdio.h>

#include "mem/admin/status.h"

/* Loads what no node holds yet: in equal blocks, or round-robin. */
int care_put(struct cluster *cluster, const char *name, bool round_robin, struct weir_error *err);

/* Writes nothing unless all of the file can be had. */
int care_cat(struct cluster *cluster, const char *name, FILE *out, struct weir_error *err);

/* Restores missing fragments, and then the redundancy: the file's own if `wanted` is none. */
int care_rebuild(struct cluster *cluster, const char *name, enum redundancy wanted,
                 struct weir_error *err);

/* Drops a file's fragments; or, if it has none, its partial flag. */
int care_remove(struct cluster *cluster, const char *name, struct weir_error *err);

/* Drops every file that no job uses, unless it is the only copy. */
int care_clean(struct cluster *cluster, struct weir_error *err);

#endif
