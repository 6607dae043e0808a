/* What a file system allows. */
#ifndef WEIR_ACCESS_FS_FILESYSTEM_H
#define WEIR_ACCESS_FS_FILESYSTEM_H

#include <stdbool.h>

/* As statfs gives it. */
#define FILESYSTEM_LUSTRE_MAGIC 0x0bd00bd0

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

/* The same from a line of /proc/mounts, without asking a server that may be down. */
struct filesystem filesystem_of_mount(const char *type, const char *options);

/* Local, or not known to be shared. */
bool filesystem_may_be_local(const struct filesystem *traits);

/* Whether the file's server answers a query for locks. */
bool filesystem_locks_answer(int fd);

/* From a mount's options, as /proc/mounts gives them. */
bool filesystem_lustre_locks(const char *options);
bool filesystem_nfs_locks(const char *options);

#endif
