#include "pool/engine/history.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static uint32_t view_of(struct rig *rig, const struct tenant *tenant, int index)
{
    return volume_find_snapshot(rig_volume(rig, tenant->name), tenant->snapshots[index].name);
}

static int take(struct history *history, struct rig *rig, struct tenant *tenant, int64_t version,
                engine_done *done, void *waiter)
{
    struct snapshot_model *snapshot = &tenant->snapshots[tenant->snapshot_count];

    snprintf(snapshot->name, sizeof(snapshot->name), "s%" PRId64, history->snapshots);
    int rc = engine_snapshot(rig_volume(rig, tenant->name), snapshot->name, 0, done, waiter, NULL);

    history->refusals += rc == -ENOSPC;
    if (rc < 0)
        return rc;
    history->snapshots++;
    tenant->snapshot_count++;
    snapshot->last_version = version;
    snapshot->is_read = snapshot->is_leaving = false;
    snapshot->in_doubt = true;
    memcpy(snapshot->model, tenant->model, sizeof(tenant->model));
    return 0;
}

bool history_act(struct history *history, struct rig *rig, struct tenant *tenant, int64_t version,
                 engine_done *done, void *waiter)
{
    struct volume *volume = rig_volume(rig, tenant->name);
    int index = (int)dice(0, MOST_SNAPSHOTS - 1), rc = -EAGAIN;

    if (tenant->wishes_rollback) {
        if (tenant->parcels > 0)
            return false;
        rc = engine_roll_back(volume, view_of(rig, tenant, tenant->rollback_target), done, waiter,
                              NULL);
        tenant->wishes_rollback = rc == -EAGAIN;
        history->rollbacks += tenant->is_rolling_back = rc == 0;
    } else if (index >= tenant->snapshot_count) {
        rc = take(history, rig, tenant, version, done, waiter);
    } else if (tenant->snapshots[index].is_read && dice(0, 3) == 0) {
        tenant->wishes_rollback = true;
        tenant->rollback_target = index;
    } else {
        rc = engine_remove_snapshot(volume, view_of(rig, tenant, index), done, waiter, NULL);
        tenant->snapshots[index].in_doubt = tenant->snapshots[index].is_leaving = rc == 0;
        history->removals += rc == 0;
    }
    /* A clone keeps its snapshot. */
    assert_true(rc == 0 || rc == -EAGAIN || rc == -ENOSPC || rc == -EBUSY);
    return rc == 0;
}

static void forget(struct tenant *tenant, int index)
{
    memmove(&tenant->snapshots[index], &tenant->snapshots[index + 1],
            (--tenant->snapshot_count - index) * sizeof(*tenant->snapshots));
}

void history_inherit(struct tenant *clone, const struct snapshot_model *snapshot, int64_t version)
{
    for (int i = 0; i < MOST_BLOCKS; i++) {
        int64_t found = snapshot->model[i].acknowledged;

        clone->model[i] = (struct block_model){ found, found, version + 1, 0, false };
    }
}

static void end_rollback(struct tenant *tenant, int64_t version)
{
    history_inherit(tenant, &tenant->snapshots[tenant->rollback_target], version);
    tenant->snapshot_count = tenant->rollback_target + 1;
}

void history_confirm(struct tenant *tenant, int64_t version)
{
    if (tenant->is_rolling_back)
        end_rollback(tenant, version);
    tenant->is_rolling_back = false;
    for (int i = tenant->snapshot_count - 1; i >= 0; i--) {
        tenant->snapshots[i].in_doubt = false;
        if (tenant->snapshots[i].is_leaving)
            forget(tenant, i);
    }
}

void history_at_cut(struct history *history, struct rig *rig, const struct tenant *tenant)
{
    if (!engine_find(rig->engine, tenant->name))
        return;
    struct volume_status status = rig_status(rig, tenant->name);

    history->cuts_in_merges += status.merging_blocks > 0;
    history->cuts_in_clones += !isnan(status.cloned_share);
    history->cuts_in_changes += tenant->is_rolling_back;
    for (int i = 0; i < tenant->snapshot_count; i++)
        history->cuts_in_changes += tenant->snapshots[i].in_doubt;
}

static void check_snapshot(struct rig *rig, struct tenant *tenant, int index)
{
    struct snapshot_model *snapshot = &tenant->snapshots[index];
    int64_t versions[MOST_BLOCKS];

    model_read(rig, tenant, view_of(rig, tenant, index), versions);
    for (int64_t i = 0; i < tenant->blocks; i++) {
        struct block_model *model = &snapshot->model[i];

        if (snapshot->is_read)
            assert_int_equal(versions[i], model->acknowledged);
        else
            model_expect_read(model, versions[i], model->acknowledged);
        assert_true(versions[i] <= snapshot->last_version);
        model->acknowledged = versions[i];
    }
    snapshot->is_read = true;
}

static bool has_rolled_back(struct rig *rig, const struct tenant *tenant)
{
    int64_t versions[MOST_BLOCKS];

    model_read(rig, tenant, VIEW_CURRENT, versions);
    for (int64_t i = 0; i < tenant->blocks; i++)
        if (versions[i] != tenant->snapshots[tenant->rollback_target].model[i].acknowledged)
            return false;
    return rig_status(rig, tenant->name).snapshot_count == tenant->rollback_target + 1;
}

void history_check(struct rig *rig, struct tenant *tenant, int64_t version)
{
    if (tenant->is_rolling_back && has_rolled_back(rig, tenant))
        end_rollback(tenant, version);
    tenant->is_rolling_back = tenant->wishes_rollback = false;
    for (int i = tenant->snapshot_count - 1; i >= 0; i--) {
        struct snapshot_model *snapshot = &tenant->snapshots[i];

        if (view_of(rig, tenant, i) == VIEW_CURRENT) {
            assert_true(snapshot->in_doubt);
            forget(tenant, i);
        } else {
            snapshot->in_doubt = snapshot->is_leaving = false;
            check_snapshot(rig, tenant, i);
        }
    }
    assert_int_equal(rig_status(rig, tenant->name).snapshot_count, tenant->snapshot_count);
}
