/* Reading and writing the fragments of one's own node. Offsets count from a fragment's start.
 * -EBADMSG says that a dirty fragment is damaged; a clean one is loaded again. */
#ifndef WEIR_MEM_NODE_FRAGMENT_H
#define WEIR_MEM_NODE_FRAGMENT_H

#include "access/layout/coverage.h"
#include "access/transfer.h"
#include "mem/node/session_ref.h"

/* A fragment's bytes, between an open and fragment_close. */
struct image {
    char *bytes;
    struct record *record; /* locked; or NULL */
    char *scratch;
    uint32_t length;
    bool unchecked; /* the caller must compare it with `sum` */
    uint32_t sum;
    struct coverage written; /* if it has words, the caller must mark what it writes */
};

/* The bytes from low to high can be read. Takes the flags PASSING, RECHECKED and UNCHECKED. */
int fragment_open(struct session_ref *ref, uint32_t index, int64_t low, int64_t high,
                  unsigned flags, struct image *image, struct weir_error *err);

/* Bytes from low to high can be written: all of them if `dense`. -EAGAIN if there is no room,
 * but would be if the file could spill. */
int fragment_open_to_write(struct session_ref *ref, uint32_t index, int64_t low, int64_t high,
                           bool dense, struct image *image, struct weir_error *err);
void fragment_close(struct image *image);

/* `part` lies within one fragment, and has the file's offsets. */
int fragment_transfer(struct session_ref *ref, uint32_t index, const struct transfer *part,
                      unsigned flags, struct weir_error *err);

int fragment_length(struct session_ref *ref, uint32_t index, int64_t *length,
                    struct weir_error *err);
int fragment_shorten(struct session_ref *ref, uint32_t index, int64_t length,
                     struct weir_error *err);

/* Puts the bytes of a dirty fragment back, which is no change to the file. */
int fragment_restore(struct session_ref *ref, uint32_t index, const char *bytes, uint32_t length,
                     struct weir_error *err);

/* Of a locked fragment or parity that has a slot: whether it fits its checksum. */
bool fragment_check(struct record *record, const char *bytes);

/* Of a locked fragment that has a slot: finishes its checksum, and seals its record. */
int fragment_sum(struct node *node, struct record *record, struct weir_error *err);

/* Finishes the checksums of the node's idle fragments, from `share` of the way on. */
void fragment_sum_all(struct session_ref *ref, double share);

#endif
