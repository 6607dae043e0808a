/* Exact writes of parts of pages, through a cache that would fetch each such page by itself.
 *
 * A window is first locked for writing, since a read lock would be given up with its pages at the
 * first write. One read then fetches the pages, and the bytes go into them by calls or through a
 * mapping. Nothing that was read is written back by us, so no other writer need be kept out.
 */
#include <errno.h>

#include "access/method/call.h"
#include "access/method/fault.h"
#include "access/method/method.h"
#include "access/plan/partial_pages.h"
#include "common/scratch.h"

static bool store_mapped(const struct io_request *request, const struct transfer *part,
                         const struct pattern *span)
{
    struct weir_file *file = request->file;
    int64_t low = round_down(span->low, file->page_bytes);
    struct mapping mapping = { 0 };
    bool stored = fault_arm() && mapping_move(&mapping, file->fd, true, low, span->high - low) &&
                  mapping_copy(&mapping, part, INTO_CACHE, 0);

    mapping_release(&mapping);
    return stored;
}

static int64_t write_each(const struct io_request *request, const struct transfer *part)
{
    static const struct method_plan one_by_one = { .depth = 1 };

    return plain_transfer(&(struct io_request){ request->file, part, selection_pattern(&part->file),
                                                &one_by_one, request->outcome });
}

static int64_t fetch_and_write(const struct io_request *request, const struct transfer *part,
                               const struct pattern *span, char *scratch)
{
    struct weir_file *file = request->file;
    bool maps = request->plan->method == WEIR_METHOD_MAP;
    /* Stores past the end of the file would be lost, and the read would stop there. */
    struct transfer edge = transfer_slice(part, part->file.size - 1, 1);

    int64_t done = write_each(request, &edge);

    if (done < 0)
        return done;
    /* If this fails, the writes fetch the pages, and say what is wrong. */
    call_file(file, DIRECTION_READ, scratch, pattern_span(span), span->low, 0);
    return maps && store_mapped(request, part, span) ? part->file.size : write_each(request, part);
}

static int64_t write_window(const struct io_request *request, const struct transfer *part,
                            void *scratch)
{
    struct weir_file *file = request->file;
    struct pattern span = selection_pattern(&part->file);
    /* Nodes that write one window at once would take each page from each other many times. */
    bool takes_turns = file->options.shared && file_contenders(file) > 1;

    if (!plan_prefetches(&file->storage.costs, &span))
        return plain_instead(request, part);
    int64_t done = range_lock_enter(
        &file->locks, takes_turns ? LOCK_FOR_EXCLUSIVE : LOCK_FOR_EXACT_WRITE, span.low, span.high);

    if (done < 0)
        return done;
    bool was_unexpanded = file->lockahead.unexpanded;

    /* From the window's start, where read-ahead begins, and gives up if it has no lock. */
    if (takes_turns)
        lockahead_request(&file->lockahead, file->fd,
                          round_down(span.low, request->plan->window_bytes), span.high, true);
    done = fetch_and_write(request, part, &span, scratch);
    if (!was_unexpanded)
        lockahead_end(&file->lockahead, file->fd);
    range_lock_leave(&file->locks);
    return done;
}

int64_t prefetch_transfer(const struct io_request *request)
{
    int64_t window_bytes = request->plan->window_bytes;
    char *scratch = weir_scratch_take(window_bytes);
    int64_t done =
        scratch ? method_each_window(request, window_bytes, 0, write_window, scratch) : -ENOMEM;

    weir_scratch_return(scratch, window_bytes);
    return done;
}
