/* The costs that this process's calls have shown, kept from one open to the next. Thread-safe. */
#ifndef WEIR_ACCESS_FS_LEARNED_H
#define WEIR_ACCESS_FS_LEARNED_H

#include <sys/types.h>

#include "access/plan/costs.h"

void learned_save(dev_t device, const struct costs *costs);

/* Leaves `costs` alone if nothing is known of the device. */
void learned_recall(dev_t device, struct costs *costs);

#endif
