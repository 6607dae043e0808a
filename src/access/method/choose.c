/* The choice of a method. docs/architecture.md gives the reasons for the thresholds. */
#include <errno.h>
#include <sys/uio.h>

#include "access/method/method.h"
#include "common/units.h"

/* Sieving copies every piece twice, which a large one does not repay. */
#define SIEVED_PITCH_BYTES (32 * KIB)

/* Setting a mapping up costs about as much as this many calls. */
#define MAPPING_CALLS 16
/* A store into a new page costs a fault, which only several calls together repay. */
#define MAPPED_CALL_BYTES 512
#define MAPPED_PITCH_BYTES (16 * KIB)
#define SEEDED_SPAN_BYTES (32 * KIB)
#define SEEDED_PITCH_BYTES (256 * KIB)
#define MAPPED_BULK_BYTES (4 * MIB)
#define FILLING_GAP_BYTES (4 * KIB)
#define DIRECT_PIECES 32
#define DIRECT_GAP_BYTES (32 * KIB)
#define DIRECT_SPAN_BYTES (512 * KIB)

static int64_t span_of(const struct pattern *pattern)
{
    return pattern->high - pattern->low;
}

static int64_t mean_gap(const struct pattern *pattern)
{
    return (span_of(pattern) - pattern->size) / pattern->pieces;
}

