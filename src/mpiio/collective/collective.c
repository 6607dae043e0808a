/* One reduction summarises all ranks' requests. Each then makes the same plan, and follows it. */
#include "mpiio/collective/collective.h"

#include "common/unwatched.h"
#include "mpiio/collective/two_phase.h"
#include "mpiio/hints.h"

enum {
    STREAK_CALLS = 4,
    CALLS_PER_REVIEW = 8
};

struct call_notes {
    struct request_summary summary;
    int64_t failed, more;
    int64_t claimed_bytes; /* the least of outboxes_claim */
};

static void merge(void *from, void *into, int *count, MPI_Datatype *type)
{
    const struct call_notes *a = from;
    struct call_notes *b = into;

    (void)type;
    for (int i = 0; i < *count; i++, a++, b++) {
        summary_merge(&b->summary, &a->summary);
        b->failed |= a->failed;
        b->more |= a->more;
        b->claimed_bytes = min64(a->claimed_bytes, b->claimed_bytes);
    }
}

/* The type is not kept: libraries such as Darshan still write after any hook that could free it. */
static void merge_all(const struct team *team, struct call_notes *notes)
{
    MPI_Datatype type;
    MPI_Op op;

    MPI_Type_contiguous(sizeof(*notes) / sizeof(int64_t), MPI_INT64_T, &type);
    MPI_Type_commit(&type);
    MPI_Op_create(merge, 1, &op);
    team_reduce(team, notes, 1, type, op);
    MPI_Op_free(&op);
    MPI_Type_free(&type);
}

/* With no stripes: a count of -1, and the unit that a hint gives, or 0. */
static struct stripe_component component_at(const struct mpi_file *file, int64_t offset)
{
    for (int i = 0; i < file->striping.count; i++)
        if (offset < file->striping.components[i].end)
            return file->striping.components[i];
    return (struct stripe_component){ INT64_MAX, file->settings.striping_unit, -1 };
}

static void take_block_at(const struct mpi_file *file, int64_t offset, struct costs *costs)
{
    if (component_at(file, offset).stripe_bytes > 0)
        costs->block_bytes = component_at(file, offset).stripe_bytes;
}

static struct request_summary summarise(struct mpi_file *file, const struct transfer *transfer)
{
    struct store_traits traits = store_describe(file->store);
    struct circumstances how = { transfer->direction, traits.hints[transfer->direction],
                                 file->team->size, file->views_tile, RESIDENCY_UNKNOWN };

    if (transfer->file.size > 0)
        take_block_at(file, selection_pattern(&transfer->file).high - 1, &traits.storage.costs);
    struct request_summary summary = summary_of(&traits.storage, &how, transfer);

    summary.open_elsewhere = file->team->node_index > 0 && !traits.deferred;
    return summary;
}

static bool asked_for(const struct mpi_file *file, enum direction direction)
{
    return file->settings.aggregate[direction] == TRISTATE_ENABLE;
}

const char *collective_ruled_out(const struct mpi_file *file, enum direction direction)
{
    if (file->team->size == 1)
        return "one rank";
    if (file->atomic)
        return "atomic mode";
    if (file->settings.aggregate[direction] == TRISTATE_DISABLE)
        return "a hint forbids it";
    return NULL;
}

/* For the stripes at the end of the summary's range, which hold the bulk of a progressive file. */
static struct collective_plan plan_for(const struct mpi_file *file, enum direction direction,
                                       struct request_summary summary, bool must_aggregate)
{
    struct collective_setting setting = {
        .direction = direction,
        .ranks = file->team->size,
        .nodes = file->team->node_count,
        .largest_node = file->team->largest_node,
        .stripe_count = (int)component_at(file, summary.high - 1).stripe_count,
        .asked_for = must_aggregate,
        .aggregators = hints_aggregators(file),
        .writers_per_object = (int)max64(file->settings.co_ratio, file->settings.nodes_multiplier),
        .no_lockahead = file->settings.write_lock_mode == LOCK_MODE_STANDARD,
        .chunk_limit_bytes = file->settings.cb_buffer_bytes,
    };

    take_block_at(file, summary.high - 1, &summary.costs);
    return plan_collective(&setting, &summary);
}

static struct collective_plan judge(struct mpi_file *file, const struct request_summary *summary,
                                    enum direction direction)
{
    struct collective_plan plan = plan_for(file, direction, *summary, asked_for(file, direction));
    int *streak = &file->calls_alone[direction];

    *streak = plan.aggregates ? 0 : (int)min64(*streak + 1, STREAK_CALLS);
    return plan;
}

/* A flush from within the exchange would wait for the aggregator's claim. */
static int exchange_unwatched(struct exchange *exchange, int64_t *end_of_file,
                              struct weir_error *err)
{
    UNWATCHED;

    return two_phase_transfer(exchange, end_of_file, err);
}

/* Each component of a progressive file has stripes, and so domains, of its own. */
static int each_component(struct mpi_file *file, const struct exchange *whole,
                          const struct request_summary *summary, int64_t *end_of_file,
                          struct weir_error *err)
{
    int class = MPI_SUCCESS;

    for (int64_t low = summary->low, high; low < summary->high && class == MPI_SUCCESS;
         low = high) {
        struct collective_plan plan = *whole->plan;
        struct request_summary part = *summary;
        struct exchange exchange = *whole;

        part.low = low;
        part.high = high = min64(component_at(file, low).end, summary->high);
        if (low > summary->low || high < summary->high) {
            plan = plan_for(file, whole->transfer.direction, part, true);
            plan.slot_bytes = whole->plan->slot_bytes;
            exchange.transfer = transfer_within(&whole->transfer, low, high);
        }
        exchange.plan = &plan;
        class =
            team_agree(whole->team, exchange_unwatched(&exchange, end_of_file, err), NULL, 0, err);
    }
    return class;
}

