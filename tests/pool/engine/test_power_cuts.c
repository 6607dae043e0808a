/* Power cuts against a reference model. Tenants write, trim, read and flush while loans come and
 * go, the collector runs and an administrator changes volumes. The power goes at a random write or
 * sync, in recovery too. Where volumes have two copies, drives also die, come back and are
 * replaced. In half of the pools, snapshots are taken, removed, cloned and gone back to. After
 * every cut, every block is read. */
#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <math.h>

#include "pool/engine/core/format.h"
#include "pool/engine/history.h"
#include "pool/engine/upkeep.h"

enum {
#ifdef __SANITIZE_ADDRESS__
    CUTS = 1500, /* the plain build proves the order of writes; this one, the use of memory */
#else
    CUTS = 10000,
#endif
    CUTS_PER_POOL = 250,
    TENANTS = 3,
    MOST_PARCELS = 12
};

static const char *const names[TENANTS] = { "wide", "elastic", "visitor" };

/* The pools take these in turn: whole channels, and fractions that share theirs. */
static const struct plan {
    int channels, least_segments;
    int wide_parts, elastic_parts, visitor_parts; /* the elastic volume may have twice its own */
    bool mirrored;
} plans[] = { { 4, 32, 2 * CHANNEL_PARTS, CHANNEL_PARTS, CHANNEL_PARTS * 3 / 4, false },
              { 2, 72, CHANNEL_PARTS / 2, CHANNEL_PARTS / 3, CHANNEL_PARTS / 2, false },
              { 4, 72, CHANNEL_PARTS / 2, CHANNEL_PARTS / 3, CHANNEL_PARTS / 3, true } };

struct sent {
    struct parcel *parcel;
    struct tenant *tenant;
    int64_t *acknowledged; /* of the blocks concerned, when it was sent */
    int64_t sent_ns;
};

struct world {
    struct rig *rig;
    const struct plan *plan;
    struct tenant tenants[TENANTS];
    WEIR_ARRAY(struct sent) sent;
    int64_t version;
    int flush_odds;
    bool administering;
    struct upkeep upkeep;
    bool has_snapshots;
    struct history history;
    struct snapshot_model cloned; /* what the visitor begins with */
    int wish;                     /* the administrator's, while there is no room for it yet */
    struct {
        int64_t cuts, in_recovery, in_long_commits, with_loans, with_collection, changes, repairs;
        int64_t written_blocks[CAUSES];
    } seen;
};

static struct volume *volume_of(const struct world *world, const struct tenant *tenant)
{
    return engine_find(world->rig->engine, tenant->name);
}

static void send(struct world *world, struct tenant *tenant, enum request_kind kind)
{
    bool flushes = kind == REQUEST_FLUSH;
    int64_t block =
        flushes ? 0 : dice(0, (kind == REQUEST_WRITE ? tenant->busy_blocks : tenant->blocks) - 1);
    int64_t most = min64(dice(0, 3) ? dice(1, 4) : dice(1, 40), tenant->blocks - block), blocks = 0;

    if (kind == REQUEST_TRIM && block >= tenant->busy_blocks)
        most = tenant->blocks - block;
    while (blocks < most && (kind == REQUEST_READ || !tenant->model[block + blocks].busy))
        blocks++;
    if (flushes)
        blocks = tenant->blocks;
    if (blocks == 0)
        return;

    struct sent *sent = weir_push(&world->sent);
    int64_t version = kind == REQUEST_TRIM ? -++world->version : ++world->version;

    *sent = (struct sent){ parcel_create(volume_of(world, tenant), kind, block, blocks, version),
                           tenant, weir_new(int64_t, blocks), world->rig->events.now_ns };
    for (int64_t i = 0; i < blocks; i++) {
        struct block_model *model = &tenant->model[block + i];

        sent->acknowledged[i] = model->acknowledged;
        model->busy |= kind == REQUEST_WRITE || kind == REQUEST_TRIM;
        model->last_trim = kind == REQUEST_TRIM ? -version : model->last_trim;
    }
    sent->parcel->origin_id = tenant->origin_id;
    tenant->parcels++;
    engine_submit(volume_of(world, tenant), &sent->parcel->request);
}

