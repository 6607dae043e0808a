/* Surviving SIGBUS, which is how a mapping reports a full disk, a bad block or a truncated file.
 * Faults at other addresses go to the handler that the program had. */
#ifndef WEIR_ACCESS_METHOD_FAULT_H
#define WEIR_ACCESS_METHOD_FAULT_H

#include <stdbool.h>
#include <stdint.h>

/* Puts our handler in front, also if the program has replaced it since. False if this thread
 * blocks the signal. Costs two system calls. */
bool fault_arm(void);

/* Runs `work`, which must hold no resource. False if it faulted within the range. */
bool fault_try(const char *start, int64_t size, void (*work)(void *), void *context);

#endif
