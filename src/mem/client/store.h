/* A memory file as a store. */
#ifndef WEIR_MEM_CLIENT_STORE_H
#define WEIR_MEM_CLIENT_STORE_H

#include "access/store.h"
#include "mem/client/mem.h"

/* As mem_open, for the first rank of an open. It also gets the ticket for the others. */
int mem_store_open(struct cluster *cluster, const char *name, const struct mem_options *options,
                   struct mem_ticket *ticket, struct store **out, struct weir_error *err);

/* As mem_join. */
int mem_store_join(struct cluster *cluster, struct mem_ticket ticket,
                   const struct mem_options *options, struct store **out, struct weir_error *err);

#endif