static void receive(const struct sent *sent)
{
    struct parcel *parcel = sent->parcel;
    struct request *request = &parcel->request;

    assert_int_equal(request->error, 0);
    if (request->kind == REQUEST_READ)
        assert_int_equal(request_verify(request), -1);
    for (int64_t i = 0; i < request->blocks; i++) {
        struct block_model *model = &sent->tenant->model[request->block + i];
        int64_t then = sent->acknowledged[i];

        if (request->kind == REQUEST_READ) {
            model_expect_read(model, parcel_version(parcel, i), then);
        } else if (request->kind != REQUEST_FLUSH) {
            model->acknowledged = parcel->version;
            model->busy = false;
        } else if (llabs(then) >= model->later_from) {
            model->durable = then;
            model->later_from = llabs(then) + 1;
        }
    }
}

/* Receives those that are done, and drops the others too if the engine is gone. */
static void sweep(struct world *world)
{
    int64_t kept = 0;

    WEIR_EACH (sent, &world->sent) {
        if (sent->parcel->done && world->rig->engine)
            parcel_retry(sent->parcel, volume_of(world, sent->tenant));
        if (!sent->parcel->done && world->rig->engine) {
            assert_true(world->rig->events.now_ns - sent->sent_ns < 15 * SECOND_NS);
            world->sent.at[kept++] = *sent;
            continue;
        }
        if (world->rig->engine)
            receive(sent);
        sent->tenant->parcels--;
        parcel_destroy(sent->parcel);
        free(sent->acknowledged);
    }
    world->sent.count = kept;
}

static void adopt(struct world *world, struct tenant *tenant)
{
    struct volume *volume = volume_of(world, tenant);
    uint32_t id = volume ? volume_id(volume) : 0;

    if (id != tenant->id) {
        assert_true(tenant->in_doubt);
        history_inherit(tenant, &world->cloned, world->version);
    }
    tenant->id = id;
    tenant->in_doubt = false;
    tenant->blocks = volume ? volume_settings(volume)->size_bytes / BLOCK_BYTES : 0;
    assert_true(tenant->blocks <= MOST_BLOCKS);
    if (id &&
        (tenant->busy_blocks == 0 || tenant->busy_blocks > tenant->blocks || dice(0, 40) == 0))
        tenant->busy_blocks = dice(0, 1) ? tenant->blocks : dice(1, tenant->blocks / 2);
}

static void administered(void *waiter, int error)
{
    struct world *world = waiter;

    assert_int_equal(error, 0);
    world->administering = false;
    world->seen.changes++;
    for (int i = 0; i < TENANTS; i++)
        history_confirm(&world->tenants[i], world->version);
    if (world->tenants[2].in_doubt)
        adopt(world, &world->tenants[2]);
}

static struct volume_settings settings_for(struct world *world, int tenant, int parts)
{
    struct volume_settings settings = rig_settings(world->rig, names[tenant], parts);

    settings.mirrored = world->plan->mirrored;
    /* The snapshots take the rest, until they are refused. */
    if (world->has_snapshots && tenant < 2)
        settings.size_bytes = round_down(settings.size_bytes * 2 / 5, BLOCK_BYTES);
    return settings;
}

static int add_visitor(struct world *world)
{
    struct volume_settings settings = settings_for(world, 2, world->plan->visitor_parts);
    struct tenant *origin = &world->tenants[1];
    const struct snapshot_model *snapshot = &origin->snapshots[0];

    memset(&world->cloned, 0, sizeof(world->cloned));
    if (origin->snapshot_count == 0 || !snapshot->is_read)
        return engine_add(world->rig->engine, &settings, administered, world, NULL);
    world->cloned = *snapshot;
    world->tenants[2].origin_id = origin->id;
    int rc = engine_clone(volume_of(world, origin),
                          volume_find_snapshot(volume_of(world, origin), snapshot->name), &settings,
                          administered, world, NULL);

    world->history.clones += rc == 0;
    return rc;
}

static bool is_cloning(const struct world *world, const struct tenant *tenant)
{
    return tenant->origin_id && !isnan(rig_status(world->rig, tenant->name).cloned_share);
}

