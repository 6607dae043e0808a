/* Data sieving: a cluster moves whole, gaps and all. A write is a read-modify-write under a lock,
 * from the cluster's first byte to its last. */
#include "access/method/method.h"

enum {
    REFUSED = -4096
};

static int64_t try_batch(const struct io_request *request, const struct transfer *part)
{
    struct range_lock *locks = &request->file->locks;
    struct pattern span = selection_pattern(&part->file);
    int64_t done = range_lock_enter(locks, LOCK_FOR_EXCLUSIVE, span.low, span.high);

    if (done < 0)
        return done;
    done = range_lock_may_rmw(locks) ? spans_transfer(request, part, request->plan->gap_bytes)
                                     : REFUSED;
    range_lock_leave(locks);
    return done;
}

static int64_t write_batch(const struct io_request *request, const struct transfer *part,
                           void *context)
{
    double *patience_ns = context;

    if (selection_is_block(&part->file))
        return plain_instead(request, part);
    int64_t done = try_batch(request, part);

    if (done == REFUSED && *patience_ns > 0) {
        range_lock_await_marks(&request->file->locks, (int64_t)cost_min(*patience_ns, SECOND_NS));
        /* A writer that stays busy would be waited for in vain, batch after batch. */
        if ((done = try_batch(request, part)) == REFUSED)
            *patience_ns = 0;
    }
    if (done == REFUSED)
        return method_fall_back(request, part, "another open of the file writes without locks");
    return done;
}

int64_t sieve_transfer(const struct io_request *request)
{
    const struct method_plan *plan = request->plan;
    struct weir_file *file = request->file;
    double patience_ns = plan->exact_ns - plan->predicted_ns;
    int64_t done;

    if (request->transfer->direction == DIRECTION_WRITE) {
        if ((done = file_read_fresh(file)) < 0)
            return done;
        return method_each_window(request, plan->window_bytes, plan->batch_bytes, write_batch,
                                  &patience_ns);
    }
    done =
        range_lock_enter(&file->locks, LOCK_FOR_READ, request->pattern.low, request->pattern.high);
    if (done < 0)
        return done;
    done = spans_transfer(request, request->transfer, plan->gap_bytes);
    range_lock_leave(&file->locks);
    return done;
}
