#include "access/plan/method_plan.h"

#include <float.h>

#include "access/layout/cluster.h"
#include "access/plan/partial_pages.h"

#define SMALLEST_WINDOW_BYTES (256 * KIB)
/* A window is so large that its bytes take this many times as long as its calls and its lock. */
#define WINDOW_OVER_CALLS 32

/* A mapping, in the calls that it could have been: setting it up, and the faults for so many bytes.
 * A fault also maps the pages around it. Huge pages make faults nearly free. */
#define MAPPING_CALLS 12
#define FAULTED_BYTES_PER_CALL (16 * KIB)
#define FAULT_AROUND_BYTES (32 * KIB)
#define HUGE_FAULT_BYTE_NS 0.01
#define HUGE_MAPPING_BYTES (4 * MIB)

/* Asking the page cache takes four calls, which must be a small part of the whole. */
#define RESIDENCY_WORTH_CALLS 32
#define DIRECT_CALL_BYTES (512 * KIB)
#define NEVER DBL_MAX

/* A request, in the terms that the costs apply to. */
struct subject {
    const struct storage *storage;
    const struct costs *costs;
    const struct circumstances *how;
    bool writing;
    struct pattern pattern;
    double size, span, extents;
    struct clusters clusters;
    double partial_pages; /* that a write covers in part, where the cache must fetch those */
    bool regular;         /* long runs of one stride */
    int64_t window_bytes;
};

static int64_t mean_gap(const struct pattern *pattern)
{
    return (pattern_span(pattern) - pattern->size) / pattern->extents;
}

static bool is_dense(const struct pattern *pattern)
{
    return pattern->ordered &&
           (mean_gap(pattern) < PLAN_PAGE_BYTES / 2 || pattern->size >= pattern_span(pattern) / 4);
}

bool pattern_fills_pages(const struct pattern *pattern)
{
    return pattern_span(pattern) >= MIB && is_dense(pattern);
}

bool pattern_is_fine(const struct pattern *pattern)
{
    return pattern->extents >= MAPPING_CALLS &&
           pattern_span(pattern) / pattern->extents <= FAULTED_BYTES_PER_CALL;
}

static double sieved_byte_ns(const struct costs *costs, enum direction direction)
{
    return costs->byte_ns[DIRECTION_READ] +
           (direction == DIRECTION_WRITE ? costs->byte_ns[DIRECTION_WRITE] : 0);
}

/* Moving a gap of this size takes as long as one more call. */
static int64_t break_even_gap(const struct costs *costs, enum direction direction)
{
    double call_ns = costs_call_ns(costs, direction);

    return (int64_t)cost_min(call_ns / sieved_byte_ns(costs, direction), LARGEST_WINDOW_BYTES);
}

int64_t plan_cluster_gap(const struct storage *storage, enum direction direction)
{
    return storage->no_map ? break_even_gap(&storage->costs, direction)
                           : MAPPING_CALLS * FAULTED_BYTES_PER_CALL;
}

int64_t plan_stretch(const struct storage *storage, enum direction direction,
                     const struct selection *in_file)
{
    const struct weir_layout *layout = in_file->layout;
    int64_t gap = plan_cluster_gap(storage, direction), position = 0;

    if (storage->no_map || !layout->ordered || layout->widest_gap <= gap ||
        layout->narrowest_gap > gap)
        return in_file->size;
    /* Clusters that could not repay a mapping of their own stay together. */
    while (position < in_file->size) {
        struct selection cluster = selection_cluster(in_file, position, gap);

        if (selection_pattern(&cluster).extents >= MAPPING_CALLS)
            return position > 0 ? position : cluster.size;
        position += cluster.size;
    }
    return position;
}

double plan_sieving_ns(const struct costs *costs, enum direction direction, double spans,
                       double bytes)
{
    return costs_time_ns(costs, DIRECTION_READ, spans, bytes) +
           (direction == DIRECTION_WRITE ? costs_time_ns(costs, direction, spans, bytes) : 0);
}

bool plan_sieves(const struct costs *costs, enum direction direction, const struct pattern *cluster)
{
    double size = (double)cluster->size, span = (double)pattern_span(cluster);
    double extents = (double)cluster->extents;
    double plain_ns = extents * costs->call_ns[direction] + size * costs->byte_ns[direction];

    return plan_sieving_ns(costs, direction, 1, span) + size * COST_COPY_BYTE_NS < plain_ns;
}

static double copy_ns(const struct subject *s)
{
    return s->size * COST_COPY_BYTE_NS + s->extents * COST_EXTENT_NS;
}

static double windows_in(const struct subject *s, double bytes)
{
    return bytes / (double)s->window_bytes;
}

static double calls_ns(const struct subject *s)
{
    return costs_time_ns(s->costs, s->how->direction, cost_max(s->extents, windows_in(s, s->size)),
                         s->size);
}

