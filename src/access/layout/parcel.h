/* A parcel: one rank's part of one chunk. It holds strided runs, so that a regular pattern takes
 * a few bytes to describe, and then the packed data. The ranks share a byte order. */
#ifndef WEIR_ACCESS_LAYOUT_PARCEL_H
#define WEIR_ACCESS_LAYOUT_PARCEL_H

#include "access/layout/pack.h"

struct parcel {
    uint32_t run_count, data_bytes;
    struct parcel_run {
        uint32_t offset; /* from the start of the chunk */
        uint32_t size, count, stride;
    } runs[];
};

/* How many bytes of a selection surely fit in `room`, as parcels for so many chunks. */
int64_t parcel_budget(const struct selection *in_file, int64_t room, int chunks);

/* Describes a part of an ordered selection. Leaves the data alone. */
void parcel_describe(struct parcel *parcel, const struct selection *in_file, int64_t chunk_low);

static inline int64_t parcel_head_bytes(const struct parcel *parcel)
{
    return (int64_t)(sizeof(*parcel) + parcel->run_count * sizeof(parcel->runs[0]));
}

static inline char *parcel_data(const struct parcel *parcel)
{
    return (char *)parcel + parcel_head_bytes(parcel);
}

/* With padding, so that another can follow. */
static inline int64_t parcel_bytes(const struct parcel *parcel)
{
    return (parcel_head_bytes(parcel) + parcel->data_bytes + 7) & -8;
}

/* Between the chunk's image and packed data. */
void parcel_pack(const struct parcel *parcel, char *image, char *data, enum pack_way way);

#endif
