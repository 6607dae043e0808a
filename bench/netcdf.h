/* A shape written through PnetCDF, as E3SM does: a list of pieces of one variable, in one call. */
#ifndef WEIR_BENCH_NETCDF_H
#define WEIR_BENCH_NETCDF_H

#include "transfer.h"

enum {
    NETCDF_HEADER_BYTES = 4096
};

/* For a shape whose file is an hindexed type, and whose buffer is contiguous. Not timed. */
struct netcdf_request *netcdf_describe(const struct shape *shape);
void netcdf_destroy(struct netcdf_request *request);

/* Creates, writes and closes. Collective. */
void netcdf_write(const struct netcdf_request *request, const struct transfer *transfer);

#endif
