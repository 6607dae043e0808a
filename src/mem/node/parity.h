/* The parities that a node keeps for other nodes' fragments. */
#ifndef WEIR_MEM_NODE_PARITY_H
#define WEIR_MEM_NODE_PARITY_H

#include "mem/node/session_ref.h"

/* Takes only room that costs nothing. */
int parity_store(struct session_ref *ref, uint32_t number, const struct group *group,
                 const char *bytes, uint32_t length, struct weir_error *err);

/* Appends the group and the bytes to `out`. -EBADMSG if the parity is damaged or gone. */
int parity_read(struct session_ref *ref, uint32_t number, byte_list *out, struct weir_error *err);

#endif
