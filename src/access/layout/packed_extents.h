/* Packed extents: one rank's part of one chunk. It holds strided runs, so that a regular pattern
 * takes a few bytes to describe, and then the packed data. The ranks share a byte order. */
#ifndef WEIR_ACCESS_LAYOUT_PACKED_EXTENTS_H
#define WEIR_ACCESS_LAYOUT_PACKED_EXTENTS_H

#include "access/layout/pack.h"

struct packed_extents {
    uint32_t run_count, data_bytes;
    struct packed_run {
        uint32_t offset; /* from the start of the chunk */
        uint32_t size, count, stride;
    } runs[];
};

/* Describes the start of an ordered selection: as much as fits in `room` with its data, which is
 * left alone. An extent is cut only after a multiple of 4 KiB, which keeps the selection's grain.
 * Returns how many bytes that is; if none, `packed` may be untouched. */
int64_t packed_extents_describe(struct packed_extents *packed, const struct selection *in_file,
                                int64_t chunk_low, int64_t room);

static inline int64_t packed_extents_head_bytes(const struct packed_extents *packed)
{
    return (int64_t)(sizeof(*packed) + packed->run_count * sizeof(packed->runs[0]));
}

static inline char *packed_extents_data(const struct packed_extents *packed)
{
    return (char *)packed + packed_extents_head_bytes(packed);
}

/* With padding, so that another can follow. */
static inline int64_t packed_extents_bytes(const struct packed_extents *packed)
{
    return (packed_extents_head_bytes(packed) + packed->data_bytes + 7) & -8;
}

/* Between the chunk's image and packed data. */
void packed_extents_pack(const struct packed_extents *packed, char *image, char *data,
                         enum pack_way way);

#endif
