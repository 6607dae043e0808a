/* The one stretch of a file that is mapped at a time. */
#ifndef WEIR_ACCESS_METHOD_MAPPING_H
#define WEIR_ACCESS_METHOD_MAPPING_H

#include <stdbool.h>

#include "access/transfer.h"
#include "common/units.h"

#define HUGE_PAGE_BYTES (2 * MIB)

struct mapping {
    char *start; /* NULL: none */
    int64_t offset, size;
};

/* Replaces what was mapped. `offset` is aligned to a page. */
bool mapping_move(struct mapping *mapping, int fd, bool writable, int64_t offset, int64_t size);
void mapping_release(struct mapping *mapping);

static inline bool mapping_covers(const struct mapping *mapping, int64_t low, int64_t high)
{
    return mapping->start && low >= mapping->offset && high <= mapping->offset + mapping->size;
}

static inline char *mapping_address(const struct mapping *mapping, int64_t offset)
{
    return mapping->start + (offset - mapping->offset);
}

/* False after a fault, which needs fault_arm first. `probe`, unless 0, is an offset that is touched
 * beforehand, to see that the file reaches its page. */
bool mapping_copy(const struct mapping *mapping, const struct transfer *transfer,
                  enum repack_aim aim, int64_t probe);

#endif
