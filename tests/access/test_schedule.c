/* File domains, and the rounds of two-phase I/O among simulated ranks. */
#include "unit.h"

#include "access/model.h"
#include "access/plan/costs.h"
#include "access/plan/schedule.h"

enum {
    MOST_RANKS = 48,
    MOST_LANES = 16,
    MOST_ROUNDS = 100000
};

#define FAR_OFFSET (INT64_C(1) << 61)

static const enum domains_kind KINDS[] = { DOMAINS_DENSE, DOMAINS_STRIPED, DOMAINS_SPARSE };

/* Stretches that should cover a range exactly once. */
struct tiling {
    struct chunk *tiles;
    size_t count;
};

static void tiling_add(struct tiling *tiling, int64_t low, int64_t high)
{
    if ((tiling->count & (tiling->count - 1)) == 0 &&
        !(tiling->tiles = reallocarray(tiling->tiles, 2 * tiling->count + 1, sizeof(struct chunk))))
        abort();
    tiling->tiles[tiling->count++] = (struct chunk){ low, high };
}

static int compare_tiles(const void *a, const void *b)
{
    const struct chunk *first = a, *second = b;

    return (first->low > second->low) - (first->low < second->low);
}

static void tiling_finish(struct tiling *tiling, int64_t low, int64_t high)
{
    if (tiling->tiles)
        qsort(tiling->tiles, tiling->count, sizeof(struct chunk), compare_tiles);
    for (size_t i = 0; tiling->tiles && i < tiling->count; i++) {
        assert_int_equal(tiling->tiles[i].low, low);
        low = tiling->tiles[i].high;
    }
    assert_int_equal(low, high);
    free(tiling->tiles);
}

static int64_t random_pages(void)
{
    return dice(1, dice(0, 1) ? 3 : 23) * PLAN_PAGE_BYTES;
}

static void check_chunks(const struct domains *domains, int aggregator, int64_t block_bytes,
                         struct tiling *tiling)
{
    int64_t unfinished = 0; /* where the last chunk ended, if that was within a block */

    for (int64_t number = 0; number < domains_chunk_count(domains); number++) {
        struct chunk chunk = domains_chunk(domains, aggregator, number);

        if (chunk.low == chunk.high)
            continue;
        assert_in_range(chunk.high - chunk.low, 1, domains->chunk_bytes);
        if (unfinished)
            assert_int_equal(chunk.low, unfinished);
        else
            assert_true(chunk.low % block_bytes == 0 || chunk.low == domains->low);
        unfinished = chunk.high % block_bytes && chunk.high < domains->high ? chunk.high : 0;
        if (domains->rows == 1) {
            struct chunk whole = domains_whole(domains, aggregator);

            assert_true(chunk.low >= whole.low && chunk.high <= whole.high);
        }
        tiling_add(tiling, chunk.low, chunk.high);
    }
    assert_int_equal(unfinished, 0);
}

static void each_block_has_one_aggregator(void **state)
{
    (void)state;
    for (int trial = 0; trial < 3000; trial++) {
        int64_t low = dice(0, 1) * FAR_OFFSET + dice(0, MIB), block_bytes = random_pages();
        struct chunk range = { low, low + dice(1, dice(0, 1) ? 20000 : 3 * MIB) };
        int aggregators = (int)dice(1, MOST_LANES);
        struct domains domains = domains_create(KINDS[trial % COUNT_OF(KINDS)], aggregators, range,
                                                block_bytes, random_pages());
        struct tiling tiling = { 0 };

        assert_in_range(domains.count, 1, aggregators);
        for (int a = 0; a < domains.count; a++)
            check_chunks(&domains, a, block_bytes, &tiling);
        tiling_finish(&tiling, range.low, range.high);
    }
}

struct rank {
    struct selection in_file;
    const int64_t *offsets; /* the model's, without the origin; NULL if there is none */
    struct schedule schedule;
    struct tiling handed; /* positions */
};

struct tally {
    int rounds;
    int idle_turns; /* of an aggregator that got nothing in a round */
};

static int64_t offset_at(const struct rank *rank, int64_t position)
{
    return rank->offsets ? rank->in_file.origin + rank->offsets[position]
                         : selection_offset(&rank->in_file, position);
}

/* Fills the rank's slot, and widens `got` by what each aggregator gets. */
static void hand_over(struct rank *rank, const struct lane *agreed, int64_t room, struct chunk *got)
{
    const struct domains *domains = &rank->schedule.domains;

    for (int a = 0; a < domains->count; a++) {
        struct lane *lane = &rank->schedule.lanes[a];
        int64_t size = min64(lane->end - lane->position, room);

        assert_memory_equal(&lane->current, &agreed[a].current, sizeof(lane->current));
        assert_memory_equal(&lane->upcoming, &agreed[a].upcoming, sizeof(lane->upcoming));
        if (size == 0)
            continue;
        struct chunk owned = domains_chunk(domains, a, lane->current.number);
        struct chunk current = lane->current.bytes;
        int64_t low = offset_at(rank, lane->position);
        int64_t high = offset_at(rank, lane->position + size - 1) + 1;

        assert_true(owned.low <= current.low && current.high <= owned.high);
        assert_true(current.low <= low && low < high && high <= current.high);
        got[a] = (struct chunk){ min64(got[a].low, low), max64(got[a].high, high) };
        tiling_add(&rank->handed, lane->position, lane->position + size);
        lane->position += size;
        room -= size;
    }
}

