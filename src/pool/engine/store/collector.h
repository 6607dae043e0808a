/* Garbage collection, one segment at a time on each lane.
 *
 * At home it takes the emptiest segment when free ones run low, and now and then the least worn.
 * As a guest it takes data home: when an ended loan falls due, when the owner needs the room, or
 * when that frees more than it moves. Blocks keep their checksums, so a corrupt one stays EIO. */
#ifndef WEIR_POOL_COLLECTOR_H
#define WEIR_POOL_COLLECTOR_H

#include "pool/engine/core/state.h"

/* Starts what is needed, and sets how many background operations each lane runs at once. Returns
 * whether retired segments are wanted back. */
bool collector_advance(struct volume *volume);

#endif
