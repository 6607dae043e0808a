/* What a file system allows. */
#ifndef WEIR_ACCESS_FS_FILESYSTEM_H
#define WEIR_ACCESS_FS_FILESYSTEM_H

#include <stdbool.h>

struct filesystem {
    const char *name;
    bool local;              /* all who use it share one page cache */
    bool maps;               /* mapping its files is safe and fast */
    bool reserves;           /* allocating a range at once makes writing it faster */
    bool fills_mapped_holes; /* a load from a hole allocates memory for good */
    bool locks;              /* byte-range locks hold between all nodes */
    bool stale_cache;        /* a client sees and publishes changes only around a lock */
    bool lustre;
};

/* What is not known is taken to be shared between nodes, and without locks. */
struct filesystem filesystem_of(int fd);

/* From a mount's options, as /proc/mounts gives them. */
bool filesystem_lustre_locks(const char *options);
bool filesystem_nfs_locks(const char *options);

#endif