static bool vote_and_advance(struct rank *ranks, int rank_count, int lane_count)
{
    int64_t least[MOST_LANES * VOTES_PER_LANE], votes[MOST_LANES * VOTES_PER_LANE];

    schedule_vote(&ranks[0].schedule, least);
    for (int r = 1; r < rank_count; r++) {
        schedule_vote(&ranks[r].schedule, votes);
        for (int i = 0; i < lane_count * VOTES_PER_LANE; i++)
            least[i] = min64(least[i], votes[i]);
    }
    bool more = schedule_advance(&ranks[0].schedule, least);

    for (int r = 1; r < rank_count; r++)
        assert_int_equal(schedule_advance(&ranks[r].schedule, least), more);
    return more;
}

/* Checks that each rank hands over every byte once, and within its aggregator's current chunk. */
static struct tally simulate(const struct domains *domains, struct rank *ranks, int rank_count,
                             int64_t slot_bytes)
{
    struct tally tally = { 0 };

    for (int r = 0; r < rank_count; r++)
        assert_true(schedule_init(&ranks[r].schedule, domains, &ranks[r].in_file));
    do {
        struct chunk got[MOST_LANES];

        for (int a = 0; a < MOST_LANES; a++)
            got[a] = (struct chunk){ INT64_MAX, 0 };
        for (int r = 0; r < rank_count; r++)
            hand_over(&ranks[r], ranks[0].schedule.lanes, slot_bytes, got);
        for (int a = 0; a < domains->count; a++)
            tally.idle_turns += got[a].high == 0;
        assert_in_range(++tally.rounds, 1, MOST_ROUNDS);
    } while (vote_and_advance(ranks, rank_count, domains->count));
    for (int r = 0; r < rank_count; r++) {
        tiling_finish(&ranks[r].handed, 0, ranks[r].in_file.size);
        schedule_release(&ranks[r].schedule);
    }
    return tally;
}

static void every_byte_is_handed_over_once(void **state)
{
    (void)state;
    for (int trial = 0; trial < 360; trial++) {
        struct model models[MOST_RANKS];
        struct rank ranks[MOST_RANKS] = { 0 };
        struct chunk range = { INT64_MAX, 0 };
        int count = (int)dice(1, dice(0, 3) ? 6 : MOST_RANKS);
        int64_t far = dice(0, 2); /* none of the ranks, some, or all */

        for (int r = 0; r < count; r++) {
            int64_t origin = (far + dice(0, 1)) / 2 * FAR_OFFSET + dice(0, 300 * KIB);

            models[r] = model_random(6000, true);
            ranks[r].in_file = selection_whole(models[r].layout, origin);
            ranks[r].offsets = models[r].offsets;
            if (r > 0 && dice(0, 7) == 0) {
                ranks[r].in_file = selection_contiguous(0, 0);
                continue;
            }
            range.low = min64(range.low, origin + models[r].low);
            range.high = max64(range.high, origin + models[r].high);
        }
        struct domains domains =
            domains_create(KINDS[trial % COUNT_OF(KINDS)], (int)dice(1, MOST_LANES), range,
                           random_pages(), random_pages());

        simulate(&domains, ranks, count, dice(0, 1) ? dice(200, 2000) : MIB);
        for (int r = 0; r < count; r++)
            model_release(&models[r]);
    }
}

static void large_blocks_keep_every_aggregator_at_work(void **state)
{
    static const struct {
        enum domains_kind kind;
        int aggregators;
        int64_t block_bytes, chunk_bytes;
    } cases[] = {
        { DOMAINS_DENSE, 8, 4 * MIB, MIB }, { DOMAINS_DENSE, 2, 4 * MIB, 4 * MIB },
        { DOMAINS_DENSE, 4, 4 * KIB, MIB }, { DOMAINS_STRIPED, 8, MIB, MIB },
        { DOMAINS_STRIPED, 4, MIB, MIB },   { DOMAINS_STRIPED, 2, 4 * MIB, 4 * MIB },
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct domains domains =
            domains_create(cases[i].kind, cases[i].aggregators, (struct chunk){ 0, 64 * MIB },
                           cases[i].block_bytes, cases[i].chunk_bytes);
        struct rank ranks[8] = { 0 };

        for (int r = 0; r < 8; r++)
            ranks[r].in_file = selection_contiguous(r * 8 * MIB, 8 * MIB);
        /* A slot holds one chunk, so two aggregators that wanted one rank's data would show. */
        struct tally tally = simulate(&domains, ranks, 8, cases[i].chunk_bytes);

        assert_int_equal(tally.idle_turns, 0);
        assert_int_equal(tally.rounds, 64 * MIB / cases[i].chunk_bytes / cases[i].aggregators);
    }
}

static void empty_chunks_are_skipped(void **state)
{
    enum {
        RECORDS = 20,
        STARTING_ROUNDS = 2
    };
    struct weir_layout *layout = layout_loop(RECORDS, 1024 * GIB, layout_block(0, 100));

    (void)state;
    for (size_t k = 0; k < COUNT_OF(KINDS); k++) {
        struct domains domains =
            domains_create(KINDS[k], 4, (struct chunk){ 0, layout->high + 100 }, MIB, MIB);
        struct rank ranks[] = { { .in_file = selection_whole(layout, 0) },
                                { .in_file = selection_whole(layout, 100) } };
        /* The records' period gives them all to one aggregator, unless the rows are rotated. */
        int most = KINDS[k] == DOMAINS_STRIPED ? RECORDS : RECORDS / 2;

        assert_in_range(simulate(&domains, ranks, 2, MIB).rounds, RECORDS / 4,
                        most + STARTING_ROUNDS);
    }
    weir_layout_destroy(layout);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_block_has_one_aggregator),
        cmocka_unit_test(every_byte_is_handed_over_once),
        cmocka_unit_test(large_blocks_keep_every_aggregator_at_work),
        cmocka_unit_test(empty_chunks_are_skipped),
    };

    dice_seed();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
