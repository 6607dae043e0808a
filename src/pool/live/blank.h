/* Telling whether a device holds anyone's data. */
#ifndef WEIR_POOL_BLANK_H
#define WEIR_POOL_BLANK_H

#include <string.h>

#include "pool/live/device.h"

static inline bool blank_bytes(const char *bytes, int64_t size)
{
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

/* -ENOTEMPTY unless it holds only zeros. A file is searched in full, a drive is sampled. */
int blank_require(const struct device *device, struct weir_error *err);

#endif
