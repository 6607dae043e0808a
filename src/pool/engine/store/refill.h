/* Reads go where the data lies, so a home channel that is nearly empty is no use to a tenant that
 * only reads. One that was vacated, or is new to the guarantee, is filled from the fullest. */
#ifndef WEIR_POOL_REFILL_H
#define WEIR_POOL_REFILL_H

#include "pool/engine/core/state.h"

struct refill {
    struct lane *from, *to; /* both NULL if nothing needs moving, or can be moved now */
};

struct refill refill_choose(struct volume *volume);

#endif
