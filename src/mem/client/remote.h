/* Reading and writing a fragment that another node owns. The caller holds the file's mutex. */
#ifndef WEIR_MEM_CLIENT_REMOTE_H
#define WEIR_MEM_CLIENT_REMOTE_H

#include "mem/client/file.h"

/* Like fragment_transfer. */
int remote_transfer(struct mem_file *file, int node, uint32_t index, const struct transfer *part,
                    unsigned flags, struct weir_error *err);

#endif
