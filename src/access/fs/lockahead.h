/* Lustre's extent locks, asked for before the writes that need them and no wider than those.
 *
 * A server otherwise expands each lock as far as it can, and two clients that write different parts
 * of one object take it from each other at every call. See Moore, Farrell and Cernohous, "Lustre
 * Lockahead" (CUG 2017). The locks change no result, so a refusal costs only time. */
#ifndef WEIR_ACCESS_FS_LOCKAHEAD_H
#define WEIR_ACCESS_FS_LOCKAHEAD_H

#include <stdbool.h>
#include <stdint.h>

struct lockahead {
    bool unexpanded; /* the descriptor's own locks are, for now */
    int64_t low;     /* of what has been asked for meanwhile */
};

/* Asks for a write lock on a range. Unless it `waits`, the server drops a request that conflicts.
 * From then on, the locks that the descriptor's calls take are not expanded either. */
void lockahead_request(struct lockahead *lockahead, int fd, int64_t low, int64_t high, bool waits);

/* Lets them expand again. That must come before any call below `low`: the start of a file may lie
 * on the metadata server, which fails each call whose lock is not to be expanded. */
void lockahead_end(struct lockahead *lockahead, int fd);

#endif
