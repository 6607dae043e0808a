/* A client of NFS keeps a folder's names for up to a minute. It then misses a file that another
 * node has made, or opens the one that has been renamed away since. */
#ifndef WEIR_ACCESS_FS_NAMES_H
#define WEIR_ACCESS_FS_NAMES_H

#include <stdbool.h>
#include <stdint.h>

/* Has the client ask whether the folders on `path` have changed, and forget their names if so. */
void names_refresh(const char *path);

/* After that: whether the name leads to this inode. */
bool names_lead_to(const char *path, uint64_t inode);

#endif
