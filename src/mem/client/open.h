/* Opening a file: judging what the nodes have against PATH, and beginning or joining a session. */
#ifndef WEIR_MEM_CLIENT_OPEN_H
#define WEIR_MEM_CLIENT_OPEN_H

#include "mem/client/mem.h"

enum {
    OPEN_FLUSH_FIRST = MEM_USE_DISK + 1
};

/* As mem_open, for a resolved path. Unless the options leave unflushed bytes alone, it says
 * OPEN_FLUSH_FIRST where it finds some that are due. */
int open_resolved(struct cluster *cluster, const char *path, const struct mem_options *options,
                  struct mem_file **out, struct weir_error *err);

#endif
