/* Counts this process's opens through which a file is written together with other nodes. Its other
 * opens of that file then know not to trust their cache. Files may share a count, which costs only
 * speed. Thread-safe. */
#ifndef WEIR_ACCESS_FS_WRITERS_H
#define WEIR_ACCESS_FS_WRITERS_H

#include <stdbool.h>
#include <stdint.h>

struct writers_watch {
    struct writer_count *count;
    long long closed_before;
    bool joined;
};

struct writers_watch writers_watch(uint64_t inode);

/* Counts the watching open itself, or stops doing so. */
void writers_set_joined(struct writers_watch *watch, bool joined);

/* Whether there has been such an open at any time since the watch began. */
bool writers_seen(const struct writers_watch *watch);

#endif
