/* Interleaved variables. A layout that takes one variable of every cell, then the next, would pull
 * each cache line in once for every variable. As lanes, all are copied in a single pass. */
#ifndef WEIR_ACCESS_LAYOUT_LANES_H
#define WEIR_ACCESS_LAYOUT_LANES_H

#include "access/layout/pack.h"

/* `count` selections like `first`, each `step` bytes further on. */
struct lanes {
    struct selection first;
    int64_t count, step;
};

/* True if the selection consists of whole lanes that share cache lines. */
bool lanes_find(const struct selection *selection, struct lanes *lanes);

/* Lane n goes to, or comes from, packed + n * pitch. */
void lanes_pack(const struct lanes *lanes, char *packed, int64_t pitch, enum pack_way way);

#endif
