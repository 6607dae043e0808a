/* Waiting by polling, at a cost that falls as the wait grows: it adds about a sixteenth. */
#ifndef WEIR_MEM_BASE_BACKOFF_H
#define WEIR_MEM_BASE_BACKOFF_H

#include <stdint.h>

/* Call it after each poll that found nothing. *since_ns is 0 at the first. */
void backoff_pause(int64_t *since_ns);

/* For a thread of ours, which shares its core with a rank that may never sleep. To yield to such a
 * rank is to wait for a whole time slice, so this thread naps instead, and wakes ahead of it. All
 * its POSIX calls are Weir's own. */
void backoff_as_helper(void);

#endif
