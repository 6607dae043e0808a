/* The memory files as a read-only file system, through FUSE. */
#ifndef WEIR_MEM_ADMIN_MOUNT_H
#define WEIR_MEM_ADMIN_MOUNT_H

#include "mem/client/mem.h"

/* A file appears below `folder` at its absolute path. Returns when the folder is unmounted, or on
 * SIGINT, SIGTERM or SIGHUP. */
int mount_serve(struct cluster *cluster, const char *folder, struct weir_error *err);

#endif
