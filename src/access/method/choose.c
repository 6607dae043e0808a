/* The choice of a method. docs/architecture.md gives the reasons for the thresholds. */
#include <errno.h>
#include <sys/uio.h>

#include "access/method/method.h"
#include "common/units.h"

/* Sieving copies every extent twice, which a large one does not repay. */
#define SIEVED_STRIDE_BYTES (32 * KIB)

/* Setting a mapping up costs about as much as this many calls. */
#define MAPPING_CALLS 16
/* A store into a new page costs a fault, which only several calls together repay. */
#define MAPPED_CALL_BYTES 512
#define MAPPED_STRIDE_BYTES (16 * KIB)
#define PREFILLED_SPAN_BYTES (32 * KIB)
#define PREFILLED_STRIDE_BYTES (256 * KIB)
#define MAPPED_BULK_BYTES (4 * MIB)
#define FILLING_GAP_BYTES (4 * KIB)
#define DIRECT_EXTENTS 32
#define DIRECT_GAP_BYTES (32 * KIB)
#define DIRECT_SPAN_BYTES (512 * KIB)

static int64_t span_of(const struct pattern *pattern)
{
    return pattern->high - pattern->low;
}

static int64_t mean_gap(const struct pattern *pattern)
{
    return (span_of(pattern) - pattern->size) / pattern->extents;
}

bool method_sieving_pays(const struct pattern *pattern)
{
    return pattern->extents > 2 && mean_gap(pattern) <= TRANSFER_CALL_BYTES &&
           span_of(pattern) / pattern->extents <= SIEVED_STRIDE_BYTES;
}

static bool is_dense(const struct pattern *pattern)
{
    return pattern->ordered &&
           (mean_gap(pattern) < FILLING_GAP_BYTES / 2 || pattern->size >= span_of(pattern) / 4);
}

bool method_fills_pages(const struct pattern *pattern)
{
    return span_of(pattern) >= MIB && is_dense(pattern);
}

static bool has_small_extents(const struct pattern *pattern)
{
    return pattern->extents >= MAPPING_CALLS &&
           span_of(pattern) / pattern->extents <= MAPPED_STRIDE_BYTES;
}

bool method_suits_huge_pages(const struct pattern *pattern)
{
    return method_fills_pages(pattern) || (span_of(pattern) >= MIB && has_small_extents(pattern));
}

bool method_needs_huge_pages(const struct io_request *request)
{
    return request->file->options.method[DIRECTION_WRITE] == WEIR_METHOD_AUTO &&
           !has_small_extents(&request->pattern);
}

bool method_prefills(const struct io_request *request)
{
    const struct weir_file *file = request->file;

    return file->advice == ADVICE_TILED && request->transfer->direction == DIRECTION_WRITE &&
           file->options.method[DIRECTION_WRITE] == WEIR_METHOD_AUTO &&
           !file->options.no_sieving[DIRECTION_WRITE] && file->filesystem.reserves &&
           file->locks.usable && is_dense(&request->pattern) &&
           request->pattern.extents >= MAPPING_CALLS &&
           span_of(&request->pattern) >= PREFILLED_SPAN_BYTES &&
           span_of(&request->pattern) / request->pattern.extents <= PREFILLED_STRIDE_BYTES;
}

bool method_reserves(const struct io_request *request)
{
    return request->transfer->direction == DIRECTION_WRITE &&
           method_fills_pages(&request->pattern) &&
           (mean_gap(&request->pattern) < FILLING_GAP_BYTES / 2 ||
            request->file->advice == ADVICE_TILED);
}

bool method_may_rmw(const struct weir_file *file)
{
    enum weir_method forced = file->options.method[DIRECTION_WRITE];

    return forced == WEIR_METHOD_SIEVE || forced == WEIR_METHOD_DIRECT ||
           (forced == WEIR_METHOD_AUTO && !file_traits(file).maps);
}

static void decide(const struct io_request *request, enum weir_method method, const char *why)
{
    request->outcome->method = method;
    request->outcome->why = why;
}

/* NULL if nothing speaks against the method. */
static const char *objection(const struct io_request *request, enum weir_method method)
{
    struct weir_file *file = request->file;
    bool writing = request->transfer->direction == DIRECTION_WRITE;

    if (method == WEIR_METHOD_PLAIN)
        return NULL;
    if (method == WEIR_METHOD_DIRECT)
        return direct_prepare(file);
    if (!request->pattern.ordered)
        return "the extents overlap or go backwards";
    if (method == WEIR_METHOD_MAP && !file_traits(file).maps)
        return "mapping needs a readable file on a local file system, used from one node";
    if (method == WEIR_METHOD_MAP)
        return NULL;
    if (request->pattern.extents == 1)
        return "one extent";
    if (file->options.no_sieving[request->transfer->direction])
        return "a hint forbids sieving";
    if (writing && !file->locks.usable)
        return "no locks that hold across nodes, so only the exact bytes are written";
    return writing && !file->locks.readable ? "the file may not be read" : NULL;
}

static void prefer(const struct io_request *request, enum weir_method method, const char *why)
{
    const char *why_not = objection(request, method);

    decide(request, why_not ? WEIR_METHOD_PLAIN : method, why_not ? why_not : why);
}

/* Samples the page cache. Where the file system will not tell, scattered extents rarely are in it.
 * A writer does not read a hole, since read-ahead would fill it with small pages. */
