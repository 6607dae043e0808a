/* The files that the process has buffers for, and whether it reaches them in other ways too. */
#ifndef WEIR_ACCESS_BUFFER_INODE_H
#define WEIR_ACCESS_BUFFER_INODE_H

#include "access/buffer/state.h"

/* An empty name stands for the descriptor itself. Asks no server. */
bool file_id_of(int folder, const char *name, struct file_id *id);

static inline bool file_ids_match(struct file_id a, struct file_id b)
{
    return a.inode == b.inode && a.device == b.device;
}

/* NULL if memory is short. */
struct inode *inode_acquire(struct file_id id);
void inode_release(struct inode *inode);

/* Whether Weir sees all of the process's accesses: it watches the calls that take a name, and the
 * program has no descriptor of its own. Finding out spends `worth_ns`, and if that is too little,
 * the answer is no. */
bool inode_is_private(struct inode *inode, double *worth_ns);

#endif
