/* How many of its channels a volume with a target leaves to its guests altogether.
 *
 * Guests there delay nobody, but the volume's own requests and garbage crowd onto the rest. Moving
 * data there and back is slow, so it goes one channel at a time, and only on evidence. */
#ifndef WEIR_POOL_VACANCY_H
#define WEIR_POOL_VACANCY_H

#include "pool/engine/steering.h"

/* Start from { 0 }. */
struct vacancy {
    int channels;
    int goal; /* if the evidence allows */
    /* It is moving data, or finding out how it fares alone. Guests on its other channels would
     * spend the late requests that the one needs, and blur the other. */
    bool climbing;
    double wanted_s; /* for so long yet, after its last loan */
    double barred_s; /* from going further */
    struct {         /* since the last step was done, in windows with hardly a guest beside it */
        double seconds, requests, late;
    } alone;
};

/* `use` is the volume's mean share of its guarantee, and `balance` that of its allowance. */
void vacancy_update(struct vacancy *vacancy, const struct observation *row, double use,
                    double balance);

#endif
