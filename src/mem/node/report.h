/* What a node tells of its files. */
#ifndef WEIR_MEM_NODE_REPORT_H
#define WEIR_MEM_NODE_REPORT_H

#include "mem/node/node.h"

/* The bodies of the replies to OP_REPORT and OP_LIST. */
int report_file(struct node *node, const struct request *request, byte_list *out,
                struct weir_error *err);
void report_paths(struct node *node, byte_list *out);

#endif
