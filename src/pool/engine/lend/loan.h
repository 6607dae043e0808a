/* A loan: a guest may take free segments of one owner on one channel. The loans between two
 * volumes are the FleetIO paper's ghost superblock. They are not stored; after a restart, a guest's
 * segments are simply being reclaimed. */
#ifndef WEIR_POOL_LOAN_H
#define WEIR_POOL_LOAN_H

#include "pool/engine/core/state.h"

void loan_begin(struct lane *lender, struct lane *borrower);

/* Gives the unused segments back at once, and the others by the deadline. */
void loan_end(struct lane *lender);
void loan_end_all(struct engine *engine);

/* Tops up credit, sets deadlines, and finds the channels whose owners need their room back. */
void loan_service(struct engine *engine);

/* Sets every lane's depth and weight from guarantees and priorities. */
void loan_set_caps(struct engine *engine);

#endif
