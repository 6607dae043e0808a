/* Work on a file that others have open, for a process that need not have it open itself. */
#ifndef WEIR_MEM_CLIENT_IO_H
#define WEIR_MEM_CLIENT_IO_H

#include "mem/client/mem.h"

/* Writes it back, unless a round after `round` has been, or its writers have gone. */
int io_sync(struct cluster *cluster, struct mem_ticket ticket, uint32_t round,
            struct weir_error *err);

#endif
