/* The process's files with held writes: the memory that they share, and the thread that limits
 * their age. The caller of a function that takes an inode holds its mutex. */
#ifndef WEIR_ACCESS_BUFFER_HELD_H
#define WEIR_ACCESS_BUFFER_HELD_H

#include "access/buffer/state.h"

/* Then a flush starts. The rest of the promised second is for the write itself. */
#define HELD_OLDEST_NS (500 * MILLISECOND_NS)

/* The file whose mutex this thread takes in order to add to its log. */
extern _Thread_local struct inode *held_in_hand __attribute__((tls_model("initial-exec")));

/* Makes `buffer` the holder, with an empty log. False if no more may be held. */
bool held_begin(struct inode *inode, struct buffer *buffer);

/* The thread may be busy with another file. */
bool held_is_overdue(const struct inode *inode);

/* Whether the log may come to take `bytes`. */
bool held_allow(struct inode *inode, int64_t bytes);

/* Writes the log out, if there is one: through `writer`, if that is given and does not decline. */
void held_flush(struct inode *inode, buffer_writer *writer, void *context);

/* The error stays with the buffer; the first counts. */
void held_fail(struct buffer *buffer, int error, const struct weir_error *sentence);

/* Gives the error if it is new, or else only if `clears`. */
int held_take_error(struct buffer *buffer, bool clears, struct weir_error *err);

#endif
