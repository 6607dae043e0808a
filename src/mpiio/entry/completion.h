/* The waits and tests of a program that has file calls on a thread. */
#ifndef WEIR_MPIIO_ENTRY_COMPLETION_H
#define WEIR_MPIIO_ENTRY_COMPLETION_H

#include "common/call_watch.h"

/* Makes a call of the kind CALL_ACQUIRES or a later one. */
intptr_t completion_call(const struct watched_call *call, const intptr_t *arguments);

#endif
