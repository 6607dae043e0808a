/* Whose a device's settings are: what must outlast a kill, for the originals to be restored. */
#ifndef WEIR_TUNE_CLAIM_H
#define WEIR_TUNE_CLAIM_H

#include "tune/client/reading.h"

struct claim {
    struct device device;
    struct setting original, current;
    struct setting intended; /* by a write that may be under way; else the same as `current` */
    int64_t generation;      /* of the import, which grows with each reconnect */
    unsigned yielded;        /* a bit for each knob that someone else changed */
};

/* Takes what it finds as original. */
void claim_adopt(struct claim *claim, const struct setting *found);

/* Yields every knob that neither we nor Lustre itself have changed since it was last read or
 * written, and returns those. */
unsigned claim_notice(struct claim *claim, const struct node *node, const struct reading *found);

bool claim_has_changes(const struct claim *claim);

/* Gives back every knob that still holds our value. A device that is gone needs nothing. */
int claim_restore(struct claim *claim, const struct node *node, struct weir_error *err);

#endif
