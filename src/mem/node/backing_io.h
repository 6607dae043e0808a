/* Moving fragments between a node and the file system. The caller holds the fragment's lock. */
#ifndef WEIR_MEM_NODE_BACKING_IO_H
#define WEIR_MEM_NODE_BACKING_IO_H

#include "mem/node/manifest.h"
#include "mem/node/node.h"

/* A consistent copy of a file's head. Takes the table's lock. */
struct head backing_head(const struct node *node, const struct record *file);

/* The caller frees it. */
int backing_manifest(const struct node *node, const struct record *file, struct manifest **out,
                     struct weir_error *err);

/* Bytes of PATH that lie below the head's base_bytes. -ESTALE if PATH has changed. */
int backing_read_home(struct node *node, const struct record *file, char *bytes, int64_t size,
                      int64_t offset, struct weir_error *err);

/* Lets go of PATH, so that a file that is removed frees its blocks. */
void backing_forget_home(struct node *node);

/* To and from the staging file. -EBADMSG if what comes back fails its checksum. */
int backing_spill(const struct node *node, const struct record *file, struct record *fragment,
                  const char *bytes, struct weir_error *err);
int backing_read_spilled(const struct node *node, const struct record *file,
                         const struct record *fragment, char *bytes, struct weir_error *err);

#endif
