/* Clusters that need no MPI, and what the settings say of any. */
#ifndef WEIR_MEM_SITE_H
#define WEIR_MEM_SITE_H

#include "mem/rpc/cluster.h"
#include "settings/settings.h"

/* A cluster of this node alone. */
void site_alone(const struct settings *settings, uint64_t job, struct cluster *cluster);

/* Names the folder anew, once the cluster knows its own node. `twin` is as in folder_name. */
void site_configure(const struct settings *settings, struct cluster *cluster, int twin);

/* For a process that ends without the next: frees what it can while other threads go on. */
void site_abandon(struct cluster *cluster);

/* After mem_finish. The cluster refuses all files from then on. */
void site_detach(struct cluster *cluster);

/* This process as each of `count` nodes on this host; with 0, as all that have a folder. The result
 * is the first of them. NULL if memory is short. */
struct cluster *site_open_host(const struct settings *settings, int count);
void site_close_host(struct cluster *first);

#endif
