/* A request: which bytes of a file go to, or come from, which bytes of memory. */
#ifndef WEIR_ACCESS_TRANSFER_H
#define WEIR_ACCESS_TRANSFER_H

#include "access/layout/pack.h"
#include "access/layout/repack.h"
#include "common/units.h"

enum direction {
    DIRECTION_READ,
    DIRECTION_WRITE
};

/* Both selections have the same size. */
struct transfer {
    enum direction direction;
    struct selection file, memory;
};

static inline const char *direction_name(enum direction direction)
{
    return direction == DIRECTION_READ ? "read" : "write";
}

static inline struct transfer transfer_slice(const struct transfer *transfer, int64_t position,
                                             int64_t size)
{
    return (struct transfer){ transfer->direction, selection_slice(&transfer->file, position, size),
                              selection_slice(&transfer->memory, position, size) };
}

/* The part of an ordered transfer that falls between two offsets of the file. */
static inline struct transfer transfer_within(const struct transfer *transfer, int64_t low,
                                              int64_t high)
{
    int64_t position = selection_position(&transfer->file, low);

    return transfer_slice(transfer, position, selection_position(&transfer->file, high) - position);
}

/* Carries a transfer out on a copy or mapping of the file, whose first byte is that at `offset`. */
static inline void transfer_on_image(const struct transfer *transfer, char *image, int64_t offset,
                                     enum repack_aim aim)
{
    const struct selection *file = &transfer->file;
    struct selection in_image = { file->layout, file->origin + ((intptr_t)image - offset),
                                  file->first, file->size };

    if (transfer->direction == DIRECTION_WRITE)
        selection_repack(&in_image, &transfer->memory, aim);
    else
        selection_repack(&transfer->memory, &in_image, aim);
}

#endif
