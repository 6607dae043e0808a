/* The ways of carrying a transfer out. They follow the plan, and leave it only where it fails. */
#ifndef WEIR_ACCESS_METHOD_METHOD_H
#define WEIR_ACCESS_METHOD_METHOD_H

#include "access/handle.h"

/* A transfer that is not empty, on a file whose mutex is held. */
struct io_request {
    struct weir_file *file;
    const struct transfer *transfer;
    struct pattern pattern; /* in the file */
    const struct method_plan *plan;
    struct store_outcome *outcome;
};

/* Each returns the bytes done or a negative errno. One that has to leave the work to plain calls
 * says so in the outcome. All but the plain and the direct method need an ordered pattern. */
int64_t plain_transfer(const struct io_request *request);
int64_t sieve_transfer(const struct io_request *request);
int64_t map_transfer(const struct io_request *request);
int64_t direct_transfer(const struct io_request *request);
/* These two only write. The second gives -EINVAL where it is refused; the storage then says so. */
int64_t prefetch_transfer(const struct io_request *request);
int64_t unaligned_transfer(const struct io_request *request);

/* Plain calls for a part of a request that was planned otherwise. */
int64_t plain_instead(const struct io_request *request, const struct transfer *part);
int64_t method_fall_back(const struct io_request *request, const struct transfer *part,
                         const char *why);

/* Moves an ordered part in spans, with the plan's calls in flight. A span is a cluster's share of a
 * window; with a gap of 0, an extent's. The caller holds the lock that this needs. */
int64_t spans_transfer(const struct io_request *request, const struct transfer *part,
                       int64_t gap_bytes);

/* Whether a small request follows closely on several others. Call it once for each. */
bool map_small_notice(const struct io_request *request);
bool map_small_fits(const struct weir_file *file, const struct pattern *pattern);
/* Only if it fits. False if the mapping failed or faulted. */
bool map_small_transfer(const struct io_request *request);
void map_small_release(struct weir_file *file);
/* A file may have shrunk, so each makes sure of the SIGBUS handler before its next request. */
void map_small_distrust(void);

/* False if direct I/O cannot be had; the file's storage then says why. */
bool direct_prepare(struct weir_file *file);
/* After a request. Only a few files keep that descriptor, so that each of many needs only one. */
void direct_rest(struct weir_file *file);
void direct_close(struct weir_file *file);

/* Visits an ordered request in parts that end at multiples of a window, until one gives a negative
 * errno or comes short. A part holds about `batch_bytes`, and at least one window's. Ranks start a
 * write in different windows, so that they neither queue for one lock nor fight over cache lines.
 * Returns the bytes done or the errno. */
typedef int64_t window_visitor(const struct io_request *request, const struct transfer *part,
                               void *context);
int64_t method_each_window(const struct io_request *request, int64_t window_bytes,
                           int64_t batch_bytes, window_visitor *visit, void *context);

/* For a dense write that the other ranks make too. Each is the first in every n-th window, and
 * comes to the others' windows once they have moved on. */
int64_t method_each_window_in_turns(const struct io_request *request, int64_t window_bytes,
                                    window_visitor *visit);

/* If the range from `low` to `high` ends in its only hole, and may be rewritten, writes all of it:
 * `part` and what lies around it. Returns the bytes of `part`, 0 if it wrote nothing, or a negative
 * errno. */
int64_t prefill_window(const struct io_request *request, const struct transfer *part, int64_t low,
                       int64_t high);

#endif
