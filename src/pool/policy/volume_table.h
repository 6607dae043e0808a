/* What a policy remembers of each volume, while volumes come and go. */
#ifndef WEIR_POOL_VOLUME_TABLE_H
#define WEIR_POOL_VOLUME_TABLE_H

#include <stddef.h>

#include "pool/engine/steering.h"

/* Start from { 0 }, and free `records`. */
struct volume_table {
    uint32_t ids[POOL_VOLUMES];
    int count;
    void *records;
};

/* An array with a record for each row. That of a newcomer is zeroed. */
void *volume_table_align(struct volume_table *volume_table, const struct observation *rows,
                         int count, size_t record_bytes);

#endif
