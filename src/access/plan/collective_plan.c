#include "access/plan/collective_plan.h"

#include <float.h>

#include "access/plan/partial_pages.h"

/* The exchange: a message and a byte between nodes, a hop of a collective within one, and a run
 * that is described, or scattered into its chunk. */
#define MESSAGE_NS 5000.0
#define MESSAGE_BYTE_NS 0.15
#define NODE_HOP_NS 1500.0
#define RUN_NS 10.0
/* A byte that another core has written. It costs half as much again if it has left the cache. */
#define FAR_COPY_BYTE_NS 0.15
#define CORE_CACHE_BYTES (1 * MIB)

#define SMALLEST_CHUNK_BYTES (256 * KIB)
#define LARGEST_CHUNK_BYTES (8 * MIB)
#define READ_AHEAD_REACH_BYTES (16.0 * MIB) /* CephFS: four objects */
#define LARGEST_STRIPE_BYTES (16 * MIB)
/* An aggregator maps the outboxes of its whole node, so they count towards its memory. */
#define NODE_SLOTS_BYTES (16 * MIB)
#define SMALLEST_SLOT_BYTES (64 * KIB)
/* The exchange, more aggregators or a larger chunk must be predicted to save this much. */
#define MARGIN 0.97

/* All ranks' requests as one, as far as the summary tells. */
struct joint {
    const struct collective_setting *setting;
    const struct request_summary *summary;
    struct costs costs;
    double size, span;
    double covered;  /* the bytes of the joint clusters, with their holes */
    double clusters; /* and how many those are */
};

static void estimate_clusters(struct joint *j)
{
    const struct request_summary *summary = j->summary;
    /* If the ranks' first or largest clusters lie side by side, so do the others: they are records.
     */
    int64_t record =
        min64(summary->front_high - summary->low, summary->bulk_high - summary->bulk_low);
    double records = (double)record * (double)summary->most_clusters;
    double least = (double)max64(summary->size, summary->most_cluster_bytes);

    j->covered = cost_min(cost_max(records, least), j->span);
    j->clusters = j->covered < j->span ? (double)summary->most_clusters : 1;
}

static double hops(int64_t count)
{
    return count > 1 ? 64 - __builtin_clzll((uint64_t)count - 1) : 0;
}

static bool writes_stripes(const struct collective_setting *setting)
{
    return setting->direction == DIRECTION_WRITE && setting->stripe_count >= 0;
}

/* No number of clients is faster than the servers that hold the file. */
static double servers_ns(const struct joint *j)
{
    int stripes = j->setting->stripe_count;

    return stripes > 0 ? j->covered * j->costs.object_byte_ns / stripes : 0;
}

static double alone_ns(const struct joint *j)
{
    const struct request_summary *summary = j->summary;
    double clients = (double)min64(j->setting->nodes, summary->ranks), handovers_ns = 0;
    double block = (double)j->costs.block_bytes;
    double blocks = cost_max(j->covered / block, cost_min(j->clusters, j->span / block + 1));

    if (j->setting->direction == DIRECTION_WRITE && j->setting->nodes > 1) {
        /* A lock on a stripe is expanded to its whole object. */
        if (j->setting->stripe_count > 0)
            blocks = cost_min(blocks, j->setting->stripe_count);
        handovers_ns = cost_max((double)summary->block_visits - blocks, 0) * j->costs.handover_ns;
        /* Writers of one block take turns. */
        clients = cost_min(clients, blocks);
    }
    return cost_max(cost_max((double)summary->most_alone_ns, servers_ns(j)),
                    ((double)summary->serial_ns + handovers_ns) / clients);
}

static double busy_chunks(const struct joint *j, const struct domains *domains)
{
    double chunk = (double)domains->chunk_bytes;

    return cost_max(cost_max(j->covered / chunk, cost_min(j->clusters, j->span / chunk)), 1);
}

