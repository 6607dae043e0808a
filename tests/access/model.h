/* Random layouts, each with the list of offsets that it should stand for. */
#ifndef WEIR_TESTS_ACCESS_MODEL_H
#define WEIR_TESTS_ACCESS_MODEL_H

#include "access/layout/layout.h"

struct model {
    struct weir_layout *layout;
    int64_t *offsets; /* one for each byte */
    int64_t size, low, high;
};

/* Of about `most_bytes` at most, and not empty. No two bytes share an offset, and none is negative.
 * Unless `ordered`, parts may go backwards. */
struct model model_random(int64_t most_bytes, bool ordered);
void model_release(struct model *model);

#endif
