/* What a policy remembers of each volume, while volumes come and go. */
#ifndef WEIR_POOL_ROSTER_H
#define WEIR_POOL_ROSTER_H

#include <stddef.h>

#include "pool/engine/steering.h"

/* Start from { 0 }, and free `records`. */
struct roster {
    uint32_t ids[POOL_VOLUMES];
    int count;
    void *records;
};

/* An array with a record for each row. That of a newcomer is zeroed. */
void *roster_align(struct roster *roster, const struct observation *rows, int count,
                   size_t record_bytes);

#endif