/* For all aggregators together, as if they were on one client. */
static double storage_ns(const struct joint *j, const struct domains *domains)
{
    enum direction direction = j->setting->direction;
    const struct costs *costs = &j->costs;
    double chunks = busy_chunks(j, domains), extents = (double)j->summary->extents;
    double calls = cost_max(chunks, j->clusters);

    /* A read takes each chunk whole, from the first byte that is wanted to the last. */
    if (direction == DIRECTION_READ)
        return chunks * costs->call_ns[direction] +
               (j->clusters > chunks ? j->span : j->covered) * costs->byte_ns[direction];
    if (costs->request_bytes > 0)
        calls = cost_max(calls, j->covered / (double)costs->request_bytes);
    if (j->size >= j->covered)
        return chunks * costs_time_ns(costs, direction, calls / chunks, j->covered / chunks);
    double exact_ns = plan_exact_write_ns(costs, extents, j->size, j->covered);
    double rmw_ns = chunks * (costs->lock_ns + plan_sieving_ns(costs, direction, calls / chunks,
                                                               j->covered / chunks));

    return j->summary->no_rmw ? exact_ns : cost_min(exact_ns, rmw_ns);
}

static int64_t slot_for(const struct joint *j, const struct domains *domains)
{
    double packed = (double)j->summary->most_packed_bytes, chunk = (double)domains->chunk_bytes;
    /* A share of every aggregator's chunk, or all of one chunk. */
    double wanted = cost_min(packed, cost_max(packed * chunk * domains->count / j->covered, chunk));
    int64_t most = power_of_two_within((double)NODE_SLOTS_BYTES / j->setting->largest_node,
                                       SMALLEST_SLOT_BYTES, LARGEST_SLOT_BYTES);

    /* The next power of two, with room for the heads. */
    return power_of_two_within(2.1 * wanted + 128.0 * domains->count, SMALLEST_SLOT_BYTES, most);
}

static double exchange_ns(const struct joint *j, const struct domains *domains, double rounds)
{
    const struct collective_setting *setting = j->setting;
    const struct request_summary *summary = j->summary;
    double count = domains->count, nodes = setting->nodes, runs = (double)summary->runs;
    /* An aggregator hears only from the nodes that have data for its chunk. */
    double visits = (double)summary->block_visits * (double)j->costs.block_bytes / j->covered;
    double round_ns = 2 * hops(setting->largest_node) * NODE_HOP_NS + count * RUN_NS +
                      (hops(setting->nodes) + cost_min(nodes - 1, visits)) * MESSAGE_NS;
    double copy_ns = FAR_COPY_BYTE_NS * (domains->chunk_bytes > CORE_CACHE_BYTES ? 1.5 : 1);
    double packing_ns = (double)summary->most_packing_ns + runs / (double)summary->ranks * RUN_NS;
    double scatter_ns =
        j->size * copy_ns + runs * RUN_NS + (double)summary->extents * COST_EXTENT_NS;

    return packing_ns + scatter_ns / count + (rounds + 1) * round_ns +
           j->size * (nodes - 1) / nodes * MESSAGE_BYTE_NS / cost_min(count, nodes);
}

/* Whether aggregators of several nodes write one object of a striped file. */
static bool shares_objects(const struct joint *j, const struct domains *domains)
{
    int64_t stripes = j->setting->stripe_count, block = j->costs.block_bytes;

    if (!writes_stripes(j->setting) || j->setting->nodes == 1 || domains->count == 1)
        return false;
    return stripes == 0 || (divide_up(domains->high, block) - domains->low / block > stripes &&
                            (domains->unit_bytes != block || stripes % domains->count != 0));
}

/* What the extent locks add, for each stripe or chunk of a shared object. */
static double sharing_ns(const struct joint *j, const struct collective_plan *plan)
{
    const struct domains *domains = &plan->domains;
    double locks = busy_chunks(j, domains) *
                   cost_max((double)domains->chunk_bytes / (double)j->costs.block_bytes, 1);

    if (!shares_objects(j, domains))
        return 0;
    return plan->locks_ahead ? locks * j->costs.lockahead_ns / domains->count
                             : locks * j->costs.handover_ns / cost_max(j->setting->stripe_count, 1);
}

