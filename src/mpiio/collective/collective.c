/* Deciding whether to aggregate. */
#include "mpiio/collective/collective.h"

#include "common/units.h"
#include "mpiio/collective/two_phase.h"
#include "mpiio/error.h"

/* The cost of a rank's part in an exchange, as bytes moved in that time. */
#define EXCHANGE_BYTES (16 * KIB)
/* Writers closer than this get in each other's way, where no stripe size is known. */
#define CONTENDED_BYTES (128 * KIB)
#define OWN_REGION_BYTES (16 * MIB)
#define FEWEST_EXTENTS 16
#define STREAK_CALLS 4

/* All ranks' requests together. */
struct request_summary {
    struct footprint footprint;
    int64_t extents, spans, ranks; /* sums over the ranks that have data */
    int64_t read_cost;             /* of all reading on their own */
    int64_t failed, unordered, more;
};

static int64_t add(int64_t a, int64_t b)
{
    return min64(a + b, LAYOUT_LIMIT / 4);
}

static void merge(void *from, void *into, int *count, MPI_Datatype *type)
{
    const struct request_summary *a = from;
    struct request_summary *b = into;

    (void)type;
    for (int i = 0; i < *count; i++, a++, b++) {
        b->footprint.low = min64(a->footprint.low, b->footprint.low);
        b->footprint.high = max64(a->footprint.high, b->footprint.high);
        b->footprint.size = add(a->footprint.size, b->footprint.size);
        b->footprint.grain |= a->footprint.grain;
        b->extents = add(a->extents, b->extents);
        b->spans = add(a->spans, b->spans);
        b->ranks += a->ranks;
        b->read_cost = add(a->read_cost, b->read_cost);
        b->failed |= a->failed;
        b->unordered |= a->unordered;
        b->more |= a->more;
    }
}