/* What is left of the channels goes to the elastic volume, to the visitor, or to no one. */
static void administer(struct world *world)
{
    struct tenant *visitor = &world->tenants[2];
    struct volume *elastic = volume_of(world, &world->tenants[1]);
    struct volume_settings settings = *volume_settings(elastic);
    int rc = 0;

    if (visitor->id) {
        visitor->in_doubt = true;
        if (visitor->parcels > 0)
            return;
        rc = engine_remove(volume_of(world, visitor), administered, world, NULL);
    } else if (world->wish == 1 && settings.parts == world->plan->elastic_parts) {
        rc = add_visitor(world);
        visitor->in_doubt = rc == 0;
    } else {
        settings.parts = 3 * world->plan->elastic_parts - settings.parts;
        rc = engine_change(elastic, &settings, administered, world, NULL);
    }
    if (rc == -EAGAIN)
        return;
    /* A dead drive takes room, and a volume keeps its channels while it lacks a copy. */
    if (!(world->has_snapshots && rc == -ENOSPC) &&
        (!world->plan->mirrored || (rc != -ENOSPC && rc != -EROFS && rc != -EINVAL && rc != -EIO)))
        assert_int_equal(rc, 0);
    world->administering = rc == 0;
    world->wish = 0;
}

static void steer(struct world *world, const struct tenant *tenant)
{
    struct action action = { .offer_bytes_per_s = dice(0, 4) * 4 * MIB,
                             .harvest_bytes_per_s = dice(0, 4) * 4 * MIB,
                             .priority = dice(PRIORITY_LOW, PRIORITY_PEER),
                             .vacate = (int)dice(-3, 2),
                             .vacate_goal = (int)dice(0, 4),
                             .trade = dice(0, 2) == 0 };

    engine_act(world->rig->engine, tenant->id, &action);
}

static void act(struct world *world)
{
    struct tenant *tenant = &world->tenants[dice(0, TENANTS - 1)];
    int64_t roll = dice(0, 99);

    if (!world->administering && !world->wish && dice(0, 1500) == 0)
        world->wish = (int)dice(1, 2);
    if (world->wish && dice(0, 10) == 0)
        administer(world);
    if (world->plan->mirrored && dice(0, 1000) == 0)
        upkeep_kill(&world->upkeep, world->rig);
    if (world->plan->mirrored && !world->administering && !world->wish && dice(0, 100) == 0)
        world->administering = upkeep_act(&world->upkeep, world->rig, administered, world);
    if (world->has_snapshots && tenant < &world->tenants[2] && !world->administering &&
        !world->wish && (tenant->wishes_rollback || dice(0, 200) == 0))
        world->administering =
            history_act(&world->history, world->rig, tenant, world->version, administered, world);
    if (!tenant->id || tenant->in_doubt || tenant->parcels >= MOST_PARCELS ||
        tenant->wishes_rollback || tenant->is_rolling_back || is_cloning(world, tenant))
        return;
    if (roll == 0)
        steer(world, tenant);
    send(world, tenant,
         dice(1, world->flush_odds) == 1 ? REQUEST_FLUSH
         : roll < 4                      ? REQUEST_TRIM
         : roll < 20                     ? REQUEST_READ
                                         : REQUEST_WRITE);
}

static bool holds_several_log_blocks(const struct operation *write)
{
    const struct log_block *blocks = (const struct log_block *)write->bytes;

    return write->blocks > 1 && blocks[0].serial > 0 && blocks[1].serial == blocks[0].serial + 1 &&
           blocks[1].previous_sum == blocks[0].sum;
}

/* Chance seldom leaves part of a commit, or cuts again while its remains lie beyond the tail. */
static void lay_fuse(struct world *world)
{
    struct treacherous *medium = world->rig->medium;

    if (medium->hit_target) {
        world->seen.in_long_commits++;
        world->flush_odds = 4;
        medium->fuse = dice(10, 60);
    } else {
        world->flush_odds = 1 << dice(2, 9);
        medium->fuse = dice(0, 30) ? dice(0, 300) : dice(0, 5000);
    }
    medium->hit_target = false;
    medium->is_target = dice(0, 3) ? holds_several_log_blocks : NULL;
}