static bool is_cached(const struct io_request *request)
{
    enum {
        SAMPLES = 4
    };
    int misses = 0;
    char byte;

    for (int i = 0; i < SAMPLES; i++) {
        int64_t position =
            request->pattern.size / SAMPLES * i + request->pattern.size / SAMPLES / 2;
        int64_t offset = selection_offset(&request->transfer->file, position);

        if (request->transfer->direction == DIRECTION_WRITE &&
            file_is_hole(request->file, offset, offset + 1))
            misses++;
        else if (preadv2(request->file->fd, &(struct iovec){ &byte, 1 }, 1, offset, RWF_NOWAIT) < 0)
            misses += errno == EAGAIN || !request->file->filesystem.local;
    }
    return misses <= SAMPLES / 2;
}

/* Of the first runs, which stand for the rest. */
struct sample {
    int runs;
    int64_t longest_count, edge_bits;
};

static int take_run(void *context, const struct run *run)
{
    struct sample *sample = context;

    sample->longest_count = max64(sample->longest_count, run->count);
    sample->edge_bits |= run->offset | run->size | (run->count > 1 ? run->stride : 0);
    return ++sample->runs == DIRECT_EXTENTS;
}

static struct sample sample_of(const struct io_request *request)
{
    struct sample sample = { 0 };

    selection_walk(&request->transfer->file, take_run, &sample);
    return sample;
}

/* Lustre's readahead follows a stride, in far fewer RPCs than direct reads take. */
static bool direct_pays(const struct io_request *request)
{
    return request->transfer->direction == DIRECTION_READ &&
           request->pattern.extents >= DIRECT_EXTENTS &&
           mean_gap(&request->pattern) >= DIRECT_GAP_BYTES &&
           !(request->file->filesystem.lustre &&
             sample_of(request).longest_count >= DIRECT_EXTENTS / 2) &&
           !is_cached(request) && !direct_prepare(request->file);
}

/* Lustre's cache fetches each page that is written in part by an RPC of its own, and again whenever
 * another client has taken the lock. A short write is still better off in the cache. */
static bool choose_lustre_write(const struct io_request *request)
{
    if (!request->file->filesystem.lustre || request->transfer->direction != DIRECTION_WRITE ||
        request->pattern.extents == 1)
        return false;
    if (sample_of(request).edge_bits % request->file->page_bytes == 0)
        decide(request, WEIR_METHOD_PLAIN, "whole pages, which Lustre gathers into RPCs");
    else if (request->pattern.extents >= DIRECT_EXTENTS &&
             span_of(&request->pattern) >= DIRECT_SPAN_BYTES &&
             !objection(request, WEIR_METHOD_SIEVE) && !direct_prepare(request->file))
        decide(request, WEIR_METHOD_DIRECT, "parts of pages, which Lustre would fetch one by one");
    else
        return false;
    return true;
}

static bool would_fill_holes(const struct io_request *request)
{
    int64_t size;

    return request->file->filesystem.fills_mapped_holes &&
           request->transfer->direction == DIRECTION_READ &&
           (has_small_extents(&request->pattern) || request->pattern.size >= MAPPED_BULK_BYTES) &&
           file_size_for_mapping(request->file, DIRECTION_READ, &size) < 0;
}

static const char *why_map(const struct io_request *request)
{
    const struct pattern *pattern = &request->pattern;

    if (!pattern->ordered || !file_traits(request->file).maps)
        return NULL;
    if ((request->transfer->direction == DIRECTION_READ ||
         pattern->size / pattern->extents <= MAPPED_CALL_BYTES) &&
        map_small_notice(request))
        return "many small calls close together, on a local file system";
    if (would_fill_holes(request))
        return NULL;
    if (method_prefills(request))
        return "the ranks' views interleave on a local file system";
    if (has_small_extents(pattern))
        return "small extents on a local file system";
    if (pattern->size < MAPPED_BULK_BYTES || !method_fills_pages(pattern))
        return NULL;
    if (request->transfer->direction == DIRECTION_READ)
        return is_cached(request) ? "bulk data in the page cache of a local file system" : NULL;
    if (request->file->options.neighbour_count > 1 && !request->file->small_pages &&
        is_cached(request))
        return "bulk data in the page cache, where write calls would take turns";
    return NULL;
}

void method_choose(const struct io_request *request)
{
    enum direction direction = request->transfer->direction;
    enum weir_method forced = request->file->options.method[direction];
    const char *why;

    if (forced == WEIR_METHOD_AUTO && choose_lustre_write(request))
        return;
    if (forced != WEIR_METHOD_AUTO)
        prefer(request, forced, "asked for");
    else if (direct_pays(request))
        decide(request, WEIR_METHOD_DIRECT, "extents far apart and not in the page cache");
    else if ((why = why_map(request)))
        decide(request, WEIR_METHOD_MAP, why);
    else if (request->pattern.extents == 1)
        decide(request, WEIR_METHOD_PLAIN, "one extent");
    else if (method_sieving_pays(&request->pattern) &&
             (direction == DIRECTION_READ || method_may_rmw(request->file)))
        prefer(request, WEIR_METHOD_SIEVE, "small extents close together");
    else
        decide(request, WEIR_METHOD_PLAIN, "the extents are few, large or far apart");
}
