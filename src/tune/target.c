#include "tune/target.h"

#include <errno.h>

#include "common/units.h"
#include "tune/client/probe.h"

enum {
    /* RPCs may be slow, but those of a server that is down need not be watched closely. */
    DOZE_AFTER_PROBES = 20
};

bool target_is_awake(const struct target *target)
{
    return target->busy && target->quiet_probes < DOZE_AFTER_PROBES;
}

void target_reset(struct target *target)
{
    target->now = target->previous = (struct traffic){ 0 };
    target->trial = (struct trial){ 0 };
    target->sampler = (struct sampler){ 0 };
    target->recorder.pending = false;
}

static bool is_connected(const struct target *t, const struct reading *r)
{
    return t->claim.device.kind == DEVICE_MOUNT ||
           (strcmp(r->state, "FULL") == 0 && r->active != 0);
}

static void take_interval(struct target *t, const struct reading *r, int64_t page_bytes,
                          int64_t now_ns, const struct traffic *parts, struct observation *seen)
{
    struct traffic traffic;
    enum device_kind kind = t->claim.device.kind;
    bool sound = traffic_between(kind, &t->last, r, (double)(now_ns - t->last_ns) / SECOND_NS,
                                 page_bytes, &traffic);
    bool was_busy = t->busy;

    if (kind == DEVICE_MOUNT)
        traffic_add_to_mount(&traffic, parts);
    if (sound && t->known)
        seen->moved = traffic;
    bool progressed = t->known && (!sound || traffic_rpcs(&traffic) + traffic.metadata_rpcs > 0);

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
                   const struct traffic *parts, struct observation *seen, struct weir_error *err)
{
    const struct device *device = &t->claim.device;
    struct reading r = reading_unknown();
    int rc = probe_counters(node, device, &r, err);

    *seen = (struct observation){ 0 };
    if (rc == 0 && t->known && t->failed_probes == 0 && !target_is_awake(t) &&
        device->kind != DEVICE_MOUNT && now_ns > t->adopting_until_ns + SECOND_NS &&
        memcmp(&r.counters, &t->last.counters, sizeof(r.counters)) == 0) {
        t->last_ns = t->busy ? t->last_ns : now_ns;
        return 0;
    }
    if (rc < 0 || (rc = probe_rest(node, device, &r, err)) < 0) {
        seen->lapse = rc == -EINVAL && t->failed_probes == 0 ? err->text : NULL;
        t->busy = false;
        t->failed_probes++;
        t->now = (struct traffic){ 0 };
        return rc;
    }
    if (!t->known || now_ns < t->adopting_until_ns)
        claim_adopt(&t->claim, &r.setting);
    seen->yielded = claim_notice(&t->claim, node, &r);
    take_interval(t, &r, node->page_bytes, now_ns, parts, seen);
    t->has_data_on_mdt |= device->kind == DEVICE_MDC && reading_shows_data_on_mdt(&r);
    t->last = r;
    t->last_ns = now_ns;
    t->known = true;
    t->failed_probes = 0;
    return 0;
}
