/* Keeping a program from seeing PATH while the job's write-back of it is outstanding.
 *
 * A caller only polls its node's table, and a thread of ours does any sync that it asks for. So it
 * may be any thread of the program's, a signal handler or the child of a vfork.
 */
#ifndef WEIR_MEM_CLIENT_DRAIN_H
#define WEIR_MEM_CLIENT_DRAIN_H

#include "common/posix_hook.h"
#include "mem/client/mem.h"

/* Without this, the rest do nothing. */
bool drain_start(struct cluster *cluster);
void drain_stop(struct cluster *cluster);

/* Waits until the file that a name leads to is up to date on disk, unless it has the key `except`.
 * A folder stands for the closed files in it. False if a write-back has failed, and `use` minds
 * that. */
bool drain_name(struct cluster *cluster, int folder, const char *name, enum posix_use use,
                uint64_t except);

enum drain_limit {
    DRAIN_PATIENTLY,
    DRAIN_AT_END,    /* not long for a sync to begin, since other ranks may be gone */
    DRAIN_IN_HANDLER /* nor for anything else, since this thread may hold the MPI's lock */
};

/* The same for all files. Also false if it gave up on bytes of this node's. */
bool drain_all(struct cluster *cluster, enum drain_limit limit);

/* Whether there is anything to wait for. It takes no lock. */
bool drain_has_work(struct cluster *cluster);

/* For a signal handler. Has `last` called once no write-back is under way, and returns at once. */
void drain_then(struct cluster *cluster, void (*last)(void));

#endif