/* The type is not kept: libraries such as Darshan still write after any hook that could free it. */
static void merge_all(const struct team *team, struct request_summary *summary)
{
    MPI_Datatype type;
    MPI_Op op;

    MPI_Type_contiguous(sizeof(*summary) / sizeof(int64_t), MPI_INT64_T, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(merge, 1, &op);
    team_reduce(team, summary, 1, type, op);
    MPI_Op_free(&op);
    MPI_Type_free(&type);
}

static struct request_summary summarise(const struct team *team, const struct selection *own,
                                        bool failed, bool more)
{
    struct request_summary summary = { .footprint.low = INT64_MAX, .failed = failed, .more = more };

    if (own->size > 0) {
        struct pattern pattern = selection_pattern(own);
        int64_t span = pattern.high - pattern.low;

        summary.footprint =
            (struct footprint){ pattern.low, pattern.high, pattern.size,
                                own->layout->grain | own->origin | own->first | own->size };
        summary.extents = pattern.extents;
        summary.spans = span;
        summary.ranks = 1;
        summary.read_cost = span / pattern.extents <= TRANSFER_CALL_BYTES
                                ? span + TRANSFER_CALL_BYTES
                                : add(pattern.size, pattern.extents * TRANSFER_CALL_BYTES);
        summary.unordered = !pattern.ordered;
    }
    merge_all(team, &summary);
    return summary;
}

static bool asked_for(const struct settings *settings, enum direction direction)
{
    return settings->aggregate[direction] == TRISTATE_ENABLE;
}

const char *collective_ruled_out(const struct mpi_file *file, enum direction direction)
{
    if (file->team->size == 1)
        return "one rank";
    if (file->atomic)
        return "atomic mode";
    if (file->settings.aggregate[direction] == TRISTATE_DISABLE)
        return "a hint forbids it";
    if (file->all_map && !asked_for(&file->settings, direction))
        return "the ranks share a page cache";
    return NULL;
}

/* Aggregators read the whole range once, and every byte is then copied twice more. */
static const char *why_read_alone(const struct request_summary *summary, const struct team *team)
{
    const struct footprint *all = &summary->footprint;

    if (summary->read_cost <= all->high - all->low + 2 * all->size + team->size * EXCHANGE_BYTES)
        return "the exchange would cost more than it saves";
    return NULL;
}

static const char *why_write_alone(const struct request_summary *summary,
                                   const struct mpi_file *file)
{
    const struct footprint *all = &summary->footprint;
    int64_t span = all->high - all->low;
    int64_t contended = domains_stripe_bytes(&file->settings, &file->striping, all->high - 1);

    contended = contended ? contended : CONTENDED_BYTES;
    if (summary->extents < FEWEST_EXTENTS && !file->striping.count)
        return "few extents";
    if (span / summary->extents >= contended)
        return "the extents are large or far apart";
    if (summary->spans <= span && summary->spans / summary->ranks >= contended)
        return "each rank has a large region of its own";
    /* Where a stripe's lock would go back and forth, even scattered extents gain from one writer.
     */
    if (!file->striping.count && all->size < span / 2 &&
        (!file->all_lock || span / summary->extents > TRANSFER_CALL_BYTES))
        return "the extents would still be written one by one";
    return NULL;
}

static const char *why_alone(const struct request_summary *summary, const struct mpi_file *file,
                             enum direction direction)
{
    if (summary->ranks == 0)
        return "nothing to move";
    if (summary->unordered)
        return "some extents overlap or go backwards";
    /* Only the few aggregators of one rank's region could work at a time, whatever the hints say.
     */
    if (summary->extents == summary->ranks && summary->ranks > 1 &&
        summary->spans <= summary->footprint.high - summary->footprint.low &&
        summary->spans / summary->ranks >= OWN_REGION_BYTES)
        return "each rank has a large region of its own";
    if (asked_for(&file->settings, direction))
        return NULL;
    if (summary->ranks == 1)
        return "only one rank has data";
    return direction == DIRECTION_READ ? why_read_alone(summary, file->team)
                                       : why_write_alone(summary, file);
}

static const char *judge(struct mpi_file *file, const struct request_summary *summary,
                         enum direction direction)
{
    const char *why = why_alone(summary, file, direction);
    int *streak = &file->calls_alone[direction];

    *streak = why ? (int)min64(*streak + 1, STREAK_CALLS) : 0;
    return why;
}

/* A series of calls under views without gaps rarely changes its kind. So after several that the
 * ranks made alone they go on so, and one summary both agrees on the outcome and judges the next.
 */
static int transfer_then_count(struct mpi_file *file, const struct transfer *transfer, int class,
                               bool *more, struct report *report, struct weir_error *err)
{
    if (class == MPI_SUCCESS)
        class = medium_transfer(file, transfer, report, err);
    struct request_summary summary =
        summarise(file->team, &transfer->file, class != MPI_SUCCESS, *more);
    const char *why = judge(file, &summary, transfer->direction);

    report->why_independent = why ? why : "the calls before were not";
    *more = summary.more && !summary.failed;
    return summary.failed ? team_agree(file->team, class, NULL, 0, err) : class;
}

static int count_then_transfer(struct mpi_file *file, const struct transfer *transfer, int class,
                               bool *more, struct report *report, struct weir_error *err)
{
    enum direction direction = transfer->direction;
    struct request_summary summary =
        summarise(file->team, &transfer->file, class != MPI_SUCCESS, *more);
    struct outboxes *outboxes = NULL;

    report->why_independent = judge(file, &summary, direction);
    if (!summary.failed && !report->why_independent && !(outboxes = outboxes_open(file->team)))
        report->why_independent = "no shared memory could be had in /dev/shm";
    if (outboxes) {
        report->method = METHOD_AGGREGATE;
        report->why = asked_for(&file->settings, direction) ? "asked for"
                      : direction == DIRECTION_READ ? "the ranks would each read the same bytes"
                                                    : "the ranks' extents lie close together";
        class = two_phase_transfer(file, outboxes, transfer, &summary.footprint,
                                   &report->done_bytes, err);
        outboxes_close(outboxes, file->team);
    } else if (!summary.failed) {
        class = medium_transfer(file, transfer, report, err);
    }
    class = team_agree(file->team, class, NULL, 0, err);
    *more = summary.more && class == MPI_SUCCESS;
    return class;
}

int collective_transfer(struct mpi_file *file, const struct transfer *transfer, int class,
                        bool *more, struct report *report, struct weir_error *err)
{
    if (file->calls_alone[transfer->direction] == STREAK_CALLS && !file->any_gaps &&
        !asked_for(&file->settings, transfer->direction))
        return transfer_then_count(file, transfer, class, more, report, err);
    return count_then_transfer(file, transfer, class, more, report, err);
}
