#include "tune/client/apply.h"

#include <errno.h>
#include <inttypes.h>

#include "common/fail.h"
#include "tune/client/knob.h"
#include "tune/client/probe.h"

/* As late as it can be checked. See reading_shows_data_on_mdt. */
static bool has_queued_reads(const struct node *node, const struct device *device)
{
    struct reading now = reading_unknown();
    char text[NODE_TEXT_BYTES];

    return node_read(node, device, FILE_RPC_STATS, text) == 0 &&
           reading_parse(&now, device->kind, FILE_RPC_STATS, text) == 0 &&
           reading_shows_data_on_mdt(&now);
}

int setting_apply(const struct node *node, const struct device *device, struct setting *current,
                  const struct setting *wanted, struct weir_error *err)
{
    struct reading back = { .setting = *current };
    bool written = false;
    int first = 0;

    EACH_KNOB (knob, device->kind) {
        int64_t value = wanted->of[knob];

        if (knobs[device->kind][knob].follows && written &&
            probe_knobs(node, device, &back, NULL) < 0)
            back.setting.of[knob] = UNKNOWN;
        if (value == UNKNOWN || value == back.setting.of[knob])
            continue;
        if (device->kind == DEVICE_MDC && knob == KNOB_IN_FLIGHT && value > back.setting.of[knob] &&
            has_queued_reads(node, device)) {
            first = weir_fail(err, -EBUSY, "%s cannot be raised while Data-on-MDT is being read",
                              node_file_names[knob]);
            break;
        }
        int rc = node->ops->write(node->self, device, knob, value);

        if (rc < 0 && first == 0)
            first = weir_fail(err, rc, "cannot set %s to %" PRId64 ": %s", node_file_names[knob],
                              value, strerror(-rc));
        back.setting.of[knob] = rc < 0 ? back.setting.of[knob] : value;
        written |= rc == 0;
    }
    probe_knobs(node, device, &back, NULL);
    *current = back.setting;
    return first;
}