bool method_sieving_pays(const struct pattern *pattern)
{
    return pattern->pieces > 2 && mean_gap(pattern) <= TRANSFER_CALL_BYTES &&
           span_of(pattern) / pattern->pieces <= SIEVED_PITCH_BYTES;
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

static bool has_small_pieces(const struct pattern *pattern)
{
    return pattern->pieces >= MAPPING_CALLS &&
           span_of(pattern) / pattern->pieces <= MAPPED_PITCH_BYTES;
}

bool method_suits_huge_pages(const struct pattern *pattern)
{
    return method_fills_pages(pattern) || (span_of(pattern) >= MIB && has_small_pieces(pattern));
}

bool method_needs_huge_pages(const struct job *job)
{
    return job->file->options.method[DIRECTION_WRITE] == WEIR_METHOD_AUTO &&
           !has_small_pieces(&job->pattern);
}

bool method_seeds(const struct job *job)
{
    const struct weir_file *file = job->file;

    return file->prospect == PROSPECT_TILED && job->transfer->direction == DIRECTION_WRITE &&
           file->options.method[DIRECTION_WRITE] == WEIR_METHOD_AUTO &&
           !file->options.no_sieving[DIRECTION_WRITE] && file->filesystem.reserves &&
           file->guard.usable && is_dense(&job->pattern) && job->pattern.pieces >= MAPPING_CALLS &&
           span_of(&job->pattern) >= SEEDED_SPAN_BYTES &&
           span_of(&job->pattern) / job->pattern.pieces <= SEEDED_PITCH_BYTES;
}

bool method_reserves(const struct job *job)
{
    return job->transfer->direction == DIRECTION_WRITE && method_fills_pages(&job->pattern) &&
           (mean_gap(&job->pattern) < FILLING_GAP_BYTES / 2 ||
            job->file->prospect == PROSPECT_TILED);
}

bool method_pads(const struct weir_file *file)
{
    enum weir_method forced = file->options.method[DIRECTION_WRITE];

    return forced == WEIR_METHOD_SIEVE || forced == WEIR_METHOD_DIRECT ||
           (forced == WEIR_METHOD_AUTO && !file_traits(file).maps);
}

static void decide(const struct job *job, enum weir_method method, const char *why)
{
    job->outcome->method = method;
    job->outcome->why = why;
}

/* NULL if nothing speaks against the method. */
static const char *objection(const struct job *job, enum weir_method method)
{
    struct weir_file *file = job->file;
    bool writing = job->transfer->direction == DIRECTION_WRITE;

    if (method == WEIR_METHOD_PLAIN)
        return NULL;
    if (method == WEIR_METHOD_DIRECT)
        return direct_prepare(file);
    if (!job->pattern.ordered)
        return "the pieces overlap or go backwards";
    if (method == WEIR_METHOD_MAP && !file_traits(file).maps)
        return "mapping needs a readable file on a local file system, used from one node";
    if (method == WEIR_METHOD_MAP)
        return NULL;
    if (job->pattern.pieces == 1)
        return "one piece";
    if (file->options.no_sieving[job->transfer->direction])
        return "a hint forbids sieving";
    if (writing && !file->guard.usable)
        return "no locks that hold across nodes, so only the exact bytes are written";
    return writing && !file->guard.readable ? "the file may not be read" : NULL;
}

static void prefer(const struct job *job, enum weir_method method, const char *why)
{
    const char *why_not = objection(job, method);

    decide(job, why_not ? WEIR_METHOD_PLAIN : method, why_not ? why_not : why);
}

/* Samples the page cache. Where the file system will not tell, scattered pieces rarely are in it.
 * A writer does not read a hole, since read-ahead would fill it with small pages. */
static bool is_cached(const struct job *job)
{
    enum {
        SAMPLES = 4
    };
    int misses = 0;
    char byte;

    for (int i = 0; i < SAMPLES; i++) {
        int64_t position = job->pattern.size / SAMPLES * i + job->pattern.size / SAMPLES / 2;
        int64_t offset = selection_offset(&job->transfer->file, position);

        if (job->transfer->direction == DIRECTION_WRITE &&
            file_is_hole(job->file, offset, offset + 1))
            misses++;
        else if (preadv2(job->file->fd, &(struct iovec){ &byte, 1 }, 1, offset, RWF_NOWAIT) < 0)
            misses += errno == EAGAIN || !job->file->filesystem.local;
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
    return ++sample->runs == DIRECT_PIECES;
}

static struct sample sample_of(const struct job *job)
{
    struct sample sample = { 0 };

    selection_walk(&job->transfer->file, take_run, &sample);
    return sample;
}

/* Lustre's readahead follows a stride, in far fewer RPCs than direct reads take. */
static bool direct_pays(const struct job *job)
{
    return job->transfer->direction == DIRECTION_READ && job->pattern.pieces >= DIRECT_PIECES &&
           mean_gap(&job->pattern) >= DIRECT_GAP_BYTES &&
           !(job->file->filesystem.lustre && sample_of(job).longest_count >= DIRECT_PIECES / 2) &&
           !is_cached(job) && !direct_prepare(job->file);
}

/* Lustre's cache fetches each page that is written in part by an RPC of its own, and again whenever
 * another client has taken the lock. A short write is still better off in the cache. */
static bool choose_lustre_write(const struct job *job)
{
    if (!job->file->filesystem.lustre || job->transfer->direction != DIRECTION_WRITE ||
        job->pattern.pieces == 1)
        return false;
    if (sample_of(job).edge_bits % job->file->page_bytes == 0)
        decide(job, WEIR_METHOD_PLAIN, "whole pages, which Lustre gathers into RPCs");
    else if (job->pattern.pieces >= DIRECT_PIECES && span_of(&job->pattern) >= DIRECT_SPAN_BYTES &&
             !objection(job, WEIR_METHOD_SIEVE) && !direct_prepare(job->file))
        decide(job, WEIR_METHOD_DIRECT, "parts of pages, which Lustre would fetch one by one");
    else
        return false;
    return true;
}

static bool would_fill_holes(const struct job *job)
{
    int64_t size;

    return job->file->filesystem.fills_mapped_holes && job->transfer->direction == DIRECTION_READ &&
           (has_small_pieces(&job->pattern) || job->pattern.size >= MAPPED_BULK_BYTES) &&
           file_size_for_mapping(job->file, DIRECTION_READ, &size) < 0;
}

static const char *why_map(const struct job *job)
{
    const struct pattern *pattern = &job->pattern;

    if (!pattern->ordered || !file_traits(job->file).maps)
        return NULL;
    if ((job->transfer->direction == DIRECTION_READ ||
         pattern->size / pattern->pieces <= MAPPED_CALL_BYTES) &&
        map_small_notice(job))
        return "many small calls close together, on a local file system";
    if (would_fill_holes(job))
        return NULL;
    if (method_seeds(job))
        return "the ranks' views interleave on a local file system";
    if (has_small_pieces(pattern))
        return "small pieces on a local file system";
    if (pattern->size < MAPPED_BULK_BYTES || !method_fills_pages(pattern))
        return NULL;
    if (job->transfer->direction == DIRECTION_READ)
        return is_cached(job) ? "bulk data in the page cache of a local file system" : NULL;
    if (job->file->options.neighbour_count > 1 && !job->file->small_pages && is_cached(job))
        return "bulk data in the page cache, where write calls would take turns";
    return NULL;
}

void method_choose(const struct job *job)
{
    enum direction direction = job->transfer->direction;
    enum weir_method forced = job->file->options.method[direction];
    const char *why;

    if (forced == WEIR_METHOD_AUTO && choose_lustre_write(job))
        return;
    if (forced != WEIR_METHOD_AUTO)
        prefer(job, forced, "asked for");
    else if (direct_pays(job))
        decide(job, WEIR_METHOD_DIRECT, "pieces far apart and not in the page cache");
    else if ((why = why_map(job)))
        decide(job, WEIR_METHOD_MAP, why);
    else if (job->pattern.pieces == 1)
        decide(job, WEIR_METHOD_PLAIN, "one piece");
    else if (method_sieving_pays(&job->pattern) &&
             (direction == DIRECTION_READ || method_pads(job->file)))
        prefer(job, WEIR_METHOD_SIEVE, "small pieces close together");
    else
        decide(job, WEIR_METHOD_PLAIN, "the pieces are few, large or far apart");
}
