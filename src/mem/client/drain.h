/* Keeping a program from seeing PATH while the job's write-back of it is outstanding.
 *
 * A caller only polls its node's table, and a thread of ours does any sync that it asks for. So it
 * may be any thread of the program's, a signal handler or the child of a vfork.
 */
#ifndef WEIR_MEM_CLIENT_DRAIN_H
#define WEIR_MEM_CLIENT_DRAIN_H

#include "mem/client/mem.h"

/* Without this, the rest do nothing. */
bool drain_start(struct cluster *cluster);
void drain_stop(struct cluster *cluster);

/* Waits until the file that a name leads to is up to date on disk, unless it has the key `except`.
 * With `below`, a folder stands for the closed files in it. False if a write-back has failed. */
bool drain_name(struct cluster *cluster, int folder, const char *name, bool below, uint64_t except);

/* The same for all files. A process that is `ending` does not wait long for a sync to begin, since
 * other ranks may be gone. */
bool drain_all(struct cluster *cluster, bool ending);

/* For a signal handler. Has `last` called once no write-back is under way, and returns at once. */
void drain_then(struct cluster *cluster, void (*last)(void));

#endif
