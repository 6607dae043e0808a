/* Synthetic history files of the E3SM climate model, as PnetCDF writes them: every variable in one
 * call, through one hindexed view that lists each of the rank's pieces. */
#ifndef BENCH_CLIMATE_H
#define BENCH_CLIMATE_H

#include "shape.h"

/* For the SHAPE_E3SM kinds. Describes the file alone, and ignores the request's block. */
struct shape climate_describe(const struct shape_request *request, int rank, int ranks);

#endif
