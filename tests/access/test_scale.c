/* The planner and the schedule of a collective write by 100,000 ranks on 1,000 nodes and 400 OSTs.
 *
 * Every rank's request enters the plan. One rank of each node then follows the schedule with its
 * real slot, and stands for the others, whose parts are like its own. */
#include "unit.h"

#include "access/fs/filesystem.h"
#include "access/plan/collective_plan.h"
#include "access/plan/schedule.h"
#include "access/plan/striping.h"

enum {
    NODES = 1000,
    NODE_RANKS = 100,
    RANKS = NODES * NODE_RANKS,
    OSTS = 400
};

struct job {
    int64_t extent_bytes, hole_bytes, count; /* dealt to the ranks in turn */
    struct storage storage;
    struct weir_layout *of_rank, *of_node;
    struct collective_plan plan;
};

/* The most of any rank. */
struct load {
    int64_t rounds, sent, received; /* messages, in one round */
};

static int64_t step_of(const struct job *job)
{
    return job->extent_bytes + job->hole_bytes;
}

static void plan_job(struct job *job)
{
    struct filesystem row = filesystem_of_mount("lustre", "rw,flock");
    struct collective_setting setting = { DIRECTION_WRITE, RANKS, NODES,
                                          NODE_RANKS,      OSTS,  .chunk_limit_bytes = 16 * MIB };
    struct circumstances how = { DIRECTION_WRITE, .ranks = RANKS };
    struct request_summary all = { 0 };
    int64_t step = step_of(job);

    job->storage = (struct storage){ row.costs, .no_map = "shared",
                                     .no_rmw = row.writes_unlocked ? "no locks" : NULL };
    job->of_rank = layout_loop(job->count, step * RANKS, layout_block(0, job->extent_bytes));
    job->of_node =
        layout_loop(job->count, step * RANKS, layout_block(0, step * NODE_RANKS - job->hole_bytes));
    for (int rank = 0; rank < RANKS; rank++) {
        struct transfer own = { DIRECTION_WRITE, selection_whole(job->of_rank, rank * step),
                                selection_contiguous(0, job->of_rank->size) };
        struct request_summary summary = summary_of(&job->storage, &how, &own);

        if (rank == 0)
            all = summary;
        else
            summary_merge(&all, &summary);
    }
    job->plan = plan_collective(&setting, &all);
}

static bool node_has_bytes(const struct job *job, int node, struct chunk chunk)
{
    struct selection all = selection_whole(job->of_node, node * step_of(job) * NODE_RANKS);

    return selection_position(&all, chunk.high) > selection_position(&all, chunk.low);
}

/* A node sends to each aggregator whose chunk it has bytes in, and its ranks take turns at that. */
static void count_messages(const struct job *job, const struct lane *lanes, struct load *load)
{
    int64_t received[MOST_AGGREGATORS] = { 0 };

    for (int node = 0; node < NODES; node++) {
        int64_t sent[NODE_RANKS] = { 0 };

        for (int a = 0; a < job->plan.domains.count; a++)
            if (node_has_bytes(job, node, lanes[a].current.bytes)) {
                load->sent = max64(load->sent, ++sent[schedule_sender(a, NODE_RANKS)]);
                load->received = max64(load->received, ++received[a]);
            }
    }
}

static void hand_over(struct schedule *schedule, int64_t room)
{
    for (struct lane *lane = schedule->lanes; lane < schedule->lanes + schedule->domains.count;
         lane++) {
        int64_t size = min64(lane->end - lane->position, room);

        lane->position += size;
        room -= size;
    }
}

static struct load follow_schedule(const struct job *job)
{
    const struct domains *domains = &job->plan.domains;
    /* The last stands for all ranks in the vote on the next chunks, and has no slot to wait for. */
    static struct schedule schedules[NODES + 1];
    int64_t least[MOST_AGGREGATORS * VOTES_PER_LANE], votes[MOST_AGGREGATORS * VOTES_PER_LANE];
    struct load load = { 0 };

