/* Takes an unlocked-writer mark away once its file has been idle for a while, so that it does not
 * keep others from read-modify-write. One thread serves the process, while any mark is listed. */
#ifndef WEIR_ACCESS_FS_MARK_TIMER_H
#define WEIR_ACCESS_FS_MARK_TIMER_H

#include "access/fs/range_lock.h"

/* A mark goes after one to two of these without a write. */
#define MARK_IDLE_NS (20 * MILLISECOND_NS)

/* Both need the owner's mutex. Adding fails if no thread can be had. */
bool mark_timer_add(struct range_lock *locks);
void mark_timer_remove(struct range_lock *locks);

#endif
