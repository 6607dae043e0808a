/* Parity over dirty fragments; what is clean has PATH to come back from. The caller has the file
 * to itself, or holds its mutex. */
#ifndef WEIR_MEM_CLIENT_REDUNDANCY_H
#define WEIR_MEM_CLIENT_REDUNDANCY_H

#include "mem/client/file.h"
#include "mem/client/global_state.h"

/* Has the nodes make parities, for a file that has none. It needs two nodes. */
int redundancy_protect(struct mem_file *file, const struct global_state *global,
                       enum redundancy kind, struct weir_error *err);

/* One node's part in that: one parity. */
int redundancy_make_parity(struct mem_file *file, const struct group_plan *plan,
                           struct weir_error *err);

/* Works a missing fragment out, into FRAGMENT_BYTES of aligned room. -EBADMSG if it is lost. */
int redundancy_recover(struct mem_file *file, uint32_t index, char *bytes, uint32_t *length,
                       struct weir_error *err);

/* Checks every fragment, and gives a node those that are missing and can be worked out. */
int redundancy_heal(struct mem_file *file, struct weir_error *err);

#endif