/* A page that is written in part is likely to be another rank's too, and then changes hands. */
static double plain_ns(const struct subject *s)
{
    return calls_ns(s) + partial_pages_fetch_ns(s->costs, s->extents, s->partial_pages) +
           (s->how->ranks > 1 ? cost_min(s->extents, s->partial_pages) * s->costs->handover_ns : 0);
}

static double sieve_ns(const struct subject *s)
{
    enum direction direction = s->how->direction;
    double lone = (double)s->clusters.lone_count, lone_bytes = (double)s->clusters.lone_bytes;
    double bytes = (double)s->clusters.span_bytes - lone_bytes, windows = windows_in(s, bytes);
    double time_ns = plan_sieving_ns(s->costs, direction,
                                     cost_max((double)s->clusters.count - lone, windows), bytes) +
                     costs_time_ns(s->costs, direction, lone, lone_bytes) +
                     (s->size - lone_bytes) * COST_COPY_BYTE_NS;

    if (s->writing)
        time_ns += cost_max(windows, 1) * s->costs->lock_ns;
    return time_ns + (s->extents - lone) * COST_EXTENT_NS;
}

static double mapping_ns(const struct subject *s, bool huge)
{
    double call_ns = s->costs->call_ns[s->how->direction];
    /* A dense write faults in huge pages, and so makes the other ranks' pages too. */
    double touched = s->writing && pattern_fills_pages(&s->pattern)
                         ? s->span
                         : cost_min(s->span, s->size + s->extents * FAULT_AROUND_BYTES);

    return MAPPING_CALLS * call_ns + copy_ns(s) +
           touched * (huge ? HUGE_FAULT_BYTE_NS : call_ns / FAULTED_BYTES_PER_CALL);
}

/* One write call for each window makes the pages for all ranks. */
static double prefill_ns(const struct subject *s)
{
    if (!s->writing || !s->how->tiled || !s->storage->reserves || s->storage->no_rmw ||
        s->how->hints.no_sieving || !is_dense(&s->pattern))
        return NEVER;
    return mapping_ns(s, true) + s->span * s->costs->byte_ns[DIRECTION_WRITE];
}

static double direct_ns(const struct subject *s)
{
    const struct costs *costs = s->costs;
    double bytes = cost_min(s->span, s->size + s->extents * PLAN_PAGE_BYTES);
    double calls = bytes / DIRECT_CALL_BYTES + (bytes < s->span ? s->extents : 0);
    double once_ns =
        costs->device_call_ns * (1 + calls / costs->device_depth) + bytes * costs->device_byte_ns;

    return s->writing ? 2 * once_ns + costs->lock_ns : once_ns;
}

/* What the device takes for a cold read through the cache: read-ahead, or a miss for each extent.
 */
static double misses_ns(const struct subject *s)
{
    const struct costs *costs = s->costs;

    if (s->regular && costs->follows_strides)
        return s->size * costs->device_byte_ns;
    return cost_min(s->span * costs->device_byte_ns,
                    s->extents * costs->device_call_ns + s->size * costs->device_byte_ns);
}

/* NULL if nothing speaks against the method. */
static const char *objection(const struct subject *s, enum weir_method method)
{
    if (method == WEIR_METHOD_PLAIN)
        return NULL;
    if (method == WEIR_METHOD_DIRECT)
        return s->storage->no_direct;
    if (!s->pattern.ordered)
        return "the extents overlap or go backwards";
    if (method == WEIR_METHOD_MAP)
        return s->storage->no_map;
    if (s->pattern.extents == 1)
        return "one extent";
    if (s->how->hints.no_sieving)
        return "a hint forbids sieving";
    return s->writing ? s->storage->no_rmw : NULL;
}

static bool consider(struct method_plan *plan, enum weir_method method, double time_ns,
                     const char *why)
{
    if (time_ns >= plan->predicted_ns)
        return false;
    plan->method = method;
    plan->predicted_ns = time_ns;
    plan->why = why;
    return true;
}

/* Considers a method that is right only if the data is, or is not, in the page cache. */
static void consider_if(const struct subject *s, struct method_plan *plan, enum residency needed,
                        enum weir_method method, double time_ns, const char *why)
{
    if (s->how->residency == needed)
        consider(plan, method, time_ns, why);
    else if (s->how->residency == RESIDENCY_UNKNOWN && time_ns < plan->predicted_ns &&
             plan->method != method)
        plan->asks_residency |=
            plan->exact_ns >= RESIDENCY_WORTH_CALLS * s->costs->call_ns[s->how->direction];
}