static void work_until_cut(struct world *world)
{
    struct rig *rig = world->rig;

    lay_fuse(world);
    for (int i = 0; i < TENANTS; i++)
        steer(world, &world->tenants[i]);
    while (!rig->medium->off) {
        act(world);
        if (!rig->medium->off)
            sweep(world);
        for (int64_t until_ns = rig->events.now_ns + dice(0, 2 * MILLISECOND_NS);
             !rig->medium->off && events_step(&rig->events, until_ns);)
            continue;
    }
}

static void take_stock(struct world *world)
{
    struct observation rows[POOL_VOLUMES];
    bool loans = false, collection = false;

    rig_audit(world->rig);
    if (world->plan->mirrored)
        upkeep_at_cut(&world->upkeep, world->rig);
    for (int i = 0; i < TENANTS; i++)
        history_at_cut(&world->history, world->rig, &world->tenants[i]);
    for (int i = 0, count = engine_observe(world->rig->engine, rows); i < count; i++) {
        loans |= rows[i].borrowed_channels > 0 && rows[i].tally.borrowed_bytes > 0;
        collection |= rows[i].collecting;
        for (int cause = 0; cause < CAUSES; cause++)
            world->seen.written_blocks[cause] += rows[i].tally.written_blocks[cause];
    }
    world->seen.with_loans += loans;
    world->seen.with_collection += collection;
}

static void recover(struct world *world)
{
    struct rig *rig = world->rig;

    for (bool power_cut = dice(0, 7) > 0;; power_cut = true) {
        rig_crash(rig, power_cut);
        sweep(world);
        world->seen.cuts += power_cut;
        rig->medium->fuse = dice(0, 4) ? -1 : dice(0, 36);

        int rc = engine_open(&rig->setup, &rig->engine, NULL);

        if (!rig->medium->off) {
            assert_int_equal(rc, 0);
            break;
        }
        world->seen.in_recovery++;
    }
    rig->medium->fuse = -1;
    world->administering = false;
}

/* What is found must stay: it is as good as flushed, unless only one of two copies may have it. */
static void read_back(struct world *world, struct tenant *tenant)
{
    struct volume_status status = rig_status(world->rig, tenant->name);
    int64_t versions[MOST_BLOCKS];

    assert_int_equal(status.health, VOLUME_WELL);
    world->seen.repairs += status.repaired_log_blocks;
    history_check(world->rig, tenant, world->version);
    model_read(world->rig, tenant, VIEW_CURRENT, versions);
    for (int64_t i = 0; i < tenant->blocks; i++) {
        struct block_model *model = &tenant->model[i];
        int64_t found = versions[i];

        model_expect(model, found, model->durable, model->later_from);
        *model = world->plan->mirrored
                     ? (struct block_model){ found, model->durable, model->later_from,
                                             model->last_trim, false }
                     : (struct block_model){ found, found, world->version + 1, 0, false };
    }
}

/* A clone was open for a moment before the catalog said so. */
static void expect_unflushed(struct world *world, struct tenant *clone)
{
    for (int64_t i = 0; i < clone->blocks; i++)
        assert_int_equal(clone->model[i].durable, world->cloned.model[i].acknowledged);
    history_inherit(clone, &world->cloned, world->version);
}

static void check(struct world *world)
{
    struct medium *medium = world->rig->setup.medium;
    void (*start)(struct medium *, struct operation *) = medium->start;

    rig_audit(world->rig);
    /* No time passes, so the next cut can fall on the work that recovery left. */
    medium->start = world->plan->mirrored ? start : NULL;
    for (struct tenant *tenant = world->tenants; tenant < world->tenants + TENANTS; tenant++) {
        adopt(world, tenant);
        if (tenant->id && is_cloning(world, tenant))
            expect_unflushed(world, tenant);
        else if (tenant->id)
            read_back(world, tenant);
    }
    medium->start = start;
}

