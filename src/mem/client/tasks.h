/* Tasks: the requests for which a node joins the file as a client, like any rank. */
#ifndef WEIR_MEM_CLIENT_TASKS_H
#define WEIR_MEM_CLIENT_TASKS_H

#include "mem/rpc/cluster.h"

int tasks_run(struct cluster *cluster, const struct request *request, const void *payload,
              struct weir_error *err);

#endif
