#ifndef WEIR_MEM_CLIENT_REMOVE_H
#define WEIR_MEM_CLIENT_REMOVE_H

#include "mem/client/mem.h"

/* mem_remove, for a resolved path and a caller who has the latch. */
int remove_latched(struct cluster *cluster, const char *path, bool with_backing,
                   struct weir_error *err);

#endif
