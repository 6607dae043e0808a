#include "tune/target.h"

#include <errno.h>

#include "common/units.h"
#include "tune/client/probe.h"

enum {
    /* RPCs may be slow, but those of a server that is down need not be watched closely. */
    DOZE_AFTER_PROBES = 20
};

unsigned claim_notice(struct claim *claim, const struct setting *found)
{
    unsigned changed = 0;

    for (int knob = 0; knob < KNOBS; knob++)
        if (found->of[knob] != claim->current.of[knob]) {
            claim->original.of[knob] = claim->current.of[knob] = found->of[knob];
            changed |= 1U << knob;
        }
    claim->yielded |= changed;
    return changed;
}

bool claim_has_changes(const struct claim *claim)
{
    return claim->changing || !setting_equal(&claim->current, &claim->original);
}

/* A split RPC size reads as the smaller half, so it can hide behind our own value. */
static void notice_split(struct claim *claim, const struct reading *reading)
{
    if (reading->rpc_limit_kib[WAY_READ] != reading->rpc_limit_kib[WAY_WRITE])
        claim->original.of[KNOB_PAGES] = claim->current.of[KNOB_PAGES];
}

int claim_restore(struct claim *claim, const struct node *node, struct weir_error *err)
{
    struct reading found = reading_unknown();

    if (!claim_has_changes(claim))
        return 0;
    int rc = probe_rest(node, &claim->device, &found, NULL);

    if (rc < 0)
        rc = probe_knobs(node, &claim->device, &found, err);
    /* A knob that cannot be read is taken to be as we left it. */
    for (int knob = 0; knob < KNOBS; knob++)
        if (found.setting.of[knob] == UNKNOWN)
            found.setting.of[knob] = claim->current.of[knob];
    if (claim->changing)
        claim->current = found.setting;
    claim->changing = false;
    claim_notice(claim, &found.setting);
    notice_split(claim, &found);
    if (found.max_rpc_bytes > 0)
        claim->original.of[KNOB_PAGES] =
            min64(claim->original.of[KNOB_PAGES],
                  max64(found.max_rpc_bytes / node->page_bytes, claim->current.of[KNOB_PAGES]));
    if (rc != -ENOENT && rc != -ENODEV)
        rc = setting_apply(node, &claim->device, &claim->current, &claim->original, err);
    if (rc != -ENOENT && rc != -ENODEV)
        return rc;
    claim->current = claim->original;
    return 0;
}

bool target_is_awake(const struct target *target)
{
    return !target->faulty && target->busy && target->quiet_probes < DOZE_AFTER_PROBES;
}

void target_reset(struct target *target)
{
    target->now = target->previous = (struct traffic){ 0 };
    target->guard = (struct guard){ 0 };
    target->sampler = (struct sampler){ 0 };
    target->recorder.pending = false;
}

static unsigned notice_knobs(struct target *t, const struct reading *r, int64_t page_bytes,
                             int64_t now_ns)
{
    struct claim *claim = &t->claim;

    if (!t->known || now_ns < t->adopting_until_ns)
        claim->original = claim->current = r->setting;
    /* A reconnect lowers the RPC size to a server's new ceiling. No one has to be yielded to. */
    if (r->max_rpc_bytes < t->last.max_rpc_bytes &&
        r->setting.of[KNOB_PAGES] == r->max_rpc_bytes / page_bytes) {
        claim->current.of[KNOB_PAGES] = r->setting.of[KNOB_PAGES];
        claim->original.of[KNOB_PAGES] =
            min64(claim->original.of[KNOB_PAGES], r->setting.of[KNOB_PAGES]);
    }
    unsigned changed = claim_notice(claim, &r->setting);

    notice_split(claim, r);
    return changed;
}

static bool is_connected(const struct target *t, const struct reading *r)
{
    return t->claim.device.kind == DEVICE_MOUNT ||
           (strcmp(r->state, "FULL") == 0 && r->active != 0);
}

static void take_interval(struct target *t, const struct reading *r, int64_t page_bytes,
                          int64_t now_ns, const struct traffic *reads, struct observation *seen)
{
    struct traffic traffic;
    bool sound = traffic_between(&t->last, r, (double)(now_ns - t->last_ns) / SECOND_NS, page_bytes,
                                 &traffic);
    bool was_busy = t->busy && t->known && !t->faulty;

    if (t->claim.device.kind == DEVICE_MOUNT) {
        traffic = (struct traffic){ .seconds = traffic.seconds,
                                    .read_ahead_bytes = traffic.read_ahead_bytes,
                                    .probes = 1 };
        traffic_add_reads(&traffic, reads);
    }
    bool progressed = t->known && (!sound || traffic_rpcs(&traffic) > 0);

    t->busy = is_connected(t, r) && (progressed || traffic.in_flight > 0);
    t->quiet_probes = progressed ? 0 : t->quiet_probes + 1;
    t->busy_ns = progressed ? now_ns : t->busy_ns;
    if (was_busy && !is_connected(t, r))
        seen->lapse = "it has lost its server, or was deactivated";
    else if (was_busy && !sound)
        seen->lapse = r->generation != t->last.generation ? "it has reconnected"
                                                          : "its counters were cleared";
    /* The interval in which work starts is only partly busy. */
    seen->busy = was_busy && t->busy && sound && !seen->yielded;
    t->previous = t->now.probes > 0 ? t->now : traffic;
    t->now = seen->busy ? traffic : (struct traffic){ 0 };
}

int target_observe(struct target *t, const struct node *node, int64_t now_ns,
                   const struct traffic *reads, struct observation *seen, struct weir_error *err)
{
    const struct device *device = &t->claim.device;
    struct reading r = reading_unknown();
    int rc = probe_counters(node, device, &r, err);

    *seen = (struct observation){ 0 };
    if (rc == 0 && t->known && !t->faulty && !target_is_awake(t) && device->kind == DEVICE_OSC &&
        now_ns > t->adopting_until_ns + SECOND_NS &&
        memcmp(&r.counters, &t->last.counters, sizeof(r.counters)) == 0) {
        t->last_ns = t->busy ? t->last_ns : now_ns;
        return 0;
    }
    if (rc < 0 || (rc = probe_rest(node, device, &r, err)) < 0) {
        t->faulty = true;
        t->now = (struct traffic){ 0 };
        return rc;
    }
    seen->yielded = notice_knobs(t, &r, node->page_bytes, now_ns);
    take_interval(t, &r, node->page_bytes, now_ns, reads, seen);
    t->last = r;
    t->last_ns = now_ns;
    t->known = true;
    t->faulty = false;
    return 0;
}
