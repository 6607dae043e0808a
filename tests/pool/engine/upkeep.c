#include "pool/engine/upkeep.h"

#include <errno.h>
#include <math.h>

struct survey {
    bool is_degraded, is_syncing, is_scrubbing, is_draining;
    int dead; /* a channel, or -1 */
};

static struct survey survey(struct rig *rig)
{
    const struct layout *layout = engine_layout(rig->engine);
    struct survey seen = { .dead = -1 };
    struct volume_status status;

    for (int i = 0; i < engine_volume_count(rig->engine); i++) {
        volume_status(engine_volume(rig->engine, i), &status);
        seen.is_degraded |= status.sound_copies < 2;
        seen.is_syncing |= !isnan(status.rebuilt_share);
        seen.is_scrubbing |= !isnan(status.scrubbed_share);
    }
    for (int i = 0; i < layout->channel_count; i++) {
        if (layout->channels[i].state == CHANNEL_REMOVED)
            continue;
        seen.is_draining |= layout->channels[i].state != CHANNEL_IN_USE;
        seen.dead = rig->medium->failing >> i & 1 ? i : seen.dead;
    }
    return seen;
}

static int any_channel(struct rig *rig)
{
    const struct layout *layout = engine_layout(rig->engine);
    int channel;

    do
        channel = (int)dice(0, layout->channel_count - 1);
    while (layout->channels[channel].state == CHANNEL_REMOVED);
    return channel;
}

void upkeep_kill(struct upkeep *upkeep, struct rig *rig)
{
    struct survey seen = survey(rig);

    if (seen.dead >= 0 || seen.is_degraded || seen.is_syncing || !engine_is_saved(rig->engine))
        return;
    rig->medium->failing |= UINT64_C(1) << any_channel(rig);
    upkeep->deaths++;
}

bool upkeep_act(struct upkeep *upkeep, struct rig *rig, engine_done *done, void *waiter)
{
    struct survey seen = survey(rig);
    int rc;

    if (seen.dead >= 0 ? engine_layout(rig->engine)->channels[seen.dead].state == CHANNEL_IN_USE
                       : !seen.is_draining && dice(0, 15) == 0) {
        rc = rig_try_add_channel(rig, seen.dead >= 0 ? seen.dead : any_channel(rig), done, waiter);
        if (rc < 0 && rc != -EAGAIN && !rig->medium->off)
            fail_msg("%s", rig->err.text);
        *(seen.dead >= 0 ? &upkeep->replacements : &upkeep->drains) += rc == 0;
        return rc == 0;
    }
    if (dice(0, 15) > 0)
        return false;
    upkeep->scrubs++;
    assert_int_equal(engine_scrub(rig->engine, "", done, waiter, NULL), 0);
    return true;
}

void upkeep_at_cut(struct upkeep *upkeep, struct rig *rig)
{
    struct survey seen = survey(rig);

    upkeep->cuts_in_rebuilds += seen.is_degraded && seen.is_syncing;
    upkeep->cuts_in_drains += seen.is_draining;
    upkeep->cuts_in_scrubs += seen.is_scrubbing;
    if (seen.dead >= 0 && dice(0, 9) == 0) {
        rig->medium->failing &= ~(UINT64_C(1) << seen.dead);
        upkeep->returns++;
    } else if (dice(0, 5) == 0) {
        upkeep_kill(upkeep, rig);
    }
}
