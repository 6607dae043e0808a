/* Moving bytes between a node and a backing file, through the file store. Thread-safe. */
#ifndef WEIR_MEM_NODE_BACKING_IO_H
#define WEIR_MEM_NODE_BACKING_IO_H

#include "access/store.h"
#include "mem/node/node.h"

/* A process's hold on a backing file, which follows a rename or a removal. It opens the file for
 * reading or writing only when that is needed. */
struct backing_handle;

/* -ENXIO if neither `path` nor another of this process's holds leads to that inode. */
int backing_hold(struct node *node, const char *path, uint64_t inode, struct backing_handle **out,
                 struct weir_error *err);

/* Makes PATH as a head describes it, and notes its mark there. -EEXIST if there is one. */
int backing_create(struct node *node, const char *path, struct head *head, int nodes,
                   struct backing_handle **out, struct weir_error *err);

/* Accepts NULL. */
void backing_release(struct backing_handle *handle);

/* A name for the held file, whatever has become of its own. */
const char *backing_link(const struct backing_handle *handle);

/* It lasts as long as the hold. */
int backing_store(struct backing_handle *handle, enum direction direction, struct store **out,
                  struct weir_error *err);

/* A fragment's bytes from low up to *high, which falls if the file ends before that. */
int backing_read(struct node *node, const struct record *file, uint32_t index, char *bytes,
                 int64_t low, int64_t *high, struct weir_error *err);

/* A fragment that format 1 spilled. */
int backing_read_staged(const struct node *node, const struct record *file,
                        const struct record *fragment, char *bytes, struct weir_error *err);

/* Gathers the dirty bytes of neighbouring fragments, to write them together. */
struct backing_writer {
    struct store *store;
    const char *image; /* of the file, from `offset` on */
    int64_t offset;
    struct layout_list extents;
};

/* `bits` is NULL unless the holding is sparse. */
int backing_writer_add(struct backing_writer *writer, const struct holding *holding, uint64_t *bits,
                       struct weir_error *err);

/* Call it whatever came before; it writes only if that `rc` is 0. */
int backing_writer_finish(struct backing_writer *writer, int rc, struct weir_error *err);

/* Writes a locked fragment's dirty bytes. */
int backing_spill(struct node *node, const struct record *file, const struct record *fragment,
                  struct weir_error *err);

#endif
