/* Two-phase I/O, in memory that does not depend on the request. */
#ifndef WEIR_MPIIO_COLLECTIVE_TWO_PHASE_H
#define WEIR_MPIIO_COLLECTIVE_TWO_PHASE_H

#include "mpiio/collective/exchange.h"

/* Collective. The caller fills in `exchange` up to `gate`, with an ordered transfer within the
 * plan's domains. A read lowers `end_of_file` if it meets that. Only the ranks that met an error
 * return one: all must agree on the outcome before they use the outboxes again. */
int two_phase_transfer(struct exchange *exchange, int64_t *end_of_file, struct weir_error *err);

#endif
