/* From a transfer to a method: asks the planner, finds out what it wants to know, and obeys. */
#ifndef WEIR_ACCESS_DISPATCH_H
#define WEIR_ACCESS_DISPATCH_H

#include "access/method/method.h"
#include "common/shallow.h"

/* Every plan for one extent of up to this size is one call, so the planner need not be asked. */
#define ONE_CALL_BYTES (256 * KIB)
/* A store into a new page costs a fault, which only several calls together repay. */
#define MAPPED_CALL_BYTES 512

int64_t dispatch_planned(struct weir_file *file, const struct transfer *transfer,
                         struct store_outcome *outcome);

/* Allocates the blocks of a large write at once, if all of them are going to be written. */
void dispatch_reserve(struct weir_file *file, enum direction direction,
                      const struct pattern *pattern);

/* The planner sees one request. This sees a series of small ones, which a mapping can serve. */
WEIR_SHALLOW bool continues_a_series(const struct io_request *request)
{
    const struct pattern *pattern = &request->pattern;

    return !request->file->storage.no_map && pattern->ordered &&
           (request->transfer->direction == DIRECTION_READ ||
            pattern->size <= MAPPED_CALL_BYTES * pattern->extents) &&
           map_small_notice(request);
}

/* Returns the bytes done or a negative errno. Sets the outcome's method, and adds to its time. */
WEIR_SHALLOW int64_t dispatch(struct weir_file *file, const struct transfer *transfer,
                              struct store_outcome *outcome)
{
    static const struct method_plan simple = { .depth = 1 };
    const struct costs *costs = &file->storage.costs;
    enum direction direction = transfer->direction;
    struct io_request request = { file, transfer, selection_pattern(&transfer->file), &simple,
                                  outcome };
    double size = (double)request.pattern.size;

    if (file->options.hints[direction].method != WEIR_METHOD_AUTO)
        return dispatch_planned(file, transfer, outcome);
    if (request.pattern.size <= ONE_CALL_BYTES && continues_a_series(&request)) {
        outcome->method = WEIR_METHOD_MAP;
        outcome->why = "many small calls close together, on a local file system";
        outcome->predicted_ns += size * costs->byte_ns[direction];
        return map_transfer(&request);
    }
    if (request.pattern.extents > 1 || request.pattern.size > ONE_CALL_BYTES)
        return dispatch_planned(file, transfer, outcome);
    outcome->method = WEIR_METHOD_PLAIN;
    outcome->why = "one extent";
    outcome->predicted_ns += costs->call_ns[direction] + size * costs->byte_ns[direction];
    return plain_transfer(&request);
}

#endif