static struct collective_plan two_phase(const struct joint *j, struct domains domains)
{
    const struct collective_setting *setting = j->setting;
    struct collective_plan plan = {
        .aggregates = true,
        .domains = domains,
        .slot_bytes = slot_for(j, &domains),
        .holes = j->size < j->span,
        .locks_ahead =
            shares_objects(j, &domains) && j->costs.lockahead_ns > 0 && !setting->no_lockahead,
        .overlaps = costs_are_remote(&j->costs, setting->direction) &&
                    domains.chunk_bytes <= LARGEST_CHUNK_BYTES,
    };
    double turns = cost_max(busy_chunks(j, &domains) / domains.count, 1);
    double rounds =
        cost_max(turns, (double)j->summary->most_packed_bytes / (double)plan.slot_bytes);
    double moving_ns = exchange_ns(j, &domains, rounds);
    bool side_by_side = !j->summary->remote && setting->direction == DIRECTION_READ;
    double io_ns = storage_ns(j, &domains) /
                   (side_by_side ? domains.count : cost_min(domains.count, setting->nodes));

    io_ns = cost_max(io_ns, servers_ns(j)) + sharing_ns(j, &plan);
    if (setting->direction == DIRECTION_WRITE && plan.holes && !j->summary->no_rmw &&
        domains.rows == 1)
        plan.filled_hole_bytes = (int64_t)(costs_call_ns(&j->costs, DIRECTION_WRITE) /
                                           j->costs.byte_ns[DIRECTION_WRITE]);
    plan.predicted_ns = plan.overlaps
                            ? cost_max(moving_ns, io_ns) + cost_min(moving_ns, io_ns) / turns
                            : moving_ns + io_ns;
    return plan;
}

static struct domains domains_for(const struct joint *j, int aggregators, int64_t chunk_bytes)
{
    const struct collective_setting *setting = j->setting;
    struct chunk range = { j->summary->low, j->summary->high };
    int64_t block = round_up(j->costs.block_bytes, PLAN_PAGE_BYTES);

    chunk_bytes = round_up(min64(chunk_bytes, setting->chunk_limit_bytes), PLAN_PAGE_BYTES);
    /* Dense domains start on their first chunks unasked, which a read must be sure to need. */
    double wanted = setting->direction == DIRECTION_WRITE
                        ? j->covered
                        : cost_max(j->size, (double)j->summary->most_cluster_bytes);

    if (setting->direction == DIRECTION_READ && j->costs.reads_ahead)
        chunk_bytes = min64(chunk_bytes, READ_AHEAD_WINDOW_BYTES);
    if (!writes_stripes(setting))
        return domains_create(2 * wanted >= j->span ? DOMAINS_DENSE : DOMAINS_SPARSE, aggregators,
                              range, block, chunk_bytes);
    chunk_bytes = max64(min64(chunk_bytes, CORE_CACHE_BYTES), min64(block, LARGEST_STRIPE_BYTES));
    /* Only a chunk of one stripe keeps to one object. Tiny stripes may not be worth that. */
    if (aggregators > 1 && (setting->writers_per_object || setting->no_lockahead ||
                            (setting->nodes > 1 && block >= SMALLEST_CHUNK_BYTES)))
        chunk_bytes = min64(chunk_bytes, block);
    return domains_create(DOMAINS_STRIPED, aggregators, range, block, chunk_bytes);
}

/* 0 unless a hint gives it. */
static int asked_count(const struct collective_setting *setting)
{
    int64_t for_objects =
        writes_stripes(setting) ? (int64_t)setting->writers_per_object * setting->stripe_count : 0;

    if (for_objects > 0 && (for_objects < setting->aggregators || !setting->aggregators))
        return (int)min64(for_objects, MOST_AGGREGATORS);
    return setting->aggregators;
}

