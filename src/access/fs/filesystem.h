/* A file system as a row of a table: what it allows, and what it costs. */
#ifndef WEIR_ACCESS_FS_FILESYSTEM_H
#define WEIR_ACCESS_FS_FILESYSTEM_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

#include "access/plan/costs.h"

/* As statfs gives it. */
#define FILESYSTEM_LUSTRE_MAGIC 0x0bd00bd0

/* When a read gives the bytes that another node has written. */
enum coherence {
    FRESH_UNKNOWN,
    FRESH_ALWAYS,
    FRESH_UNDER_LOCK, /* a client sees and publishes changes only around a lock */
    FRESH_PAST_CACHE, /* its page cache lags, even under a lock; O_DIRECT needs no alignment */
};

struct filesystem {
    const char *name;
    bool local;              /* all who use it share one page cache */
    bool maps;               /* mapping its files is safe and fast */
    bool reserves;           /* allocating a range at once makes writing it faster */
    bool fills_mapped_holes; /* a load from a hole allocates memory for good */
    bool locks;              /* range locks hold between all nodes; never with FRESH_UNKNOWN */
    bool unsound_eof;        /* a read that meets the end of a growing file can give wrong bytes */
    /* One server keeps the locks of all files, so a write takes none, and no gap is rewritten. */
    bool writes_unlocked;
    bool stale_names; /* see names.h */
    bool lustre, daos;
    enum coherence coherence;
    struct costs costs;
};

/* What is not known is taken to be shared between nodes, and without locks. */
struct filesystem filesystem_of(int fd);

struct filesystem filesystem_of_folder(const char *path);

/* What one process has found out about a mount, which spares the others of its node the mount table
 * and the requests to its servers. */
struct mount_note {
    int64_t device;
    int64_t row; /* 0: it says nothing */
    int64_t locks;
};

/* The same for a file that is about to be used: with its block, and with locks only if its server
 * answers for them. A device has a row of its own. It takes `note` if that is of the file's mount,
 * and otherwise makes it so. */
struct filesystem filesystem_of_file(int fd, const struct statx *status, struct mount_note *note);

/* From a line of /proc/mounts, without asking a server that may be down. */
struct filesystem filesystem_of_mount(const char *type, const char *options);

/* Local, or not known to be shared. */
bool filesystem_may_be_local(const struct filesystem *traits);

/* Whether the file's server answers a query for locks. */
bool filesystem_locks_answer(int fd);

/* From a mount's options, as /proc/mounts gives them. */
bool filesystem_lustre_locks(const char *options);
bool filesystem_nfs_locks(const char *options);

#endif