    for (int node = 0; node <= NODES; node++) {
        int64_t rank = node * NODE_RANKS + node % NODE_RANKS;
        struct selection own = node < NODES ? selection_whole(job->of_rank, rank * step_of(job))
                                            : selection_contiguous(0, domains->high);

        assert_true(schedule_init(&schedules[node], domains, &own));
    }
    for (bool more = true; more; load.rounds++) {
        count_messages(job, schedules[0].lanes, &load);
        hand_over(&schedules[NODES], INT64_MAX);
        schedule_vote(&schedules[NODES], least);
        for (int node = 0; node < NODES; node++) {
            hand_over(&schedules[node], job->plan.slot_bytes);
            schedule_vote(&schedules[node], votes);
            for (int i = 0; i < domains->count * VOTES_PER_LANE; i++)
                least[i] = min64(least[i], votes[i]);
        }
        for (int node = 0; node <= NODES; node++)
            more = schedule_advance(&schedules[node], least);
    }
    for (int node = 0; node <= NODES; node++)
        schedule_release(&schedules[node]);
    return load;
}

/* An aggregator maps its node's slots, and has its chunks, a message, a window and the schedule. */
static int64_t memory_bytes(const struct collective_plan *plan)
{
    return plan->slot_bytes * NODE_RANKS + (1 + plan->overlaps) * plan->domains.chunk_bytes +
           LARGEST_SLOT_BYTES + PLAN_BUFFER_BYTES +
           plan->domains.count * (int64_t)(sizeof(struct lane) + VOTES_PER_LANE * sizeof(int64_t));
}

/* An aggregator's only requests to the metadata server that could grow with the job. Its open and
 * its sync, one for each node, are counted in tests/mpiio/lustre/requests.c. */
static bool takes_fcntl_locks(const struct job *job)
{
    struct circumstances how = { DIRECTION_WRITE, .ranks = 1 };
    int64_t extent_bytes = job->hole_bytes ? job->extent_bytes : step_of(job);
    struct weir_layout *chunk = layout_loop(job->plan.domains.chunk_bytes / step_of(job),
                                            step_of(job), layout_block(0, extent_bytes));
    struct selection in_file = selection_whole(chunk, 0);
    bool sieves = plan_method(&job->storage, &how, &in_file).method == WEIR_METHOD_SIEVE;

    weir_layout_destroy(chunk);
    return sieves || job->plan.filled_hole_bytes > 0;
}

static void the_busiest_rank_stays_within_bounds(void **state)
{
    struct job jobs[] = {
        { .extent_bytes = 8, .count = 8192 },
        { .extent_bytes = 1000, .hole_bytes = 24, .count = 64 },
        { .extent_bytes = 47008, .count = 2 },
    };

    (void)state;
    for (struct job *job = jobs; job < jobs + COUNT_OF(jobs); job++) {
        plan_job(job);
        const struct domains *domains = &job->plan.domains;

        assert_true(job->plan.aggregates);
        assert_int_equal(domains->count % OSTS, 0);
        assert_int_equal(job->plan.locks_ahead, domains->count > OSTS);
        assert_in_range(memory_bytes(&job->plan), 0, 64 * MIB);
        assert_false(takes_fcntl_locks(job));
        struct load load = follow_schedule(job);

        assert_in_range(load.rounds, 1, domains_chunk_count(domains) + 2);
        assert_in_range(load.sent, 1, divide_up(domains->count, NODE_RANKS));
        assert_in_range(load.received, 1,
                        min64(NODES, domains->chunk_bytes / (step_of(job) * NODE_RANKS) + 2));
        weir_layout_destroy(job->of_rank);
        weir_layout_destroy(job->of_node);
    }
}

static void a_new_file_gets_objects_as_it_grows(void **state)
{
    static const struct {
        int nodes, osts, objects_per_ost;
        int64_t widest;
    } cases[] = {
        { 1, 400, 4, 4 },        { 2, 3, 4, 3 },           { 100, 400, 4, 100 },
        { NODES, OSTS, 4, 800 }, { NODES, OSTS, 1, OSTS }, { NODES, 12, 4, 48 },
        { 9000, 1350, 4, 1350 },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct striping striping = plan_striping(cases[i].nodes, cases[i].osts,
                                                 cases[i].objects_per_ost, i % 2 ? 3 * MIB : 0);
        const struct stripe_component *last = &striping.components[striping.count - 1];

        assert_int_equal(striping.components[0].stripe_count, 1);
        assert_int_equal(last->stripe_count, cases[i].widest);
        assert_int_equal(last->end, INT64_MAX);
        for (const struct stripe_component *c = striping.components + 1; c <= last; c++) {
            assert_true(c->stripe_count > c[-1].stripe_count && c[-1].end % c->stripe_bytes == 0);
            assert_true(c[-1].end / c->stripe_count >= 4 * MIB);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_busiest_rank_stays_within_bounds),
        cmocka_unit_test(a_new_file_gets_objects_as_it_grows),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
