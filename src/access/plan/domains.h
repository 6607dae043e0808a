/* File domains: which aggregator owns which bytes in two-phase I/O, and in what order it serves
 * them. Pure functions, with the same result on every rank.
 *
 * A range of the file is cut into rows, with one unit for each aggregator in each row. A unit is
 * whole blocks of the storage, and is served in chunks. The three kinds differ only in their units:
 *
 *     dense     one row, so that a domain is contiguous and data often stays on its node
 *     striped   a unit is whole stripes, and keeps to one aggregator and so to one server
 *     sparse    small units, rotated in each row by a hash, so that no period favours an aggregator
 *
 * Each aggregator starts in a row of its own and wraps around. All are thus at work in every round,
 * also if each rank's data is one large block. An aggregator's chunks are numbered in that order.
 */
#ifndef WEIR_ACCESS_PLAN_DOMAINS_H
#define WEIR_ACCESS_PLAN_DOMAINS_H

#include "access/layout/selection.h"

enum {
    MOST_AGGREGATORS = 1024
};

/* After an aggregator's last chunk. */
#define NO_CHUNK INT64_MAX

enum domains_kind {
    DOMAINS_DENSE,
    DOMAINS_STRIPED,
    DOMAINS_SPARSE
};

struct domains {
    enum domains_kind kind;
    int count; /* of aggregators */
    int64_t low, high;
    int64_t base, rows;
    int64_t unit_bytes, chunk_bytes;
};

struct chunk {
    int64_t low, high;
};

/* May take fewer aggregators, if the range has too few blocks. Both sizes are whole pages. */
struct domains domains_create(enum domains_kind kind, int aggregators, struct chunk range,
                              int64_t block_bytes, int64_t chunk_bytes);

/* How many chunks each aggregator has. */
int64_t domains_chunk_count(const struct domains *domains);

/* The chunk's bytes within the range; none if it lies outside. */
struct chunk domains_chunk(const struct domains *domains, int aggregator, int64_t number);

/* From the first byte of an aggregator's first chunk to the last of its last, if there is one row.
 */
struct chunk domains_whole(const struct domains *domains, int aggregator);

/* The first chunk from `number` on that holds a byte of an ordered selection, or NO_CHUNK. */
int64_t domains_seek(const struct domains *domains, int aggregator, int64_t number,
                     const struct selection *in_file);

#endif