static void consider_mapping(const struct subject *s, struct method_plan *plan)
{
    consider(plan, WEIR_METHOD_MAP, mapping_ns(s, false), "small extents on a local file system");
    plan->prefills = consider(plan, WEIR_METHOD_MAP, prefill_ns(s),
                              "the ranks' views interleave on a local file system");
    /* A lone writer gains nothing: what a mapping spares is the queue for the inode's lock. */
    if (s->pattern.size >= HUGE_MAPPING_BYTES && is_dense(&s->pattern) && !plan->prefills &&
        (!s->writing || s->how->ranks > 1))
        consider_if(s, plan, RESIDENCY_CACHED, WEIR_METHOD_MAP, mapping_ns(s, true),
                    "bulk data in the page cache of a local file system");
}

/* The ranks whose extents interleave take turns at each window that they prefetch. */
static double turns_of(const struct subject *s)
{
    return cost_min(s->how->ranks, s->span / s->size);
}

/* For a cache that fetches a page before it takes a write of a part of it. */
static void consider_partial_pages(const struct subject *s, struct method_plan *plan)
{
    if (s->partial_pages == 0 || !s->pattern.ordered || s->pattern.extents == 1)
        return;
    double turns = turns_of(s);
    double fetch_ns = partial_pages_prefetch_ns(s->costs, s->span);

    plan->prefetches |= consider(plan, WEIR_METHOD_PLAIN, turns * (fetch_ns + calls_ns(s)),
                                 "parts of pages, which one read fetches first");
    plan->prefetches |= consider(
        plan, WEIR_METHOD_MAP,
        turns * (fetch_ns + partial_pages_store_ns(s->costs, s->extents, s->size, s->span)),
        "many parts of each page, which one read fetches first");
    if (!s->storage->no_direct && !s->storage->no_unaligned &&
        consider(plan, WEIR_METHOD_DIRECT, partial_pages_direct_ns(s->costs, s->extents, s->size),
                 "parts of pages, which the cache would fetch")) {
        plan->prefetches = false;
        plan->unaligned = true;
    }
}

static void consider_direct_read(const struct subject *s, struct method_plan *plan)
{
    struct method_plan cold = *plan;

    cold.predicted_ns = misses_ns(s);
    consider_if(s, &cold, RESIDENCY_COLD, WEIR_METHOD_DIRECT, direct_ns(s),
                "extents far apart and not in the page cache");
    plan->asks_residency = cold.asks_residency;
    if (cold.method == WEIR_METHOD_DIRECT)
        *plan = cold;
}

static void choose(const struct subject *s, struct method_plan *plan)
{
    const char *no_sieve = objection(s, WEIR_METHOD_SIEVE);
    /* Where ranks may map the file, they write without locks, and none may rewrite a gap. */
    bool useful = s->clusters.lone_count < s->clusters.count && (!s->writing || s->storage->no_map);
    double time_ns = useful ? sieve_ns(s) : NEVER;

    if (!no_sieve)
        consider(plan, WEIR_METHOD_SIEVE, time_ns, "small extents close together");
    else if (time_ns < plan->predicted_ns || s->pattern.extents == 1)
        plan->why = no_sieve;
    if (!objection(s, WEIR_METHOD_MAP))
        consider_mapping(s, plan);
    if (s->writing)
        consider_partial_pages(s, plan);
    else if (s->costs->device_depth > 0 && s->pattern.extents > 1 && !s->storage->no_direct)
        consider_direct_read(s, plan);
}

static void obey(const struct subject *s, struct method_plan *plan)
{
    enum weir_method method = s->how->hints.method;
    const char *why_not = objection(s, method);

    /* It would take a request for each extent, or leave them to plain calls. */
    if (method == WEIR_METHOD_DIRECT && s->partial_pages > 0)
        why_not = "parts of pages, and no gap may be rewritten";
    plan->why = why_not ? why_not : "asked for";
    if (why_not) {
        consider_partial_pages(s, plan);
        return;
    }
    plan->method = method;
    if (method == WEIR_METHOD_SIEVE)
        plan->predicted_ns = sieve_ns(s);
    else if (method == WEIR_METHOD_MAP)
        plan->predicted_ns = mapping_ns(s, false);
    else if (method == WEIR_METHOD_DIRECT && s->costs->device_depth > 0)
        plan->predicted_ns = direct_ns(s);
}

static int64_t window_for(const struct costs *costs, enum direction direction)
{
    double fixed_ns = costs->call_ns[direction];

    if (direction == DIRECTION_WRITE)
        fixed_ns += costs->call_ns[DIRECTION_READ] + costs->lock_ns;
    return power_of_two_within(
        cost_max(WINDOW_OVER_CALLS * fixed_ns / sieved_byte_ns(costs, direction),
                 (double)costs->block_bytes),
        SMALLEST_WINDOW_BYTES, LARGEST_WINDOW_BYTES);
}

