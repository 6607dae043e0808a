/* The ways of carrying a transfer out, and the choice between them. */
#ifndef WEIR_ACCESS_METHOD_METHOD_H
#define WEIR_ACCESS_METHOD_METHOD_H

#include "access/handle.h"

/* A transfer that is not empty, on a file whose mutex is held. */
struct io_request {
    struct weir_file *file;
    const struct transfer *transfer;
    struct pattern pattern; /* in the file */
    struct weir_outcome *outcome;
};

/* Sets the outcome's method and reason. */
void method_choose(const struct io_request *request);

/* Whether some write to this file might rewrite gaps. */
bool method_may_rmw(const struct weir_file *file);

/* Whether moving the gaps too is cheaper than a call for each extent. */
bool method_sieving_pays(const struct pattern *pattern);

/* Whether the pattern, with its like from other writers, is likely to leave no page untouched. */
bool method_fills_pages(const struct pattern *pattern);

/* Whether the pattern is long and close enough to use most of what a huge page brings in. */
bool method_suits_huge_pages(const struct pattern *pattern);

/* Whether a mapped write would lose to plain calls if every page took a fault of its own. */
bool method_needs_huge_pages(const struct io_request *request);

/* Whether a mapped write should start the file's new windows with sieve_into_hole. */
bool method_prefills(const struct io_request *request);

/* Whether every block in the span of a large write is going to be written, by it or by its like. */
bool method_reserves(const struct io_request *request);

/* Each returns the bytes done or a negative errno. One that has to leave the work to plain calls
 * says so in the outcome. All but the plain and the direct method need an ordered pattern. */
int64_t plain_transfer(struct weir_file *file, const struct transfer *transfer);
int64_t sieve_transfer(const struct io_request *request);
int64_t map_transfer(const struct io_request *request);
int64_t direct_transfer(const struct io_request *request);

int64_t method_fall_back(const struct io_request *request, const struct transfer *part,
                         const char *why);

/* All of `size`, unless a read meets the end of the file. Takes no lock. */
int64_t plain_extent(const struct weir_file *file, enum direction direction, char *buffer,
                     int64_t size, int64_t offset);

/* Whether a small request follows closely on several others. Call it once for each. */
bool map_small_notice(const struct io_request *request);
bool map_small_fits(const struct weir_file *file, const struct pattern *pattern);
/* Only if it fits. False if the mapping failed or faulted. */
bool map_small_transfer(const struct io_request *request);

/* NULL if direct I/O is ready, or else why it cannot be had. */
const char *direct_prepare(struct weir_file *file);
void direct_release(struct weir_file *file);

/* Visits the parts of an ordered request that fall into aligned windows, until one gives a negative
 * errno or comes short. Neighbours start a write in different windows, so that they neither queue
 * for one lock nor fight over cache lines. Returns the bytes done or the errno. */
typedef int64_t window_visitor(const struct io_request *request, const struct transfer *part,
                               void *context);
int64_t method_each_window(const struct io_request *request, int64_t window_bytes,
                           window_visitor *visit, void *context);

/* For a dense write that the neighbours make too. Each is the first in every n-th window, and comes
 * to the others' windows once they have moved on. */
int64_t method_each_window_in_turns(const struct io_request *request, int64_t window_bytes,
                                    window_visitor *visit);

/* If the range from `low` to `high` ends in its only hole, and may be padded, writes all of it:
 * `part` and what lies around it. Returns the bytes of `part`, 0 if it wrote nothing, or a negative
 * errno. */
int64_t sieve_into_hole(const struct io_request *request, const struct transfer *part, int64_t low,
                        int64_t high);

#endif
