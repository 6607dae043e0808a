/* How many connections each peer may hold, so that none can lock the others out. */
#ifndef WEIR_POOL_SERVE_QUOTA_H
#define WEIR_POOL_SERVE_QUOTA_H

#include <stdbool.h>
#include <stdint.h>

/* Lets the process have as many descriptors as it may, and sets the limits by that. */
void quota_begin(void);

/* `who` is a uid, or a negative number for a remote host. The connection counts until the calling
 * thread ends. */
bool quota_admit(int64_t who);

/* Whether a refusal should be logged now. There are at most ten lines in ten seconds. */
bool quota_may_log(void);

#endif
