/* Writing a device's knobs. */
#ifndef WEIR_TUNE_CLIENT_APPLY_H
#define WEIR_TUNE_CLIENT_APPLY_H

#include "tune/client/reading.h"

/* Changes the device from `current` to `wanted`, and reads `current` back. A knob that Lustre
 * moves along with another is set again, unless it is wanted as UNKNOWN.
 * Tries every knob, and returns the first failure. */
int setting_apply(const struct node *node, const struct device *device, struct setting *current,
                  const struct setting *wanted, struct weir_error *err);

#endif
