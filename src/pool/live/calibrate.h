/* Measuring a channel. */
#ifndef WEIR_POOL_CALIBRATE_H
#define WEIR_POOL_CALIBRATE_H

#include "pool/live/device.h"

/* Its speed at large transfers, half of them writes. Overwrites some of the first `blocks`. */
int calibrate(struct device *device, int64_t blocks, int64_t *bytes_per_s, struct weir_error *err);

#endif