static void shape_calls(const struct subject *s, struct method_plan *plan)
{
    bool sieves = plan->method == WEIR_METHOD_SIEVE;
    double calls = sieves ? (double)s->clusters.count : s->extents;
    double bytes = sieves ? (double)s->clusters.span_bytes : s->size;
    /* Small calls leave room in the buffer for more of them. */
    double wanted = 8 * bytes / calls;
    /* Threads would break the sequence that read-ahead follows. */
    bool in_order =
        !s->writing && s->costs->reads_ahead && bytes / calls >= READ_AHEAD_WINDOW_BYTES;
    int64_t limit = s->how->hints.window_limit_bytes;

    /* With a window for each, ranks that write the same range need not wait for each other. */
    if (sieves && s->writing)
        wanted = cost_min(wanted, 1.5 * bytes / s->how->ranks);
    if (plan->prefetches)
        wanted = LARGEST_WINDOW_BYTES;
    if (in_order)
        wanted = cost_min(wanted, READ_AHEAD_WINDOW_BYTES);
    plan->window_bytes = power_of_two_within(wanted, SMALLEST_WINDOW_BYTES, s->window_bytes);
    if (sieves && limit > 0 && limit < plan->window_bytes)
        plan->window_bytes = round_up(limit, PLAN_PAGE_BYTES);
    calls = cost_max(calls, bytes / (double)plan->window_bytes + 0.5);
    plan->depth = (int)min64((int64_t)cost_min(calls, costs_depth(s->costs, s->how->direction)),
                             PLAN_BUFFER_BYTES / plan->window_bytes);
    plan->batch_bytes = (int64_t)((double)plan->window_bytes * plan->depth * s->size / bytes) + 1;
    if (s->partial_pages > 0)
        plan->depth = (int)min64((int64_t)cost_min(s->extents, s->costs->device_depth),
                                 PLAN_BUFFER_BYTES / plan->window_bytes);
    if (in_order || !s->pattern.ordered)
        plan->depth = 1;
}

static struct clusters clusters_for(const struct subject *s, const struct selection *in_file,
                                    int64_t gap_bytes)
{
    /* A mapping serves whatever is too irregular for the means to describe. */
    if (!s->storage->no_map || !s->pattern.ordered)
        return mean_gap(&s->pattern) <= gap_bytes ? clusters_of_one(&s->pattern)
                                                  : clusters_of_each(&s->pattern);
    return selection_clusters(in_file, gap_bytes);
}

struct method_plan plan_method(const struct storage *storage, const struct circumstances *how,
                               const struct selection *in_file)
{
    const struct costs *costs = &storage->costs;
    struct pattern pattern = selection_pattern(in_file);
    struct subject s = {
        .storage = storage,
        .costs = costs,
        .how = how,
        .writing = how->direction == DIRECTION_WRITE,
        .pattern = pattern,
        .size = (double)pattern.size,
        .span = (double)pattern_span(&pattern),
        .extents = (double)pattern.extents,
        .regular = selection_runs(in_file) <= pattern.extents / 16,
        .window_bytes = window_for(costs, how->direction),
    };
    struct method_plan plan = {
        .method = WEIR_METHOD_PLAIN,
        .why = "the extents are few, large or far apart",
        .gap_bytes = how->hints.method == WEIR_METHOD_SIEVE ? LAYOUT_LIMIT
                                                            : break_even_gap(costs, how->direction),
    };

    s.clusters = clusters_for(&s, in_file, plan.gap_bytes);
    if (s.writing && costs->partial_page_ns > 0 && selection_grain(in_file) % PLAN_PAGE_BYTES != 0)
        s.partial_pages = partial_pages_in(s.extents, s.span);
    plan.predicted_ns = plan.exact_ns = plain_ns(&s);
    /* Write calls take turns at the inode's lock. */
    if (s.writing && how->tiled && storage->local && pattern.extents > 1)
        plan.predicted_ns *= how->ranks;
    (how->hints.method == WEIR_METHOD_AUTO ? choose : obey)(&s, &plan);
    shape_calls(&s, &plan);

    if (plan.prefetches)
        plan.serial_ns = plan.predicted_ns / turns_of(&s);
    else if (plan.method == WEIR_METHOD_MAP)
        plan.serial_ns = s.writing ? MAPPING_CALLS * costs->call_ns[DIRECTION_WRITE] : 0;
    else if (s.writing || !storage->local)
        plan.serial_ns = plan.method == WEIR_METHOD_PLAIN ? plan.exact_ns : plan.predicted_ns;
    /* A lone call's latency overlaps with those of the node's other ranks. */
    if (plan.method == WEIR_METHOD_PLAIN && pattern.extents == 1 && !storage->local)
        plan.serial_ns -= costs->call_ns[how->direction] - costs_call_ns(costs, how->direction);
    return plan;
}
