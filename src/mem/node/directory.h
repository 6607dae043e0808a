/* What a node remembers for its whole job: who owns some blocks of fragments, a file's size, and
 * latches. A hash deals these duties out among the nodes. */
#ifndef WEIR_MEM_NODE_DIRECTORY_H
#define WEIR_MEM_NODE_DIRECTORY_H

#include "mem/node/session_ref.h"

/* Each fragment of the block that has no owner gets the one wished for, if any. */
int directory_claim(struct session_ref *ref, uint32_t block, const uint16_t *wishes,
                    struct place *places, struct weir_error *err);
int directory_publish(struct session_ref *ref, const struct published *entries, int64_t count,
                      struct weir_error *err);

/* Forgets the owners of the fragments from `first` on. Needs the table's lock. */
void directory_cut(struct session_ref *ref, uint32_t first);

/* Raises the size to at least `size`, and returns it. */
int64_t directory_grow(struct session_ref *ref, int64_t size);

/* -EAGAIN while another has it. */
int directory_take_latch(struct node *node, uint64_t name, struct latch_value *value,
                         struct weir_error *err);
void directory_give_latch(struct node *node, uint64_t name, const struct latch_value *value);

#endif