static void begin_pool(struct world *world, const struct plan *plan)
{
    world->plan = plan;
    world->rig = rig_create(plan->channels, plan->least_segments + (int)dice(0, 12));
    world->rig->medium->ignores_erases = dice(0, 1);
    world->rig->setup.reclaim_ns = dice(1, 10) * 200 * MILLISECOND_NS;
    for (int i = 0; i < 2; i++) {
        struct volume_settings settings =
            settings_for(world, i, i ? plan->elastic_parts : plan->wide_parts);

        assert_int_equal(rig_add(world->rig, &settings), 0);
    }
    world->wish = 0;
    memset(&world->cloned, 0, sizeof(world->cloned));
    for (int i = 0; i < TENANTS; i++) {
        world->tenants[i] = (struct tenant){ .name = names[i], .in_doubt = true };
        adopt(world, &world->tenants[i]);
    }
}

static void expect_upkeep(const struct upkeep *seen)
{
    print_message("%" PRId64 " drives died, %" PRId64 " came back; %" PRId64 " dead and %" PRId64
                  " sound ones were replaced; %" PRId64 " cuts in rebuilds, %" PRId64
                  " in drains, %" PRId64 " in scrubs\n",
                  seen->deaths, seen->returns, seen->replacements, seen->drains,
                  seen->cuts_in_rebuilds, seen->cuts_in_drains, seen->cuts_in_scrubs);
    assert_true(seen->deaths > CUTS / 500 && seen->replacements > CUTS / 500);
    assert_true(seen->cuts_in_rebuilds > CUTS / 200 && seen->cuts_in_drains > CUTS / 200 &&
                seen->cuts_in_scrubs > CUTS / 200);
}

static void expect_history(const struct history *seen)
{
    print_message("%" PRId64 " snapshots, %" PRId64 " refused, %" PRId64 " removed; %" PRId64
                  " rollbacks, %" PRId64 " clones; %" PRId64 " cuts in such changes, %" PRId64
                  " in merges, %" PRId64 " in clones\n",
                  seen->snapshots, seen->refusals, seen->removals, seen->rollbacks, seen->clones,
                  seen->cuts_in_changes, seen->cuts_in_merges, seen->cuts_in_clones);
    assert_true(seen->removals > CUTS / 100 && seen->rollbacks > CUTS / 500 && seen->refusals > 0);
    assert_true(seen->cuts_in_changes > CUTS / 100 && seen->cuts_in_merges > CUTS / 100 &&
                seen->cuts_in_clones > 0);
}

static void test_flushed_data_survives_and_no_block_is_mixed(void **state)
{
    struct world *world = weir_new(struct world, 1);

    (void)state;
    for (size_t pool = 0; world->seen.cuts < CUTS; pool++) {
        world->has_snapshots = pool % 2;
        begin_pool(world, &plans[pool % COUNT_OF(plans)]);
        for (int64_t until = world->seen.cuts + CUTS_PER_POOL; world->seen.cuts < until;) {
            work_until_cut(world);
            take_stock(world);
            recover(world);
            check(world);
        }
        rig_destroy(world->rig);
    }
    print_message("%" PRId64 " cuts: %" PRId64 " in recovery, %" PRId64 " in long commits, %" PRId64
                  " with loans in use, %" PRId64 " during collection; %" PRId64
                  " changes of volumes\n",
                  world->seen.cuts, world->seen.in_recovery, world->seen.in_long_commits,
                  world->seen.with_loans, world->seen.with_collection, world->seen.changes);
    assert_true(world->seen.in_recovery > CUTS / 20);
    assert_true(world->seen.in_long_commits > CUTS / 200);
    assert_true(world->seen.with_loans > CUTS / 10);
    assert_true(world->seen.with_collection > CUTS / 10);
    assert_true(world->seen.changes > CUTS / 100);
    assert_true(world->seen.repairs > CUTS / 100);
    assert_true(world->seen.written_blocks[CAUSE_HOMECOMING] > CUTS);
    expect_upkeep(&world->upkeep);
    expect_history(&world->history);
    free(world->sent.at);
    free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_flushed_data_survives_and_no_block_is_mixed),
    };

    /* Or a fifth of the time goes on getting the same pages back from the kernel. */
    mallopt(M_MMAP_THRESHOLD, 16 * MIB);
    mallopt(M_TRIM_THRESHOLD, 256 * MIB);
    dice_seed();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