static int aggregate(struct mpi_file *file, const struct exchange *whole,
                     const struct request_summary *summary, int64_t *done_bytes,
                     struct weir_error *err)
{
    bool writing = whole->transfer.direction == DIRECTION_WRITE;
    int64_t end_of_file = INT64_MAX, span = summary->high - summary->low;

    if (writing) {
        store_advise(file->store, whole->plan->holes ? ADVICE_RMW : ADVICE_EXACT);
        if (summary->size >= span && span >= MIB && file->team->rank == 0 &&
            file->base->ops->reserve)
            file->base->ops->reserve(file->base, summary->low, summary->high);
    }
    int class = each_component(file, whole, summary, &end_of_file, err);

    if (writing)
        mpi_file_advise_views(file);
    *done_bytes = selection_position(&whole->transfer.file, min64(end_of_file, summary->high));
    return class;
}

/* A series of calls rarely changes its kind. So after several that the ranks made alone they go on
 * so, with one reduction to agree on the outcome. Now and then that also judges the next call. */
static int transfer_then_plan(struct mpi_file *file, const struct transfer *transfer, int class,
                              bool *more, struct report *report, struct weir_error *err)
{
    if (class == MPI_SUCCESS)
        class = mpi_file_transfer(file, transfer, false, &report->outcome, err);
    if (++file->calls_alone[transfer->direction] < STREAK_CALLS + CALLS_PER_REVIEW) {
        int64_t any_more = *more;

        report->why_independent = "the calls before were not";
        class = team_agree(file->team, class, &any_more, 1, err);
        *more = any_more && class == MPI_SUCCESS;
        return class;
    }
    struct call_notes notes = { summarise(file, transfer), class != MPI_SUCCESS, *more, 0 };

    merge_all(file->team, &notes);
    struct collective_plan plan = judge(file, &notes.summary, transfer->direction);

    report->why_independent = plan.aggregates ? "the calls before were not" : plan.why;
    *more = notes.more && !notes.failed;
    return notes.failed ? team_agree(file->team, class, NULL, 0, err) : class;
}

/* False, on all ranks, if there is no shared memory for it. */
static bool follow_plan(struct mpi_file *file, struct team *team, const struct transfer *transfer,
                        const struct call_notes *notes, const struct collective_plan *plan,
                        struct outboxes *outboxes, struct store_outcome *outcome, int *class,
                        struct weir_error *err)
{
    struct exchange whole = { team,
                              file->base,
                              plan,
                              outboxes,
                              *transfer,
                              notes->summary.grain,
                              &file->unsynced,
                              .gate = &file->gate };

    if (!outboxes_open(outboxes, team, plan->slot_bytes, notes->claimed_bytes))
        return false;
    *outcome = (struct store_outcome){ .method = METHOD_AGGREGATE,
                                       .why = plan->why,
                                       .predicted_ns = plan->predicted_ns };
    *class = aggregate(file, &whole, &notes->summary, &outcome->done_bytes, err);
    return true;
}

static int plan_then_transfer(struct mpi_file *file, const struct transfer *transfer, int class,
                              bool *more, struct report *report, struct weir_error *err)
{
    struct outboxes outboxes;
    struct call_notes notes = { summarise(file, transfer), class != MPI_SUCCESS, *more,
                                outboxes_claim(&outboxes, file->team) };

    merge_all(file->team, &notes);
    struct collective_plan plan = judge(file, &notes.summary, transfer->direction);

    if (plan.aggregates && !notes.failed &&
        follow_plan(file, file->team, transfer, &notes, &plan, &outboxes, &report->outcome, &class,
                    err)) {
        report->aggregators = plan.domains.count;
    } else {
        report->why_independent =
            plan.aggregates ? "no shared memory could be had in /dev/shm" : plan.why;
        if (!notes.failed)
            class = mpi_file_transfer(file, transfer, false, &report->outcome, err);
        report->outcome.predicted_ns =
            plan.aggregates ? report->outcome.predicted_ns : plan.predicted_ns;
        class = team_agree(file->team, class, NULL, 0, err);
    }
    outboxes_release(&outboxes);
    *more = notes.more && class == MPI_SUCCESS;
    return class;
}

int collective_write_held(void *context, const struct transfer *held, struct store_outcome *outcome,
                          struct weir_error *err)
{
    struct mpi_file *file = context;
    struct team *team = file->meeting.team;
    struct outboxes outboxes;
    struct call_notes notes = { summarise(file, held),
                                .claimed_bytes = outboxes_claim(&outboxes, team) };
    int class = MPI_SUCCESS;

    merge_all(team, &notes);
    struct collective_plan plan =
        plan_for(file, DIRECTION_WRITE, notes.summary, asked_for(file, DIRECTION_WRITE));
    bool together = plan.aggregates &&
                    follow_plan(file, team, held, &notes, &plan, &outboxes, outcome, &class, err);

    outboxes_release(&outboxes);
    return together ? error_number(class) : BUFFER_DECLINED;
}

int collective_transfer(struct mpi_file *file, const struct transfer *transfer, int class,
                        bool *more, struct report *report, struct weir_error *err)
{
    /* Only where a wrong guess costs little: without gaps, or in a page cache that all share. */
    if (file->calls_alone[transfer->direction] >= STREAK_CALLS &&
        (!file->any_gaps || file->all_map) && !asked_for(file, transfer->direction))
        return transfer_then_plan(file, transfer, class, more, report, err);
    return plan_then_transfer(file, transfer, class, more, report, err);
}
