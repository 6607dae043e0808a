#include "tune/claim.h"

#include "common/units.h"
#include "tune/client/apply.h"
#include "tune/client/knob.h"
#include "tune/client/probe.h"

void claim_adopt(struct claim *claim, const struct setting *found)
{
    claim->original = claim->current = claim->intended = *found;
}

bool claim_has_changes(const struct claim *claim)
{
    return !setting_equal(&claim->current, &claim->original) ||
           !setting_equal(&claim->current, &claim->intended);
}

static bool has_moved(const struct claim *claim, const struct setting *found, enum node_file knob)
{
    return found->of[knob] != UNKNOWN && found->of[knob] != claim->current.of[knob];
}

/* Whether max_dirty_mb is what Lustre makes of it when the RPC knobs are written, in turn, or when
 * the OSC reconnects. */
static bool is_side_effect(const struct claim *claim, const struct node *node,
                           const struct setting *found, bool reconnected)
{
    int64_t old_mb = claim->current.of[KNOB_DIRTY], found_mb = found->of[KNOB_DIRTY];
    int64_t ceiling_mb = node->memory_bytes / 8 / MIB;
    struct setting halfway = *found;

    halfway.of[KNOB_IN_FLIGHT] = claim->current.of[KNOB_IN_FLIGHT];
    int64_t last_mb = max64(old_mb, setting_window_mb(found, node->page_bytes));
    int64_t most_mb = max64(last_mb, setting_window_mb(&halfway, node->page_bytes));

    return (reconnected || has_moved(claim, found, KNOB_PAGES) ||
            has_moved(claim, found, KNOB_IN_FLIGHT)) &&
           old_mb > 0 &&
           (found_mb == last_mb || found_mb == most_mb ||
            (ceiling_mb > 0 && most_mb > ceiling_mb && llabs(found_mb - ceiling_mb) <= 1));
}

/* A reconnect lowers the RPC size to a server's new ceiling. A split size reads as its smaller
 * half, so it can hide behind our own value. */
static void notice_rpc_size(struct claim *claim, const struct node *node, const struct reading *r)
{
    int64_t *original = &claim->original.of[KNOB_PAGES], *current = &claim->current.of[KNOB_PAGES];
    int64_t ceiling = r->max_rpc_bytes / node->page_bytes;

    if (ceiling > 0 && *current > ceiling && r->setting.of[KNOB_PAGES] == ceiling)
        *current = ceiling;
    if (ceiling > 0)
        *original = min64(*original, max64(ceiling, *current));
    if (r->rpc_limit_kib[WAY_READ] != r->rpc_limit_kib[WAY_WRITE])
        *original = *current;
}

/* Lustre keeps max_mod_rpcs_in_flight below max_rpcs_in_flight and, at a reconnect, within the
 * server's limit. */
static void notice_modify_limit(struct claim *claim, const struct reading *r)
{
    const struct setting *found = &r->setting;
    int64_t value = found->of[KNOB_MODIFY], *original = &claim->original.of[KNOB_MODIFY];
    bool pulled = has_moved(claim, found, KNOB_IN_FLIGHT) && value == found->of[KNOB_IN_FLIGHT] - 1;

    if (value == UNKNOWN || value >= claim->current.of[KNOB_MODIFY] ||
        !(pulled || value == r->server_modify_limit))
        return;
    claim->current.of[KNOB_MODIFY] = value;
    if (!pulled || found->of[KNOB_IN_FLIGHT] != claim->intended.of[KNOB_IN_FLIGHT])
        *original = min64(*original, value);
}

unsigned claim_notice(struct claim *claim, const struct node *node, const struct reading *r)
{
    const struct setting *found = &r->setting;
    bool reconnected = r->generation != UNKNOWN && r->generation != claim->generation;
    bool recomputed = is_side_effect(claim, node, found, reconnected);
    unsigned foreign = 0;

    if (claim->device.kind == DEVICE_OSC)
        notice_rpc_size(claim, node, r);
    notice_modify_limit(claim, r);
    for (int knob = 0; knob < KNOBS; knob++) {
        int64_t value = found->of[knob], *original = &claim->original.of[knob];

        /* A state file of an earlier release lacks some. */
        if (claim->current.of[knob] == UNKNOWN)
            *original = claim->current.of[knob] = value;
        if (!has_moved(claim, found, knob))
            continue;
        if (knob == KNOB_DIRTY && recomputed) {
            /* What someone else's write or the reconnect would have made of it, had nothing been
             * tuned. */
            if (foreign || reconnected)
                *original = min64(
                    value, max64(*original, setting_window_mb(&claim->original, node->page_bytes)));
        } else if (value != claim->intended.of[knob]) {
            *original = value;
            foreign |= 1U << knob;
        }
        claim->current.of[knob] = value;
    }
    if (foreign & 1U << KNOB_MODIFY) /* as that write would have left it */
        claim->original.of[KNOB_IN_FLIGHT] =
            max64(claim->original.of[KNOB_IN_FLIGHT], found->of[KNOB_MODIFY] + 1);
    claim->intended = claim->current;
    claim->generation = reconnected ? r->generation : claim->generation;
    claim->yielded |= foreign;
    return foreign;
}

/* Its knobs being missing is no proof: debugfs may just be unmounted. */
static bool is_gone(const struct node *node, const struct device *device)
{
    device_list devices = { 0 };
    bool gone = node_list(node, &devices) == 0;

    WEIR_EACH (other, &devices)
        gone = gone && device_compare(other, device) != 0;
    free(devices.at);
    return gone;
}

int claim_restore(struct claim *claim, const struct node *node, struct weir_error *err)
{
    struct reading found = reading_unknown();

    if (!claim_has_changes(claim))
        return 0;
    /* A knob that cannot be read is taken to be as we left it. */
    probe_rest(node, &claim->device, &found, NULL);
    claim_notice(claim, node, &found);
    int rc = setting_apply(node, &claim->device, &claim->current, &claim->original, err);

    if (rc < 0 && is_gone(node, &claim->device)) {
        claim->current = claim->original;
        rc = 0;
    }
    claim->intended = claim->current;
    return rc;
}