static void try_count(const struct joint *j, int count, struct collective_plan *best)
{
    int64_t chunk = SMALLEST_CHUNK_BYTES / 2;

    if (writes_stripes(j->setting))
        chunk = min64(chunk, j->costs.block_bytes / 2);
    do {
        chunk *= 2;
        struct collective_plan plan = two_phase(j, domains_for(j, count, chunk));

        /* Nodes fight for an object's lock only where a hint wants it. */
        bool fights = j->setting->stripe_count > 0 && !asked_count(j->setting) &&
                      !plan.locks_ahead && shares_objects(j, &plan.domains);

        if (!fights && plan.predicted_ns < MARGIN * best->predicted_ns)
            *best = plan;
    } while (chunk < LARGEST_CHUNK_BYTES && (double)chunk < j->span);
}

/* The most aggregators, up to `count`, that share the objects evenly: each has whole objects of its
 * own, or keeps to one. */
static int fit_stripes(const struct collective_setting *setting, int count)
{
    int stripes = setting->stripe_count;

    if (!writes_stripes(setting) || stripes == 0)
        return count;
    while (count < stripes && stripes % count != 0)
        count--;
    return count > stripes ? (int)round_down(count, stripes) : count;
}

static struct collective_plan best_two_phase(const struct joint *j)
{
    const struct collective_setting *setting = j->setting;
    int asked = asked_count(setting);
    int most = (int)min64(asked ? asked : setting->ranks, min64(setting->ranks, MOST_AGGREGATORS));

    /* Read-ahead runs on past a file domain's end, and would fetch a small neighbour's again. */
    if (!asked && setting->direction == DIRECTION_READ && j->costs.reads_ahead && j->clusters == 1)
        most = (int)cost_min(most, cost_max(j->covered / READ_AHEAD_REACH_BYTES, 1));
    int first = asked ? most : (int)min64(setting->nodes, most);
    struct collective_plan best = { .predicted_ns = DBL_MAX };

    /* One writer for each object comes first, and so stands unless more are predicted to pay. */
    if (!asked && writes_stripes(setting) && setting->stripe_count > 0)
        first = (int)min64(first, setting->stripe_count);
    for (int count = first;; count = (int)min64(2 * count, most)) {
        try_count(j, fit_stripes(setting, count), &best);
        if (count == most || (double)count * SMALLEST_CHUNK_BYTES >= j->span)
            break;
    }
    /* A prime stripe count may have left most nodes idle. */
    if (2 * fit_stripes(setting, first) <= first)
        try_count(j, first, &best);
    return best;
}

/* One aggregator, on the only client that has the file open, which may then buffer its writes. */
static struct collective_plan through_sole_writer(struct joint j)
{
    struct collective_setting setting = *j.setting;

    if (setting.direction == DIRECTION_READ || setting.nodes == 1 || setting.aggregators ||
        j.summary->open_elsewhere || j.costs.sole_writer_gain <= 1)
        return (struct collective_plan){ .predicted_ns = DBL_MAX };
    setting.aggregators = 1;
    j.setting = &setting;
    /* Its file is mostly new, so the reads that holes are charged for are rarely made. */
    for (int direction = 0; direction < 2; direction++)
        j.costs.byte_ns[direction] /= j.costs.sole_writer_gain;
    return best_two_phase(&j);
}

struct collective_plan plan_collective(const struct collective_setting *setting,
                                       const struct request_summary *summary)
{
    if (summary->ranks == 0)
        return (struct collective_plan){ .why = "nothing to move" };
    struct joint j = { setting, summary, summary->costs, .size = (double)summary->size,
                       .span = (double)(summary->high - summary->low) };

    estimate_clusters(&j);
    struct collective_plan alone = { .predicted_ns = alone_ns(&j) };

    if (summary->unordered)
        alone.why = "some extents overlap or go backwards";
    else if (summary->ranks == 1 && !setting->asked_for)
        alone.why = "only one rank has data";
    if (alone.why)
        return alone;
    struct collective_plan together = best_two_phase(&j), sole = through_sole_writer(j);

    if (sole.predicted_ns < MARGIN * together.predicted_ns)
        together = sole;
    alone.why = "the exchange is predicted to cost more than it saves";
    together.why = setting->asked_for ? "asked for" : "predicted to beat each rank's own calls";
    return setting->asked_for || together.predicted_ns < MARGIN * alone.predicted_ns ? together
                                                                                     : alone;
}
